//! Writes the pod template that an operator would, from a mapping and a custom resource.

use super::mapping::{AntiAffinity, OwnPods, WorkloadMapping};
use super::scope::Scope;
use crate::kube::model::{HOSTNAME, PREFERRED, REQUIRED};
use crate::source::{InputError, Node, Result, Span, Tree, Value};

/// The fields of a pod spec that most operators take over under the same name.
const POD_FIELDS: [&str; 7] = [
    "affinity",
    "nodeSelector",
    "priorityClassName",
    "runtimeClassName",
    "schedulerName",
    "tolerations",
    "topologySpreadConstraints",
];

/// Those that the mapping does not spell out under `pod`.
pub fn plain_pod_fields(mapping: &WorkloadMapping) -> impl Iterator<Item = &'static str> {
    POD_FIELDS.into_iter().filter(|key| mapping.pod.iter().all(|(own, _)| own != key))
}

pub struct PodTemplate<'a> {
    mapping: &'a WorkloadMapping,
    scope: &'a Scope<'a>,
    /// The labels that tell its pods from all others.
    selector: Tree,
}

impl<'a> PodTemplate<'a> {
    pub fn new(mapping: &'a WorkloadMapping, scope: &'a Scope<'a>) -> Result<Self> {
        let selector = mapping.selector.evaluate(scope)?;
        let selector =
            selector.ok_or_else(|| InputError::at(scope.span, "its pods have no labels"))?;
        Ok(Self { mapping, scope, selector })
    }

    /// A label selector for these keys of the workload's `selector`, or for all if none is given.
    pub fn selector(&self, keys: &[String], span: Span) -> Result<Tree> {
        let labels = self.selector.entries()?.iter();
        let labels =
            labels.filter(|label| keys.is_empty() || keys.iter().any(|it| it == label.key()));
        let labels = labels.map(|label| (label.key(), Tree::new(label.value().clone(), span)));
        Ok(Tree::map([("matchLabels", Tree::map(labels, span))], span))
    }

    pub fn build(&self) -> Result<Tree> {
        let (mapping, scope) = (self.mapping, self.scope);
        let mut template = Tree::map([("spec", self.pod_spec()?)], scope.span);
        if let Some(patch) = mapping.template.evaluate(scope)? {
            merge(&mut template, &patch)?;
        }
        for labels in mapping.labels.items(scope)?.iter().chain([&self.selector]) {
            for label in labels.entries()? {
                template.set(&["metadata", "labels", label.key()], label.clone());
            }
        }
        self.add_default_requests(&mut template)?;
        self.add_spread_selectors(&mut template)?;
        for requirement in mapping.node_requirements.items(scope)? {
            require_of_nodes(&mut template, requirement);
        }
        if let Some(term) = &mapping.anti_affinity {
            self.add_anti_affinity(&mut template, term)?;
        }
        Ok(template)
    }

    fn pod_spec(&self) -> Result<Tree> {
        let (mapping, scope) = (self.mapping, self.scope);
        let fields = scope.place.first_of(&mapping.pod_fields)?.map(|place| place.node());
        let field =
            |key| Ok(fields.map(|it| it.field(key)).transpose()?.flatten().map(Node::to_tree));
        let mut container =
            Tree::map([("name", Tree::text(&mapping.container, scope.span))], scope.span);
        if let Some(resources) = mapping.resources.evaluate(scope)?.or(field("resources")?) {
            container.set(&["resources"], resources);
        }
        let mut entries = vec![("containers", Tree::list([container], scope.span))];
        for key in plain_pod_fields(mapping) {
            entries.extend(field(key)?.map(|value| (key, value)));
        }
        for (key, expression) in &mapping.pod {
            entries.extend(expression.evaluate(scope)?.map(|value| (&key[..], value)));
        }
        Ok(Tree::map(entries, scope.span))
    }

    fn add_default_requests(&self, template: &mut Tree) -> Result<()> {
        let containers = template.at_mut(&["spec", "containers"]).map(Tree::members_mut);
        let Some([container, ..]) = containers else { return Ok(()) };
        let is_set = |key| {
            container
                .at(&["resources", key])
                .is_some_and(|it| it.entries().is_ok_and(|it| !it.is_empty()))
        };
        if !(is_set("requests") || is_set("limits"))
            && let Some(requests) = self.mapping.default_requests.evaluate(self.scope)?
        {
            container.set(&["resources", "requests"], requests);
        }
        Ok(())
    }

    fn add_spread_selectors(&self, template: &mut Tree) -> Result<()> {
        let Some(constraints) = template.at_mut(&["spec", "topologySpreadConstraints"]) else {
            return Ok(());
        };
        for constraint in constraints.members_mut() {
            for OwnPods { condition, by } in &self.mapping.spread_selectors {
                if condition.holds(&Scope::new(self.scope.place.visiting(constraint)))? {
                    let span = constraint.span();
                    merge(
                        constraint,
                        &Tree::map([("labelSelector", self.selector(by, span)?)], span),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn add_anti_affinity(&self, template: &mut Tree, term: &AntiAffinity) -> Result<()> {
        let (holds, scope) = term.pods.condition.test(self.scope)?;
        if !holds {
            return Ok(());
        }
        let required = term.required.evaluate(&scope)?;
        let scope = scope.showing(required.as_ref().map_or(scope.span, Node::span));
        let key = term.topology_key.evaluate(&scope)?.unwrap_or(Tree::text(HOSTNAME, scope.span));
        let span = key.span();
        let entries =
            [("topologyKey", key), ("labelSelector", self.selector(&term.pods.by, span)?)];
        let (strength, item) = match required.as_ref().map(Node::bool).transpose()? {
            Some(true) => (REQUIRED, Tree::map(entries, span)),
            _ => {
                let weight = Tree::new(Value::Int(term.weight), span);
                let entries = [("weight", weight), ("podAffinityTerm", Tree::map(entries, span))];
                (PREFERRED, Tree::map(entries, span))
            }
        };
        template.push(&["spec", "affinity", "podAntiAffinity", strength], item);
        Ok(())
    }
}

/// A node must meet one of the terms, so each of them gets the requirement.
fn require_of_nodes(template: &mut Tree, requirement: Tree) {
    let path = ["spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"];
    if template.at_mut(&path).is_none_or(|terms| terms.members_mut().is_empty()) {
        template.push(&path, Tree::map::<&str>([], requirement.span()));
    }
    for term in template.at_mut(&path).map_or(&mut [][..], Tree::members_mut) {
        term.push(&["matchExpressions"], requirement.clone());
    }
}

/// A strategic merge patch, for the lists of a pod spec that bear on placement.
fn merge(base: &mut Tree, patch: &Tree) -> Result<()> {
    for entry in patch.entries()? {
        let merge_key = match entry.key() {
            "containers" => Some("name"),
            "topologySpreadConstraints" => Some("topologyKey"),
            _ => None,
        };
        match (base.at_mut(&[entry.key()]), entry.value(), merge_key) {
            (_, Value::Null, _) => {}
            (Some(own), Value::Map(_), _) => merge(own, entry)?,
            (Some(own), Value::List(items), Some(key)) => {
                for item in items {
                    let id = |node: &Node| node.get(key).and_then(Node::as_str).map(str::to_owned);
                    match own.members_mut().iter_mut().find(|it| id(it) == id(item)) {
                        Some(same) => merge(same, item)?,
                        None => own.push(&[], item.clone()),
                    }
                }
            }
            _ => base.set(&[entry.key()], entry.clone()),
        }
    }
    Ok(())
}
