//! The kinds of node that each pool can make: one for each zone, and for each set of labels that
//! pods ask for and the pool leaves to choice.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::pool::is_zone_alias;
use super::{
    ARCH, Allocatable, HOSTNAME, Machine, Node, OS, Objects, POOL, PodSpec, Pool, PoolFormat,
    REGION, ZONE,
};
use crate::meta::{Labels, Located, Operator, Requirement, Taint, Text};
use crate::source::{Result, limits};

/// Of one pool.
const MOST_TEMPLATES: usize = 1_000;
/// Taints that tell the state of one node, and that a new node does not have.
const TRANSIENT_TAINTS: [&str; 6] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "karpenter.sh/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
];

#[derive(Clone, Debug)]
pub struct NodeTemplate {
    pub pool: Arc<Pool>,
    /// It has no name yet.
    pub node: Node,
    /// Its position among the pool's templates, and how many those are.
    place: (usize, usize),
}

impl NodeTemplate {
    /// The names of its nodes, which no other template has. They do not depend on which nodes were
    /// added before.
    pub fn names(&self) -> impl Iterator<Item = Text> {
        (self.place.0 + 1..).step_by(self.place.1).map(|number| self.pool.node_name(number))
    }

    pub fn makes_same_nodes(&self, other: &Self) -> bool {
        let (a, b) = (&self.node, &other.node);
        (&a.labels, &a.taints, &a.allocatable) == (&b.labels, &b.taints, &b.allocatable)
    }
}

impl Objects {
    /// Pool by pool.
    pub fn node_templates(&self) -> Result<Vec<NodeTemplate>> {
        let (mut templates, mut demands) = (Vec::new(), None);
        for pool in self.pools.iter() {
            let mut nodes = self.zone_models(pool);
            if pool.can_grow() && (pool.karpenter.is_some() || self.nodes_of(pool).next().is_none())
            {
                nodes = variants(pool, &nodes, demands.get_or_insert_with(|| self.demands()))?;
            }
            let count = nodes.len();
            let template =
                |(at, node)| NodeTemplate { pool: pool.clone(), node, place: (at, count) };
            templates.extend(nodes.into_iter().enumerate().map(template));
        }
        Ok(templates)
    }

    /// A nameless node for each zone of the pool, or one without a zone.
    pub(super) fn zone_models(&self, pool: &Pool) -> Vec<Node> {
        let is_listed = |node: &&Arc<Node>| node.span.is_some();
        let members = self.nodes_of(pool).filter(is_listed).collect_vec();
        let listed = self.nodes.iter().filter(is_listed).collect_vec();
        // Karpenter is not bound to the zones that it has used so far.
        let seen = if members.is_empty() || pool.karpenter.is_some() { &listed } else { &members };
        let zones = pool.listed_values(ZONE).unwrap_or_else(|| {
            let zones = seen.iter().filter_map(|node| node.labels.get(ZONE)).unique();
            zones.filter(|zone| pool.offers(ZONE, zone)).cloned().sorted().collect()
        });
        if zones.is_empty() {
            let is_possible = pool.listed_values(ZONE).is_none();
            let model = || model_node(pool, members.first().map(|it| &***it), &listed);
            return Vec::from_iter(is_possible.then(model));
        }
        let aliases = self.zone_aliases();
        let model = |zone: Text| {
            let neighbour = members.iter().find(|node| node.labels.get(ZONE) == Some(&zone));
            let mut node =
                model_node(pool, neighbour.or(members.first()).map(|it| &***it), &listed);
            let old = node.labels.get(ZONE).cloned();
            let own = node.labels.iter().filter(|(_, value)| Some(*value) == old.as_ref());
            let keys = own.map(|(key, _)| key).chain(&aliases).cloned().chain([ZONE.into()]);
            node.labels = node.labels.merged(&keys.map(|key| (key, zone.clone())).collect());
            node
        };
        zones.into_iter().map(model).collect()
    }

    /// The labels under which CSI drivers repeat a node's zone, as far as volumes use them.
    fn zone_aliases(&self) -> BTreeSet<Text> {
        let of_volumes = self.volumes.iter().flat_map(|volume| &volume.node_affinity);
        let of_classes = self.storage_classes.iter().flat_map(|class| &class.allowed_topologies);
        let rules = of_volumes.chain(of_classes).flat_map(|it| &it.terms).flat_map(|it| &it.labels);
        let keys = rules.map(|rule| &rule.key);
        keys.filter(|key| is_zone_alias(key)).cloned().collect()
    }

    pub(super) fn pod_specs(&self) -> impl Iterator<Item = &PodSpec> {
        let templates = self.workloads.iter().map(|it| &it.template);
        let templates = templates.chain(self.jobs.iter().map(|it| &it.template));
        let specs =
            templates.map(|it| &it.spec.value).chain(self.pods.iter().map(|it| &it.spec.value));
        specs.dedup_by(|a, b| Arc::ptr_eq(a, b)).map(|spec| &**spec)
    }

    fn demands(&self) -> Demands<'_> {
        let mut demands = Demands { terms: BTreeSet::from([Vec::new()]), keys: BTreeSet::new() };
        for spec in self.pod_specs() {
            let runtime = self.runtime_class(spec).into_iter().flat_map(|it| &it.node_selector);
            let selector = spec.node_selector.iter().chain(runtime).collect_vec();
            let terms = spec.node_affinity.iter().flat_map(|it| &it.terms).map(|it| &it.labels[..]);
            for term in terms.pad_using(1, |_| &[]) {
                let rules = selector.iter().copied().chain(term).map(|rule| &rule.value);
                demands.terms.insert(rules.filter(|rule| self.can_judge(rule)).sorted().collect());
            }
            demands.keys.extend(spec.topology_keys().map(|key| &key.value));
        }
        demands
    }
}

/// What the pods of the input ask of a node's labels.
struct Demands<'a> {
    /// Each is one way for a node to meet the rules of some pod.
    terms: BTreeSet<Vec<&'a Requirement>>,
    /// Topology keys.
    keys: BTreeSet<&'a Text>,
}

/// What the pool says of its nodes, over what one of them shows.
fn model_node(pool: &Pool, member: Option<&Node>, listed: &[&Arc<Node>]) -> Node {
    let mut labels = member.map_or_else(Labels::default, |it| it.labels.without(HOSTNAME));
    for key in [ARCH, REGION].into_iter().filter(|key| member.is_none() && pool.leaves_open(key)) {
        if let Ok(Some(value)) = listed.iter().map(|node| node.labels.get(key)).all_equal_value() {
            labels = labels.with(key, value.clone());
        }
    }
    if labels.get(OS).is_none() {
        labels = labels.with(OS, "linux");
    }
    for key in pool.karpenter.iter().flat_map(|it| &it.requirements).map(|rule| &rule.key) {
        let rules = pool.requirements(key).collect_vec();
        if &**key != ZONE && !rules.iter().all(|rule| rule.matches(&labels)) {
            labels = relabelled(pool, &labels, key, &rules).unwrap_or(labels);
        }
    }
    // Karpenter picks an instance type for the pods that wait, whatever it has picked before.
    let alike = member.filter(|_| pool.karpenter.is_none());
    let lasts =
        |taint: &&Located<Taint>| !TRANSIENT_TAINTS.iter().any(|it| taint.key.starts_with(it));
    let taints = alike.into_iter().flat_map(|node| &node.taints).chain(&pool.taints);
    let size = pool.size.as_ref().map(|size| (size.value.clone(), Some(size.span)));
    let size = size.or_else(|| alike.map(|node| (node.allocatable.clone(), node.room_span)));
    let (allocatable, room_span) = size.unwrap_or_else(|| (Allocatable::unlimited(), None));
    Node {
        name: Text::default(),
        span: None,
        labels: labels.merged(&pool.labels).with(POOL, pool.name.value.clone()),
        live: true,
        machine: Machine::Unreported,
        cordon: None,
        taints: taints.filter(lasts).unique().cloned().collect(),
        allocatable,
        room_span,
        images: Vec::new(),
        identity: Default::default(),
    }
}

/// The models, and each of them again for every demand that other labels would meet.
fn variants(pool: &Pool, models: &[Node], demands: &Demands) -> Result<Vec<Node>> {
    let varying = demands.keys.iter().filter(|key| &****key != ZONE);
    let varying = varying.filter_map(|&key| Some((key, pool.listed_values(key)?))).collect_vec();
    let too_many = || {
        let what = format!("the number of kinds of node that pods ask of {}", pool.id());
        limits::passed(&what, MOST_TEMPLATES).or_at(pool.name.span)
    };
    let (mut nodes, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for (term, model) in demands.terms.iter().cartesian_product(models) {
        let mut all = Vec::from_iter(meeting(pool, &model.labels, term));
        for (key, values) in &varying {
            let each = all.iter().cartesian_product(values).take(MOST_TEMPLATES + 1);
            all = each.map(|(labels, value)| labels.with((*key).clone(), value.clone())).collect();
        }
        for labels in all.into_iter().filter(|labels| seen.insert(labels.clone())) {
            nodes.push(Node { labels, ..model.clone() });
        }
        if nodes.len() > MOST_TEMPLATES {
            return Err(too_many());
        }
    }
    Ok(nodes)
}

/// The labels, changed as far as the pool allows so that they meet the term.
fn meeting(pool: &Pool, labels: &Labels, term: &[&Requirement]) -> Option<Labels> {
    term.chunk_by(|a, b| a.key == b.key).try_fold(labels.clone(), |labels, rules| {
        let key = &rules[0].key;
        // A role is given to a node, and a zone that the pool lists has its own model.
        let is_fixed = &**key == HOSTNAME
            || key.starts_with("node-role.")
            || &**key == ZONE && (pool.format != PoolFormat::Karpenter || !pool.leaves_open(key));
        match rules.iter().all(|rule| rule.matches(&labels)) {
            true => Some(labels),
            false if is_fixed => None,
            false => relabelled(pool, &labels, key, rules),
        }
    })
}

/// With a value for `key` that the pool offers and all the rules accept.
fn relabelled(pool: &Pool, labels: &Labels, key: &Text, rules: &[&Requirement]) -> Option<Labels> {
    let suggested = rules.iter().copied().chain(pool.requirements(key)).flat_map(|rule| {
        let beside = |step: i64| {
            let bound = rule.values.first().and_then(|it| it.parse::<i64>().ok());
            Vec::from_iter(bound.map(|bound| bound.saturating_add(step).to_string().into()))
        };
        match rule.operator {
            Operator::In => rule.values.clone(),
            Operator::Gt => beside(1),
            Operator::Lt => beside(-1),
            Operator::NotIn | Operator::Exists | Operator::DoesNotExist => Vec::new(),
        }
    });
    let mut values = suggested.chain([Text::from("other")]);
    let value = values.find(|it| pool.offers(key, it) && rules.iter().all(|r| r.accepts(Some(it))));
    match value {
        Some(value) => Some(labels.with(key.clone(), value)),
        None => {
            let may_lack = pool.listed_values(key).is_none()
                && rules.iter().copied().chain(pool.requirements(key)).all(|it| it.accepts(None));
            may_lack.then(|| labels.without(key))
        }
    }
}
