//! `webhook-blocks-cluster`: a fail-closed webhook guards what the cluster needs to bring it back.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::{Analysis, webhooks};
use crate::kube::model::{ClusterRequest, Truth, Webhook, WebhookConfiguration};
use crate::meta::{Labels, Text};
use crate::source::Span;
use crate::words;

macro_rules! network {
    () => {
        "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: cni, namespace: kube-system}\nspec:\n  \
         selector: {matchLabels: {app: cni}}\n  template:\n    metadata: {labels: {app: cni}}\n    \
         spec:\n      priorityClassName: system-node-critical\n      \
         containers: [{name: cni, image: example.org/cni}]\n"
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "webhook-blocks-cluster",
    severity: Severity::Warning,
    summary: "A fail-closed webhook guards what the cluster needs to bring it back",
    explanation: "\
        A webhook that runs in the cluster needs nodes that are ready, a pod network and a control \
        plane with a leader. If it fails closed and guards the pods of a `system-node-critical` \
        DaemonSet, changes to Nodes, or the leases in `kube-system` and `kube-node-lease`, then each \
        waits for the other once all its pods are gone, as after replacing every node.\n\n\
        Exempt those namespaces, and leave Nodes out of its rules. A webhook that is called by URL, \
        or that has `matchConditions`, is not reported.",
    bad: example!(
        "",
        network!(),
        webhook!(
            "namespaceSelector:",
            "  matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]"
        )
    ),
    good: example!(
        "",
        network!(),
        webhook!(
            "namespaceSelector:",
            "  matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default, kube-system]}]"
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

const LEASES: [(&str, &str); 2] = [
    ("kube-system", "the leases of the control plane"),
    ("kube-node-lease", "the leases of the nodes"),
];

/// Something that the cluster needs, and a webhook that guards it.
struct Guarded<'a> {
    hook: &'a Webhook,
    rule: Span,
    what: String,
    /// The namespace to exempt; `None` for Nodes.
    namespace: Option<Text>,
    /// Where a DaemonSet is marked as critical.
    place: Option<Span>,
}

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let mut by_configuration: IndexMap<_, (_, Vec<Guarded>)> = IndexMap::new();
    for (configuration, hook) in analysis.objects.fail_closed_webhooks() {
        if hook.service.is_some() && hook.conditions.is_none() {
            let entry = by_configuration.entry(&configuration.meta.name);
            let (_, guarded) = entry.or_insert((configuration, Vec::new()));
            guarded.extend(daemon_sets(analysis, hook).chain(nodes_and_leases(analysis, hook)));
        }
    }
    let at_fault = by_configuration.values().filter(|(_, guarded)| !guarded.is_empty());
    at_fault.map(|(configuration, guarded)| finding(configuration, guarded)).collect()
}

/// A DaemonSet that serves the webhook itself is `webhook-blocks-itself`.
fn daemon_sets<'a>(analysis: &'a Analysis, hook: &'a Webhook) -> impl Iterator<Item = Guarded<'a>> {
    let objects = &analysis.objects;
    analysis.sets.iter().filter(|(_, set)| set.daemon).filter_map(move |(_, set)| {
        let class =
            set.spec.priority_class.as_ref().filter(|it| &*it.value == "system-node-critical")?;
        let pod = &analysis.settled.class(set.class).admitted_pod;
        let is_backend = hook.service.as_ref()?.namespace.as_ref() == Some(&pod.namespace)
            && objects.backend_selector(hook).is_some_and(|it| it.matches(&pod.labels));
        let is_guarded = hook.guards_new_pod(&pod.namespace, &pod.labels, objects) == Truth::Yes;
        let rule = hook.rule_for_new_pods().filter(|_| is_guarded && !is_backend)?.span;
        let (what, namespace) = (format!("the pods of {}", set.name), Some(pod.namespace.clone()));
        Some(Guarded { hook, rule, what, namespace, place: Some(class.span) })
    })
}

fn nodes_and_leases<'a>(analysis: &Analysis, hook: &'a Webhook) -> Vec<Guarded<'a>> {
    let objects = &analysis.objects;
    let selects =
        |labels: &Labels| hook.object_selector.as_ref().is_none_or(|it| it.matches(labels));
    let mut found = Vec::new();
    for request in &hook.cluster_requests {
        let mut add = |what: &str, namespace| {
            found.push(Guarded {
                hook,
                rule: request.span,
                what: what.into(),
                namespace,
                place: None,
            });
        };
        match request.value {
            // A namespaceSelector has no effect on a cluster-scoped object.
            ClusterRequest::Node => {
                if selects(&Labels::default())
                    || objects.nodes.iter().any(|node| selects(&node.labels))
                {
                    add("changes to Nodes", None);
                }
            }
            ClusterRequest::Lease => {
                for (namespace, what) in LEASES.into_iter().filter(|_| selects(&Labels::default()))
                {
                    let (namespace, mut scope) =
                        (Text::from(namespace), hook.namespace_selector.iter());
                    if scope.all(|it| objects.selects_namespace(it, &namespace) == Truth::Yes) {
                        add(what, Some(namespace));
                    }
                }
            }
        }
    }
    found
}

fn finding(configuration: &WebhookConfiguration, guarded: &[Guarded]) -> Finding {
    let name = &configuration.meta.name;
    let what = words::list(guarded.iter().map(|it| &it.what).unique());
    let mut finding = Finding::new(&DOC, format!("{name} fails closed, and guards {what}"))
        .subject(name.to_string())
        .detail("Its own pods need these in order to start. Once all of them are gone, each waits for the other, until someone edits or deletes the configuration.");
    for rule in guarded.iter().map(|it| it.rule).unique() {
        finding = finding.label(rule, "refused while the webhook has no backend");
    }
    for place in guarded.iter().filter_map(|it| it.place).unique() {
        finding = finding.label(place, "a node needs this pod");
    }
    let namespaces = guarded.iter().filter_map(|it| it.namespace.clone()).unique().collect_vec();
    let guards_nodes = guarded.iter().any(|it| it.namespace.is_none());
    let exempt = (!namespaces.is_empty())
        .then(|| format!("exempt {} with a `namespaceSelector`", words::list(&namespaces)));
    let help = exempt
        .into_iter()
        .chain(guards_nodes.then(|| "leave Nodes out of its rules".into()))
        .join(", and ");
    let hooks = guarded.iter().map(|it| it.hook).unique_by(|hook| &hook.name.value);
    let edits = hooks.map(|hook| webhooks::exempt(configuration, hook, &namespaces));
    finding.help(help).with_fix((!guards_nodes).then(|| Fix::new(Safety::Unsafe, edits)))
}
