//! Reads MutatingWebhookConfigurations and ValidatingWebhookConfigurations.

use itertools::Itertools;

use super::Context;
use crate::kube::model::{ClusterRequest, PodRequest, Webhook, WebhookConfiguration};
use crate::meta::{Interner, Located, Metadata, ObjectName, Selector, Text};
use crate::source::{Node, Result, Span};

/// Each request, with the entries of `resources` that match it.
const POD_REQUESTS: [(PodRequest, &[&str]); 3] = [
    (PodRequest::Create, &["pods", "*", "*/*", "pods/*"]),
    (PodRequest::Bind, &["pods/binding", "pods/*", "*/binding", "*/*"]),
    (PodRequest::Evict, &["pods/eviction", "pods/*", "*/eviction", "*/*"]),
];

pub fn configuration(
    meta: Metadata,
    root: &Node,
    context: &mut Context,
) -> Result<WebhookConfiguration> {
    // The default was `Ignore` before `v1`.
    let closed_by_default = !root.require("apiVersion")?.str()?.ends_with("v1beta1");
    let read = |node| webhook(node, closed_by_default, &mut context.texts);
    let hooks = root.items_of("webhooks")?.iter().map(read).try_collect()?;
    Ok(WebhookConfiguration { meta, hooks })
}

fn webhook(node: &Node, closed_by_default: bool, texts: &mut Interner) -> Result<Webhook> {
    let name = texts.required(node, "name")?;
    let policy = |policy: &Node| policy.one_of(&[("Fail", true), ("Ignore", false)]);
    let service = node.at(&["clientConfig", "service"]).map(|service| service_name(service, texts));
    let mut hook = Webhook {
        service: service.transpose()?,
        fails_closed: Located::optional(node, "failurePolicy", policy)?
            .unwrap_or(name.with(closed_by_default)),
        name,
        pod_requests: Vec::new(),
        cluster_requests: Vec::new(),
        resources: Vec::new(),
        namespace_selector: Selector::optional(node, "namespaceSelector", texts)?,
        object_selector: Selector::optional(node, "objectSelector", texts)?,
        conditions: node.items_of("matchConditions")?.first().map(Node::span),
    };
    for rule in node.items_of("rules")? {
        hook.resources.extend(resources(rule, texts)?);
        hook.pod_requests.extend(pod_requests(rule)?);
        hook.cluster_requests.extend(cluster_requests(rule)?);
    }
    Ok(hook)
}

/// A wildcard goes by its group, as in `*.cert-manager.io`.
fn resources(rule: &Node, texts: &mut Interner) -> Result<Vec<Text>> {
    let groups = rule.items_of("apiGroups")?.iter().filter_map(Node::as_str);
    let groups = groups.filter(|group| !matches!(*group, "" | "*")).collect_vec();
    let named = |resource: Text| match &*resource {
        "*" | "*/*" if !groups.is_empty() => {
            groups.iter().map(|group| format!("*.{group}").into()).collect()
        }
        _ => vec![resource],
    };
    Ok(texts.list(rule, "resources")?.into_iter().flat_map(named).collect())
}

fn service_name(node: &Node, texts: &mut Interner) -> Result<Located<ObjectName>> {
    let name = texts.required(node, "name")?;
    let namespace = texts.optional(node, "namespace")?.map(|namespace| namespace.value);
    let namespace = namespace.unwrap_or_else(|| ObjectName::DEFAULT_NAMESPACE.into());
    Ok(name.with(ObjectName::namespaced("service", namespace, name.value.clone())))
}

fn pod_requests(rule: &Node) -> Result<Vec<Located<PodRequest>>> {
    let mut requests = Vec::new();
    for (request, resources) in POD_REQUESTS {
        let entry = matching_entry(rule, &["CREATE"], "", "Namespaced", resources)?;
        requests.extend(entry.map(|span| Located::new(request, span)));
    }
    Ok(requests)
}

fn cluster_requests(rule: &Node) -> Result<Vec<Located<ClusterRequest>>> {
    let writes = &["CREATE", "UPDATE"];
    let nodes = &["nodes", "nodes/status", "nodes/*", "*", "*/status", "*/*"];
    let node = matching_entry(rule, writes, "", "Cluster", nodes)?;
    // A leader keeps its lease by updating it.
    let leases = &["leases", "leases/*", "*", "*/*"];
    let lease = matching_entry(rule, &["UPDATE"], "coordination.k8s.io", "Namespaced", leases)?;
    let found = [(ClusterRequest::Node, node), (ClusterRequest::Lease, lease)];
    Ok(found.into_iter().filter_map(|(request, span)| Some(Located::new(request, span?))).collect())
}

/// The entry of `resources` by which the rule matches a request to the version `v1` of this group.
fn matching_entry(
    rule: &Node,
    operations: &[&str],
    group: &str,
    scope: &str,
    resources: &[&str],
) -> Result<Option<Span>> {
    let find = |key, wanted: &[&str]| -> Result<_> {
        // An empty item stands for the core group, as "" does.
        let listed = |item: &&Node| wanted.contains(&item.as_str().unwrap_or_default());
        Ok(rule.items_of(key)?.iter().find(listed).map(Node::span))
    };
    let applies = find("operations", &[operations, &["*"]].concat())?.is_some()
        && find("apiGroups", &[group, "*"])?.is_some()
        && find("apiVersions", &["v1", "*"])?.is_some()
        && rule.optional("scope", Node::str)?.is_none_or(|written| [scope, "*"].contains(&written));
    Ok(find("resources", resources)?.filter(|_| applies))
}
