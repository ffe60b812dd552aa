//! Fail-closed webhooks, which refuse what they guard while none of their backends is ready.

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::matcher::PodFilter;
use super::{ClassId, Cluster, PodId, QueryId, START};
use crate::kube::model::{Objects, PodRequest, Truth, Webhook, WebhookConfiguration};
use crate::meta::{Labels, ObjectName, Text};

/// A fail-closed webhook that is sent requests about pods, and whose Service the input has.
#[derive(Clone, Debug)]
pub struct FailClosedWebhook {
    pub configuration: Arc<WebhookConfiguration>,
    hook: usize,
    pub backends: QueryId,
    /// The event that installed it. It refuses only in later ones, as an installer that works
    /// creates the pods before it registers the webhook.
    since: u64,
    /// An event has deleted its Service.
    service_deleted: bool,
}

/// What events have done that the objects do not show.
#[derive(Clone, Debug, Default)]
pub(super) struct WebhookEvents {
    /// When each configuration was brought in.
    installed: FxHashMap<ObjectName, u64>,
    deleted_services: FxHashSet<ObjectName>,
}

impl FailClosedWebhook {
    pub fn hook(&self) -> &Webhook {
        &self.configuration.hooks[self.hook]
    }
}

/// Why it refuses a request, as a clause.
impl fmt::Display for FailClosedWebhook {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (hook, configuration) = (&self.hook().name.value, &self.configuration.meta.name);
        write!(f, "webhook {hook} of {configuration} fails closed and has no backend")
    }
}

impl Cluster {
    pub fn webhooks(&self) -> &[FailClosedWebhook] {
        &self.index.webhooks
    }

    /// Whether the input makes it certain that the webhook is sent this request about such a pod.
    pub fn guards(&self, webhook: &FailClosedWebhook, request: PodRequest, class: ClassId) -> bool {
        let pod = &self.classes[class].admitted_pod;
        webhook.hook().guards(request, &pod.namespace, &pod.labels, &self.objects) == Truth::Yes
    }

    /// Whether it is certain that such a pod cannot start while the webhook has no backend.
    pub fn guards_new_pod(&self, webhook: &FailClosedWebhook, class: ClassId) -> bool {
        PodRequest::TO_START.into_iter().any(|request| self.guards(webhook, request, class))
    }

    /// The webhook that keeps the scheduler from binding the pod. One with `nodeName` needs no binding.
    pub fn refusing_binding(&self, pod: PodId) -> Option<&FailClosedWebhook> {
        let class = self.pods[pod].class;
        self.refusing(PodRequest::Bind, class)
            .filter(|_| self.classes[class].admitted_pod.node.is_none())
    }

    pub fn has_binding_webhooks(&self) -> bool {
        self.webhooks().iter().any(|webhook| webhook.hook().rule_for(PodRequest::Bind).is_some())
    }

    /// The webhook that now refuses this request about a pod of the class.
    pub fn refusing(&self, request: PodRequest, class: ClassId) -> Option<&FailClosedWebhook> {
        let pod = &self.classes[class].admitted_pod;
        self.refusing_labels(request, &pod.namespace, &pod.labels)
    }

    pub fn refusing_labels(
        &self,
        request: PodRequest,
        namespace: &Text,
        labels: &Labels,
    ) -> Option<&FailClosedWebhook> {
        self.webhooks().iter().find(|webhook| {
            self.clock > webhook.since
                && self.is_down(webhook)
                && webhook.hook().guards(request, namespace, labels, &self.objects) == Truth::Yes
        })
    }

    /// Backends that the input lacks, or that some operator would replace, are unknown, not missing.
    fn is_down(&self, webhook: &FailClosedWebhook) -> bool {
        let classes = &self.pod_index.query(webhook.backends).classes;
        webhook.service_deleted
            || !classes.is_empty()
                && classes.iter().all(|&class| {
                    self.pod_index.members(class).healthy == 0
                        && !self.classes[class].admitted_pod.foreign_owner
                })
    }

    /// To be called before `change` is applied.
    pub(super) fn note_new_webhooks(&mut self, change: &Objects) {
        let new = change.webhooks.names().filter(|name| self.objects.webhooks.get(name).is_none());
        self.webhook_events.installed.extend(new.map(|name| (name.clone(), self.clock)));
    }

    pub(super) fn note_deleted_services(&mut self, doomed: impl Fn(&ObjectName) -> bool) {
        let deleted = self.objects.services.names().filter(|name| doomed(name));
        self.webhook_events.deleted_services.extend(deleted.cloned());
    }

    pub(super) fn index_webhooks(&mut self) {
        let objects = self.objects.clone();
        for configuration in objects.webhooks.iter() {
            let events = &self.webhook_events;
            let since =
                events.installed.get(&configuration.meta.name).copied().unwrap_or(START + 1);
            for (at, hook) in configuration.hooks.iter().enumerate() {
                let may_refuse = hook.fails_closed.value && !hook.pod_requests.is_empty();
                let Some(service) = hook.service.as_ref().filter(|_| may_refuse) else { continue };
                let service_deleted = objects.services.get(service).is_none()
                    && events.deleted_services.contains(service);
                let filter = match objects.backend_selector(hook) {
                    Some(selector) => PodFilter::in_namespace(&service.namespace(), selector),
                    None if service_deleted => PodFilter::nothing(),
                    None => continue,
                };
                let (configuration, backends) =
                    (configuration.clone(), self.pod_index.intern_query(filter));
                self.index.webhooks.push(FailClosedWebhook {
                    configuration,
                    hook: at,
                    backends,
                    since,
                    service_deleted,
                });
            }
        }
    }
}
