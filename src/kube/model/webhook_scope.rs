//! Which pods a webhook is asked about, and which pods serve it.

use super::{NAMESPACE_NAME, Objects, PodRequest, Truth, Webhook, WebhookConfiguration};
use crate::meta::{Labels, Located, ObjectName, Selector, Text};

impl Webhook {
    /// The first rule that matches what a new pod needs in order to run.
    pub fn rule_for_new_pods(&self) -> Option<Located<PodRequest>> {
        PodRequest::TO_START.into_iter().find_map(|it| Some(Located::new(it, self.rule_for(it)?)))
    }

    /// Whether such a pod cannot start while the webhook has no backend.
    pub fn guards_new_pod(&self, namespace: &Text, labels: &Labels, objects: &Objects) -> Truth {
        let [create, bind] =
            PodRequest::TO_START.map(|it| self.guards(it, namespace, labels, objects));
        create.max(bind)
    }

    /// Whether it is sent this request about a pod of `namespace` with these labels.
    pub fn guards(
        &self,
        request: PodRequest,
        namespace: &Text,
        labels: &Labels,
        objects: &Objects,
    ) -> Truth {
        // The object of the other requests is a Binding or an Eviction, which has no labels.
        let none = Labels::default();
        let labels = if request == PodRequest::Create { labels } else { &none };
        let sent = self.rule_for(request).is_some()
            && self.object_selector.as_ref().is_none_or(|selector| selector.matches(labels));
        let in_scope = (self.namespace_selector.as_ref())
            .map_or(Truth::Yes, |selector| objects.selects_namespace(selector, namespace));
        let conditions = if self.conditions.is_some() { Truth::Maybe } else { Truth::Yes };
        Truth::from(sent).min(in_scope).min(conditions)
    }
}

impl Objects {
    /// Of a namespace that the input does not declare, only the name is known.
    pub fn selects_namespace(&self, selector: &Selector, namespace: &Text) -> Truth {
        let declared =
            self.namespaces.get(&ObjectName::cluster_scoped("namespace", namespace.clone()));
        let answers = selector.requirements.iter().map(|rule| match declared {
            _ if &*rule.key == NAMESPACE_NAME => rule.accepts(Some(namespace)).into(),
            Some(declared) => rule.matches(&declared.meta.labels).into(),
            None => Truth::Maybe,
        });
        answers.min().unwrap_or(Truth::Yes)
    }

    /// Every webhook that refuses requests while it has no backend, with its configuration.
    pub fn fail_closed_webhooks(&self) -> impl Iterator<Item = (&WebhookConfiguration, &Webhook)> {
        let all =
            self.webhooks.iter().flat_map(|of| of.hooks.iter().map(move |hook| (&**of, hook)));
        all.filter(|(_, hook)| hook.fails_closed.value)
    }

    /// What picks a webhook's backends, if the input has its Service and that has a selector.
    pub fn backend_selector(&self, hook: &Webhook) -> Option<&Located<Selector>> {
        self.services.get(hook.service.as_ref()?)?.selector.as_ref()
    }
}
