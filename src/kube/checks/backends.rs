//! Follows each fail-closed webhook through its Service to the pods, for the checks on webhooks.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::kube::model::{Objects, Webhook, WebhookConfiguration};
use crate::kube::state::{Cluster, PodId, WorkloadId};
use crate::meta::{Located, ObjectName, Selector};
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
pub fn all<'a>(objects: &'a Objects, settled: &Cluster) -> Vec<Served<'a>> {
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

/// For examples: a Service and a webhook on pods in front of `gate`, and further lines of the webhook.
macro_rules! webhook {
    ($($more:literal),*) => {
        concat!(
            "apiVersion: v1\nkind: Service\nmetadata: {name: gate}\n",
            "spec: {selector: {app: gate}, ports: [{port: 443}]}\n---\n",
            "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n",
            "metadata: {name: gate}\nwebhooks:\n  - name: pods.example.org\n",
            "    clientConfig: {service: {name: gate, namespace: default}}\n",
            "    admissionReviewVersions: [v1]\n    sideEffects: None\n",
            "    rules: [{operations: [CREATE], apiGroups: [\"\"], apiVersions: [v1], resources: [pods]}]\n",
            $("    ", $more, "\n",)*
        )
    };
}
