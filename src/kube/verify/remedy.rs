//! Small changes that may mend a cluster: a node, `maxUnavailable: 1`, a looser budget, a spread.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::kube::controllers;
use crate::kube::model::{
    Controller, HOSTNAME, IntOrPercent, Node, Objects, PdbLimit, PodSelector, PodSpec, Spread,
    Strategy, Workload, ZONE,
};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, WorkloadId};
use crate::meta::{Located, ObjectName, Text};
use crate::verify::{Counterexample, Proposal, Question, Require, ScenarioKind, fresh_name};

/// How many changes to manifests are proposed before nodes are, and in how many zones those.
const MOST_EDITS: usize = 5;
const MOST_ZONES: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Change {
    /// A copy of this node, in another zone if one is given.
    AddNode {
        like: Text,
        zone: Option<Text>,
    },
    AllowOneUnavailable(ObjectName),
    LoosenBudget(ObjectName),
    IgnoreLostNodes(ObjectName),
    SpreadOver(ObjectName, Text),
}

pub fn proposals(
    cluster: &Cluster,
    question: &Question,
    found: &[Counterexample],
) -> Vec<Proposal<Change>> {
    let workloads = cluster.workload_ids().map(|id| (cluster.workload(id).name().clone(), id));
    let by_name: FxHashMap<_, _> = workloads
        .chain(controllers::rollout_subjects(cluster))
        .map(|(name, id)| (name.to_string(), id))
        .collect();
    let losses = found.iter().flat_map(|it| it.losses.iter().map(|loss| (it.kind, &loss.id)));
    let losses =
        losses.filter_map(|(kind, id)| Some((kind, *by_name.get(id)?))).unique().collect_vec();
    let edits = losses.iter().flat_map(|&(kind, id)| edits(cluster, question, kind, id));
    let edits = edits.unique_by(|it| it.change.clone()).take(MOST_EDITS);
    edits.chain(new_nodes(cluster, losses.first().map(|&(_, id)| id))).collect()
}

fn edits(
    cluster: &Cluster,
    question: &Question,
    kind: ScenarioKind,
    id: WorkloadId,
) -> Vec<Proposal<Change>> {
    // A primary is mended through its target.
    let spec = &cluster.workload(controllers::release_lead(cluster, id)).spec;
    let name = &spec.meta.name;
    let propose = |change, text, span| Proposal { change, text, place: Some(span) };
    let mut proposals = Vec::new();
    match (kind, &spec.controller) {
        (ScenarioKind::Drain, _) => {
            for pdb in cluster.pdbs_of(cluster.current_class(id)) {
                let pdb = &cluster.pdb(pdb).spec;
                let text = format!("give {} maxUnavailable: 1 as its only limit", pdb.meta.name);
                let span = pdb.limit.map_or(pdb.meta.span, |limit| limit.span);
                proposals.push(propose(Change::LoosenBudget(pdb.meta.name.clone()), text, span));
            }
        }
        (
            ScenarioKind::Rollout | ScenarioKind::Settling,
            Controller::Deployment { strategy, .. },
        ) => {
            if let Strategy::Rolling(rolling) = &strategy.value
                && rolling.deployment_limits(cluster.workload(id).replicas).unavailable == 0
            {
                let text = format!("set maxUnavailable: 1 in the strategy of {name}");
                let span = rolling.max_unavailable.map_or(strategy.span, |it| it.span);
                proposals.push(propose(Change::AllowOneUnavailable(name.clone()), text, span));
            }
        }
        (ScenarioKind::Rollout, Controller::DaemonSet { strategy }) => {
            let text = format!("set maxSurge: 0 and maxUnavailable: 1 in the strategy of {name}");
            proposals.push(propose(Change::AllowOneUnavailable(name.clone()), text, strategy.span));
        }
        _ if kind.failures() > 0 && question.require == Require::Uptime => {
            let key = question.domain.as_deref().unwrap_or(HOSTNAME);
            let text = format!(
                "give {name} a spread constraint on {key}, with maxSkew: 1 and DoNotSchedule"
            );
            return vec![propose(
                Change::SpreadOver(name.clone(), key.into()),
                text,
                spec.template.spec.span,
            )];
        }
        _ => {}
    }
    if let Some(spread) =
        spec.template.spec.spread.iter().find(|it| it.hard.value && !it.honors_taints)
    {
        let text = format!("set nodeTaintsPolicy: Honor in the spread constraints of {name}");
        proposals.push(propose(Change::IgnoreLostNodes(name.clone()), text, spread.span));
    }
    proposals
}

/// Copies of nodes that the workload can use, in the smallest zones first.
fn new_nodes(cluster: &Cluster, needy: Option<WorkloadId>) -> Vec<Proposal<Change>> {
    let cycle_state =
        needy.map(|id| CycleState::new(cluster, PodInfo::new(cluster.current_class(id))));
    let usable = cluster.node_ids().filter(|&node| match &cycle_state {
        Some(cycle_state) => cycle_state.filter_alone(node).is_ok(),
        None => !cluster.node(node).conditions.cordoned,
    });
    let by_zone =
        usable.map(|id| &cluster.node(id).spec).into_group_map_by(|it| it.labels.get(ZONE));
    let by_size = by_zone.into_iter().sorted_by_key(|(zone, nodes)| (nodes.len(), *zone));
    let mut models = by_size
        .map(|(zone, nodes)| (nodes[0], zone.cloned(), false))
        .take(MOST_ZONES)
        .collect_vec();
    let is_apart_by_zone = cycle_state.is_some_and(|cycle_state| {
        cycle_state
            .class
            .spec()
            .anti_affinity
            .required
            .iter()
            .any(|it| &*it.topology_key.value == ZONE)
    });
    if let Some(&(node, Some(_), _)) = models.first().filter(|_| is_apart_by_zone) {
        let is_taken = |name: &str| {
            cluster
                .objects()
                .nodes
                .iter()
                .any(|it| it.labels.get(ZONE).is_some_and(|it| &**it == name))
        };
        models.insert(0, (node, Some(fresh_name(is_taken).into()), true));
    }
    let propose = |(node, zone, is_new): (&Arc<Node>, Option<Text>, bool)| {
        let like = node.span.map(|_| format!(" like {}", node.name)).unwrap_or_default();
        let place = zone
            .iter()
            .map(|zone| format!(" in {}", if is_new { "a new zone" } else { zone }))
            .join("");
        let change = Change::AddNode { like: node.name.clone(), zone };
        Proposal { change, text: format!("add a node{like}{place}"), place: None }
    };
    models.into_iter().map(propose).collect()
}

pub fn apply(objects: &Objects, changes: &[&Change]) -> Option<Cluster> {
    let mut objects = objects.clone();
    let mut edited = Vec::new();
    for change in changes {
        let (name, edit): (_, &dyn Fn(&mut Workload)) = match change {
            Change::AddNode { like, zone } => {
                add_node(&mut objects, like, zone.as_ref())?;
                continue;
            }
            Change::LoosenBudget(name) => {
                let pdb = objects.pdbs.get_mut(name)?;
                let limit = PdbLimit::MaxUnavailable(IntOrPercent::Count(1));
                pdb.limit = Some(Located::new(limit, pdb.meta.span));
                continue;
            }
            Change::AllowOneUnavailable(name) => (name, &allow_one_unavailable),
            Change::IgnoreLostNodes(name) => (name, &|workload| {
                pod_spec(workload).spread.iter_mut().for_each(|it| it.value.honors_taints = true);
            }),
            Change::SpreadOver(name, key) => (name, &|workload| spread_over(workload, key)),
        };
        edit(objects.workloads.get_mut(name)?);
        edited.push(name);
    }
    let primaries =
        edited.iter().filter_map(|name| objects.release_of(name)).map(|it| it.primary.clone());
    for primary in primaries.filter(|name| objects.is_made_primary(name)).collect_vec() {
        objects.workloads.remove(&primary);
    }
    objects.link();
    objects.derive_workloads(|_| false);
    Cluster::new(Arc::new(objects)).ok()
}

fn add_node(objects: &mut Objects, like: &Text, zone: Option<&Text>) -> Option<()> {
    let id = |name: &str| ObjectName::cluster_scoped("node", Text::from(name));
    let name = Text::from(fresh_name(|name| objects.nodes.get(&id(name)).is_some()));
    let model = objects.nodes.get(&id(like))?;
    let labels = model.labels.with(HOSTNAME, name.clone());
    let labels = zone.map(|zone| labels.with(ZONE, zone.clone())).unwrap_or(labels);
    let node = Node { name: name.clone(), labels, images: Vec::new(), ..Node::clone(model) };
    objects.nodes.insert(id(&name), true, node);
    Some(())
}

fn allow_one_unavailable(workload: &mut Workload) {
    let is_daemon_set = workload.is_daemon_set();
    if let Controller::Deployment { strategy, .. } | Controller::DaemonSet { strategy } =
        &mut workload.controller
    {
        let one = strategy.with(IntOrPercent::Count(1));
        if let Strategy::Rolling(rolling) = &mut strategy.value {
            rolling.max_unavailable = Some(one);
            rolling.max_surge.take_if(|_| is_daemon_set);
        }
    }
}

fn pod_spec(workload: &mut Workload) -> &mut PodSpec {
    Arc::make_mut(&mut Arc::make_mut(&mut workload.template).spec.value)
}

fn spread_over(workload: &mut Workload, key: &Text) {
    let selector = workload.selector.clone();
    let spread = selector.with(Spread {
        topology_key: selector.with(key.clone()),
        max_skew: selector.with(1),
        hard: selector.with(true),
        min_domains: None,
        honors_node_affinity: true,
        honors_taints: false,
        pods: PodSelector {
            selector: Some(selector.clone()),
            match_label_keys: Vec::new(),
            mismatch_label_keys: Vec::new(),
        },
    });
    pod_spec(workload).spread.push(spread);
}
