//! Chooses among the analysis's candidate edits and nodes, for the losses that were found.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::edit::Fix;
use crate::kube::analysis::edits::{
    self, Candidate, Losses, NewNode, PodTemplate, PoolChange, PoolEdit,
};
use crate::kube::controllers;
use crate::kube::model::{HOSTNAME, Objects, PoolFormat, ZONE};
use crate::kube::operators::OperatedObjects;
use crate::kube::state::{Cluster, WorkloadId};
use crate::meta::ObjectName;
use crate::source::Sources;
use crate::verify::{Cause, Counterexample, KubeCause, Proposal, Question, ScenarioKind};

/// How many edits are proposed before nodes are.
const MOST_EDITS: usize = 5;

pub enum Change {
    AddNode(NewNode),
    Pool(PoolChange),
    Edit(Fix),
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
    let losses = found.iter().flat_map(|it| it.losses.iter().map(|loss| (it.kind, loss)));
    let losses = losses.filter_map(|(kind, loss)| match &loss.cause {
        Cause::Kube(cause) => Some((kind, *by_name.get(&loss.id)?, cause)),
        _ => None,
    });
    let losses = losses.unique().collect_vec();
    let each =
        losses.iter().map(|&(kind, id, cause)| candidates(cluster, question, kind, id, cause));
    // Every loss gets its likeliest edit tried before any gets a second.
    let ranked = each.flat_map(|all| all.into_iter().enumerate()).sorted_by_key(|&(rank, _)| rank);
    let operated = OperatedObjects::new(cluster.objects());
    let written =
        |(_, it): (_, Candidate)| Some(Candidate { fix: operated.translate(it.fix)?, ..it });
    let edits =
        ranked.filter_map(written).unique_by(|it| it.fix.clone()).take(MOST_EDITS).map(edit);
    let needy = losses.first().map(|&(_, id, _)| id);
    let nodes =
        NewNode::candidates(cluster, needy).into_iter().map(|it| add_node(cluster.objects(), it));
    let scenarios = found.iter().map(|example| &example.events[..]).collect();
    let is_by_zone = question.domain.as_deref() == Some(ZONE);
    let pools = PoolChange::candidates(cluster, &Losses { needy, scenarios, is_by_zone });
    edits.chain(pools.into_iter().map(change_pool)).chain(nodes).collect()
}

fn change_pool(change: PoolChange) -> Proposal<Change> {
    let (pool, id) = (&change.pool, change.pool.id());
    let (text, place) = match &change.change {
        PoolEdit::Max(max) if pool.max.is_none() && pool.format == PoolFormat::NodePools => {
            (format!("give {id} an autoscaler, with `max: {max}`"), None)
        }
        PoolEdit::Max(max) => {
            let each = pool.max_per_zone.map_or("", |_| " in each zone");
            (format!("raise the maximum of {id} to {max}{each}"), pool.max.map(|it| it.span))
        }
        PoolEdit::Count(count) => {
            (format!("add a node to {id}, so that it has {count}"), pool.count.map(|it| it.span))
        }
        PoolEdit::NoLimits => {
            (format!("raise the `limits` of {id}"), pool.limits().map(|it| it.span))
        }
        PoolEdit::AddZone(zone) => {
            let zone = zone.as_ref().map_or("a zone".to_owned(), |zone| format!("the zone {zone}"));
            (format!("add {zone} to {id}"), pool.zones.as_ref().map(|it| it.span))
        }
    };
    Proposal { text, place: place.or(Some(pool.name.span)), change: Change::Pool(change) }
}

fn candidates(
    cluster: &Cluster,
    question: &Question,
    kind: ScenarioKind,
    id: WorkloadId,
    cause: &KubeCause,
) -> Vec<Candidate> {
    // A primary is changed through its target.
    let lead = controllers::release_lead(cluster, id);
    let mut all = match (cause, kind) {
        (KubeCause::NotSpread, _) => {
            let key = question.domain.as_deref().unwrap_or(HOSTNAME);
            return Vec::from_iter(edits::spread_over(cluster, lead, key));
        }
        (KubeCause::PdbAllowsNoEviction(pdb) | KubeCause::PdbWaits(pdb, _), _) => {
            let mut pdbs = cluster.objects().pdbs.iter();
            Vec::from_iter(
                pdbs.find(|it| it.meta.span == pdb.name_span)
                    .map(|it| edits::allow_one_eviction(it)),
            )
        }
        (_, ScenarioKind::Rollout | ScenarioKind::Settling) => {
            let serving = cluster.pair(id).map_or(id, |pair| pair.primary);
            edits::for_rollout(cluster, lead, cluster.workload(serving).replicas)
        }
        _ => Vec::new(),
    };
    let template = PodTemplate::for_workload(cluster, lead);
    all.extend(template.and_then(|template| edits::honor_taints(&template, |_| true)));
    all
}

pub fn edit(Candidate { action, place, fix }: Candidate) -> Proposal<Change> {
    let objects = fix.edits.iter().map(|edit| &edit.target.id).unique().join(" and ");
    let text = format!("in {objects}, {action}");
    Proposal { text, place: Some(place), change: Change::Edit(fix) }
}

fn add_node(objects: &Objects, node: NewNode) -> Proposal<Change> {
    let model = objects.nodes.get(&ObjectName::cluster_scoped("node", node.like.clone()));
    let like = model.and_then(|it| it.span).map(|_| format!(" like {}", node.like));
    let zone = node.zone.as_ref().map(|zone| if node.is_new_zone { "a new zone" } else { zone });
    let zone = zone.map(|zone| format!(" in {zone}"));
    let text = format!("add a node{}{}", like.unwrap_or_default(), zone.unwrap_or_default());
    Proposal { change: Change::AddNode(node), text, place: None }
}

pub fn apply(sources: &Sources, objects: &Objects, changes: &[&Change]) -> Option<Cluster> {
    let all_edits = changes.iter().flat_map(|change| match change {
        Change::Edit(fix) => &fix.edits[..],
        Change::AddNode(_) | Change::Pool(_) => &[],
    });
    let mut objects = edits::edited(sources, objects, &all_edits.unique().cloned().collect_vec())?;
    for change in changes {
        match change {
            Change::AddNode(node) => node.add_to(&mut objects)?,
            Change::Pool(change) => change.make(&mut objects)?,
            Change::Edit(_) => {}
        }
    }
    Cluster::new(Arc::new(objects)).ok()
}
