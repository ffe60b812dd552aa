//! Whether hard rules keep some pods from all landing on one node.

use itertools::Itertools;

use super::diagnosis::nodes_in_strides;
use crate::kube::model::{Node, Objects, PodTerm, Truth};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{AdmittedPod, Class, ClassId, Cluster, Usage};
use crate::meta::Text;

/// For so many pods of each class. A label that the input leaves unknown is taken to tell nodes apart.
pub fn is_forced(cluster: &Cluster, batches: &[(ClassId, u32)]) -> bool {
    let pods = || {
        batches
            .iter()
            .map(|&(class, count)| (&cluster.class(class).admitted_pod, count))
            .enumerate()
    };
    let by_rule = pods().any(|(at, (pod, count))| {
        let others = pods().filter(|&(other, _)| other != at || count > 1);
        others.map(|(_, (other, _))| other).any(|other| repels(cluster, pod, other))
            || is_spread(cluster, cluster.class(batches[at].0), pods().map(|(_, batch)| batch))
    });
    by_rule || cluster.node_ids().next().is_some() && !fit_on_one_node(cluster, batches)
}

/// Whether the term, which `pod` carries, looks at the pods of that namespace.
pub fn reaches(objects: &Objects, term: &PodTerm, own: &Text, namespace: &Text) -> bool {
    let selected =
        term.namespace_selector.as_ref().map(|all| objects.selects_namespace(all, namespace));
    term.namespaces.contains(namespace)
        || selected
            .map_or(term.namespaces.is_empty() && own == namespace, |truth| truth != Truth::No)
}

/// How many values of the label these nodes have, up to two, if that is known.
fn domains(cluster: &Cluster, key: &str, counts: impl Fn(&Node) -> bool) -> Option<usize> {
    let objects = cluster.objects();
    let values =
        objects.nodes.iter().filter(|node| counts(node)).filter_map(|node| node.labels.get(key));
    (objects.knows_node_label(key) && !objects.nodes.is_empty())
        .then(|| values.unique().take(2).count())
}

fn repels(cluster: &Cluster, pod: &AdmittedPod, other: &AdmittedPod) -> bool {
    let by_term = pod.spec.anti_affinity.required.iter().any(|term| {
        term.pods.for_pod(&pod.labels).is_some_and(|selector| selector.matches(&other.labels))
            && reaches(cluster.objects(), term, &pod.namespace, &other.namespace)
            && domains(cluster, &term.topology_key, |_| true) != Some(0)
    });
    let mut ports = pod.spec.host_ports.iter().cartesian_product(&other.spec.host_ports);
    by_term || ports.any(|(port, other)| port.clashes_with(other))
}

/// A constraint bites once one domain would hold more of the pods than its `maxSkew`, and another none.
fn is_spread<'a>(
    cluster: &Cluster,
    class: &Class,
    all: impl Iterator<Item = (&'a AdmittedPod, u32)> + Clone,
) -> bool {
    let pod = &class.admitted_pod;
    pod.spec.spread.iter().filter(|spread| spread.hard.value).any(|spread| {
        let selector = spread.pods.for_pod(&pod.labels).filter(|all| !all.requirements.is_empty());
        let counted = all.clone().filter(|(other, _)| {
            selector.as_ref().is_some_and(|selector| selector.matches(&other.labels))
        });
        let counts =
            |node: &Node| !spread.honors_node_affinity || class.nodes.unmet(node).is_none();
        let several = domains(cluster, &spread.topology_key, counts)
            .is_none_or(|domains| domains > 1)
            || spread.min_domains.is_some_and(|least| least.value > 1);
        several
            && counted.map(|(_, count)| u64::from(count)).sum::<u64>()
                > spread.max_skew.value.into()
    })
}

/// By node rules and capacity alone.
fn fit_on_one_node(cluster: &Cluster, batches: &[(ClassId, u32)]) -> bool {
    let cycle_states = batches
        .iter()
        .map(|&(class, _)| CycleState::new(cluster, PodInfo::new(class)))
        .collect_vec();
    let mut all = Usage::default();
    for &(class, count) in batches {
        all.add(&cluster.class(class).usage, count.cast_signed());
    }
    nodes_in_strides(cluster).any(|node| {
        let allocatable = &cluster.node(node).spec.allocatable;
        cycle_states.iter().all(|cycle_state| cycle_state.filter_alone(node).is_ok())
            && all.requests.iter().all(|(name, amount)| amount <= allocatable.get(name))
    })
}
