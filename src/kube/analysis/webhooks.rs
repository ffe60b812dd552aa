//! Follows each fail-closed webhook through its Service to the pods.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Analysis, PodSet, edits, separation};
use crate::edit::{Edit, KeyPath, Value};
use crate::kube::controllers;
use crate::kube::model::{
    NAMESPACE_NAME, Objects, PodRequest, Truth, Webhook, WebhookConfiguration,
};
use crate::kube::state::{Cluster, PodId, WorkloadId};
use crate::meta::{Labels, Located, ObjectName, Selector, Text};
use crate::words;

#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub configuration: &'a WebhookConfiguration,
    pub hook: &'a Webhook,
    /// That of its Service.
    pub selector: &'a Located<Selector>,
}

/// Some backends, and all the fail-closed webhooks that they serve.
pub struct Served<'a> {
    pub hooks: Vec<Hook<'a>>,
    pub workloads: Vec<WorkloadId>,
    /// Those that belong to no workload of the input.
    pub pods: Vec<PodId>,
}

impl Served<'_> {
    pub fn names(&self, cluster: &Cluster) -> Vec<ObjectName> {
        let workloads = self.workloads.iter().map(|&id| cluster.workload(id).name().clone());
        workloads.chain(self.pods.iter().map(|&pod| cluster.pod_name(pod))).collect()
    }
}

/// Leaves out the webhooks whose Service or backends the input lacks: they are unknown.
pub fn backends<'a>(objects: &'a Objects, settled: &Cluster) -> Vec<Served<'a>> {
    let mut by_service: IndexMap<&ObjectName, Vec<Hook>> = IndexMap::new();
    for (configuration, hook) in objects.fail_closed_webhooks() {
        if let (Some(service), Some(selector)) = (&hook.service, objects.backend_selector(hook))
            && !hook.resources.is_empty()
        {
            by_service.entry(service).or_default().push(Hook { configuration, hook, selector });
        }
    }
    if by_service.is_empty() {
        return Vec::new();
    }

    let alone = settled
        .pod_ids()
        .filter(|&pod| settled.pod(pod).member.is_none() && !settled.pod(pod).is_of_job());
    let alone = alone.collect_vec();
    let mut by_backends: IndexMap<_, Vec<Hook>> = IndexMap::new();
    for (service, hooks) in by_service {
        let selects = |class| {
            let pod = &settled.class(class).admitted_pod;
            service.namespace.as_ref() == Some(&pod.namespace)
                && hooks[0].selector.matches(&pod.labels)
        };
        let workloads = settled.workload_ids().filter(|&id| {
            let state = settled.workload(id);
            let has_pods =
                if state.spec.is_daemon_set() { !state.dormant } else { state.replicas > 0 };
            has_pods && selects(settled.current_class(id))
        });
        let pods = alone.iter().copied().filter(|&pod| selects(settled.pod(pod).class));
        let backends = (workloads.collect_vec(), pods.collect_vec());
        by_backends.entry(backends).or_default().extend(hooks);
    }
    (by_backends.into_iter())
        .filter(|((workloads, pods), _)| !(workloads.is_empty() && pods.is_empty()))
        .map(|((workloads, pods), hooks)| Served { hooks, workloads, pods })
        .collect()
}

/// "the fail-closed webhook NAME", or "3 fail-closed webhooks".
pub fn named(hooks: &[Hook]) -> String {
    match hooks {
        [only] => format!("the fail-closed webhook {}", only.hook.name.value),
        _ => words::count(hooks.len(), "fail-closed webhook"),
    }
}

pub fn configurations<'a>(hooks: &[Hook<'a>]) -> Vec<&'a ObjectName> {
    hooks.iter().map(|hook| &hook.configuration.meta.name).unique().collect()
}

/// How one node failure can take down all the backends.
pub enum Weakness {
    OnePod,
    OneNode(Located<Text>),
    NoRule,
}

/// The fewest pods that the workload is ever meant to have, and where that is written.
pub fn fewest(cluster: &Cluster, id: WorkloadId) -> Located<u32> {
    let state = cluster.workload(id);
    let span = state.spec.replicas.map_or(state.spec.meta.span, |written| written.span);
    let scaler = cluster.objects().autoscaler(state.name());
    scaler.map_or(Located::new(controllers::desired(cluster, id), span), |scaler| {
        scaler.min.with(scaler.min.value.max(1))
    })
}

pub fn backend_count(cluster: &Cluster, served: &Served) -> usize {
    let made = served.workloads.iter().map(|&id| fewest(cluster, id).value as usize);
    made.sum::<usize>() + served.pods.len()
}

pub fn weakness(cluster: &Cluster, served: &Served) -> Option<Weakness> {
    // Without nodes there is no telling how many pods a DaemonSet has.
    let is_counted =
        |&id| cluster.objects().has_nodes() || !cluster.workload(id).spec.is_daemon_set();
    if backend_count(cluster, served) == 1 && served.workloads.iter().all(is_counted) {
        return Some(Weakness::OnePod);
    }
    if served.workloads.iter().any(|&id| cluster.workload(id).spec.is_daemon_set()) {
        return None;
    }
    let made = served.workloads.iter().flat_map(|&id| cluster.pods_of(id));
    let pods = made.chain(served.pods.iter().copied()).collect_vec();
    let hosts =
        pods.iter().filter_map(|&pod| cluster.pod(pod).input()?.node.as_ref()).collect_vec();
    let classes =
        served.workloads.iter().map(|&id| (cluster.current_class(id), fewest(cluster, id).value));
    let classes = classes.chain(served.pods.iter().map(|&pod| (cluster.pod(pod).class, 1)));
    match hosts[..] {
        _ if !hosts.iter().all_equal() => None,
        [host, _, ..] if hosts.len() == pods.len() => Some(Weakness::OneNode(host.clone())),
        _ if separation::is_forced(cluster, &classes.collect_vec()) => None,
        _ => Some(Weakness::NoRule),
    }
}

/// Whether it is asked about the creation or binding of pods: of any pod, or of one of the input that opts in.
pub fn guards_pods(analysis: &Analysis, hook: &Webhook) -> bool {
    let mut selectors = hook.object_selector.iter().chain(&hook.namespace_selector);
    let is_opt_in = selectors.any(|selector| !selector.matches(&Labels::default()));
    let opts_in = |set: &PodSet| {
        let pod = &analysis.settled.class(set.class).admitted_pod;
        let in_scope =
            |it: &Located<Selector>| analysis.objects.selects_namespace(it, &pod.namespace);
        hook.object_selector.as_ref().is_none_or(|selector| selector.matches(&pod.labels))
            && hook.namespace_selector.as_ref().is_none_or(|it| match in_scope(it) {
                Truth::Maybe => it.matches(&Labels::default()),
                known => known == Truth::Yes,
            })
    };
    // A Binding has no labels, so no pod opts in by its own.
    let binds = hook.object_selector.as_ref().is_none_or(|it| it.matches(&Labels::default()));
    hook.rule_for_new_pods().is_some_and(|rule| rule.value == PodRequest::Create || binds)
        && (!is_opt_in || analysis.sets.iter().any(|(_, set)| opts_in(set)))
}

/// The edit that keeps the webhook from being asked about these namespaces.
pub fn exempt(configuration: &WebhookConfiguration, hook: &Webhook, namespaces: &[Text]) -> Edit {
    let values = Value::list(namespaces.iter().map(|name| &**name));
    let rule = [("key", NAMESPACE_NAME.into()), ("operator", "NotIn".into()), ("values", values)];
    let path = KeyPath::from("webhooks").item("name", &*hook.name.value);
    edits::object(&configuration.meta)
        .append(path.keys("namespaceSelector.matchExpressions"), Value::map(rule))
}
