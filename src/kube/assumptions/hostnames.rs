//! The workloads that ask for real nodes by name, where `--nodes 3` or a pool only numbers them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::{Source, sources};
use crate::kube::model::{HOSTNAME, NodeSelector, NodeTerm, Objects, Pool, Volume};
use crate::meta::{Located, ObjectName, Operator, Requirement, Text};
use crate::source::Span;

struct Hosts<'a> {
    objects: &'a Objects,
    /// The name and the hostname label of each node.
    known: FxHashSet<&'a Text>,
}

/// Each such workload of `objects`, and where the name is written. References are looked up in `all`.
pub fn on_unknown_hosts(objects: &Objects, all: &Objects) -> Vec<(ObjectName, Span)> {
    let has_numbered = all.nodes.is_empty() && !all.pools.is_empty()
        || all.nodes.iter().any(|node| node.span.is_none() && is_numbered(all, &node.name));
    if !has_numbered {
        return Vec::new();
    }
    let names = all.nodes.iter().flat_map(|node| [Some(&node.name), node.labels.get(HOSTNAME)]);
    let hosts = Hosts { objects: all, known: names.flatten().collect() };
    let by_class = all.volumes.iter().into_group_map_by(|volume| &volume.class).into_iter();
    let classes = by_class.filter_map(|(class, volumes)| {
        let spans = volumes.into_iter().map(|volume| hosts.in_volume(volume));
        Some((class, spans.collect::<Option<Vec<_>>>()?[0]))
    });
    let classes = classes.collect();
    let find = |source: Source| {
        let span = hosts.in_spec(&source).or_else(|| hosts.in_claims(&source, &classes))?;
        Some((source.workload, span))
    };
    sources(objects, all).filter_map(find).collect()
}

/// Whether it is a name like `node4` or `POOL-4`, of a node that is there or is known not to be.
fn is_numbered(objects: &Objects, name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_pool = |pool: &str| objects.pools.get(&Pool::id_of(pool)).is_some();
    stem != name
        && (stem == "node" && objects.has_stand_in_nodes()
            || stem.strip_suffix('-').is_some_and(is_pool))
}

impl Hosts<'_> {
    fn is_unknown(&self, name: &Text) -> bool {
        !self.known.contains(name) && !is_numbered(self.objects, name)
    }

    fn asks_for_unknown(&self, rule: &Requirement) -> bool {
        rule.operator == Operator::In
            && !rule.values.iter().any(|name| self.known.contains(name))
            && rule.values.iter().any(|name| self.is_unknown(name))
    }

    fn in_labels(&self, rules: &[Located<Requirement>]) -> Option<Span> {
        let rule = rules.iter().find(|it| &*it.key == HOSTNAME && self.asks_for_unknown(it))?;
        Some(rule.span)
    }

    fn in_affinity(&self, affinity: &NodeSelector) -> Option<Span> {
        let in_term = |term: &NodeTerm| {
            let by_name = term.names.iter().find(|rule| self.asks_for_unknown(rule));
            by_name.map(|rule| rule.span).or_else(|| self.in_labels(&term.labels))
        };
        let span = affinity.terms.iter().find_map(|term| in_term(term))?;
        (!self.objects.nodes.iter().any(|node| affinity.matches(node))).then_some(span)
    }

    fn in_volume(&self, volume: &Volume) -> Option<Span> {
        self.in_affinity(volume.node_affinity.as_ref()?)
    }

    fn in_spec(&self, Source { spec, node, .. }: &Source) -> Option<Span> {
        let named = node.filter(|name| self.is_unknown(name)).map(|name| name.span);
        named
            .or_else(|| self.in_labels(&spec.node_selector))
            .or_else(|| self.in_affinity(spec.node_affinity.as_ref()?))
    }

    /// `classes` are the StorageClasses whose volumes are all on such nodes.
    fn in_claims(&self, source: &Source, classes: &FxHashMap<&Text, Span>) -> Option<Span> {
        let (objects, name) = (self.objects, &source.workload);
        let (namespace, owner) = (name.namespace(), objects.workloads.get(name).map(|it| &**it));
        let made = owner.into_iter().flat_map(|it| super::admission::made_claims(it, objects));
        source.spec.claims.iter().cloned().chain(made).find_map(|claim| {
            if let Some(volume) = objects.bound_volume(&namespace, &claim) {
                return self.in_volume(volume);
            }
            let storage = objects.storage(objects.claim_spec(&namespace, &claim, owner)?);
            classes.get(&storage.class_name).copied().filter(|_| storage.reach.is_none())
        })
    }
}
