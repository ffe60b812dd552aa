//! Writes the workload and the PodDisruptionBudget that an operator would, as ordinary manifests.

use super::mapping::{BudgetMapping, Mapping, WorkloadMapping};
use super::path::Place;
use super::pod_template::{PodTemplate, plain_pod_fields};
use super::scope::Scope;
use crate::edit::KeyPath;
use crate::source::{InputError, Node, Result, Span, Tree, Value};

/// Far above the shards that anyone runs.
const MOST_COPIES: u32 = 1000;

pub struct Manifest {
    pub root: Tree,
    /// The kind in its id.
    pub kind: String,
    /// Its keys, and the fields of the custom resource that set them.
    pub sources: Vec<(KeyPath, KeyPath)>,
}

pub struct Generated<'m> {
    pub workload: Manifest,
    pub budget: Option<(Manifest, &'m BudgetMapping)>,
    /// Each is a set of labels that the operator moves from pod to pod.
    pub role_labels: Vec<Tree>,
    pub rollout: Option<Tree>,
    pub drain: Option<Tree>,
    pub needs: Option<Tree>,
    pub service: Option<String>,
}

pub fn generate<'m>(mapping: &'m Mapping, resource: &Node) -> Result<Vec<Generated<'m>>> {
    let mut all = Vec::new();
    for workload in &mapping.workloads {
        for scope in Place::root(resource).follow(&workload.at)?.into_iter().map(Scope::new) {
            if !workload.condition.holds(&scope)? {
                continue;
            }
            let copies = match workload.copies.evaluate(&scope)? {
                Some(copies) if copies.int::<u32>()? > MOST_COPIES => {
                    return Err(copies.error(format!("it is above the limit of {MOST_COPIES}")));
                }
                copies => copies.map_or(Ok(1), |copies| copies.int())?,
            };
            for copy in 0..copies {
                all.push(generate_one(workload, resource, &Scope { copy, ..scope.clone() })?);
            }
        }
    }
    Ok(all)
}

fn generate_one<'m>(
    mapping: &'m WorkloadMapping,
    resource: &Node,
    scope: &Scope,
) -> Result<Generated<'m>> {
    let missing = |what| InputError::at(scope.span, format!("its {what} is missing"));
    let (span, pods) = (scope.span, PodTemplate::new(mapping, scope)?);
    let name = mapping.name.text(scope)?.ok_or_else(|| missing("name"))?;
    let mut root = object(mapping.controller, &name, resource, span);
    let replicas = mapping.replicas.evaluate(scope)?.ok_or_else(|| missing("number of pods"))?;
    root.set(&["spec", "replicas"], replicas);
    root.set(&["spec", "selector"], pods.selector(&[], span)?);
    root.set(&["spec", "template"], pods.build()?);
    if mapping.controller == "StatefulSet" {
        let start = Tree::new(Value::Int(mapping.first_ordinal.into()), span);
        root.set(&["spec", "ordinals", "start"], start);
        root.set(&["spec", "podManagementPolicy"], Tree::text("Parallel", span));
        for (index, claim) in mapping.claims.items(scope)?.into_iter().enumerate() {
            root.push(&["spec", "volumeClaimTemplates"], claim_template(claim, index)?);
        }
    } else if let Some(strategy) = mapping.strategy.evaluate(scope)? {
        root.set(&["spec", "strategy"], strategy);
    }
    let mut budget = None;
    if let Some(own) = &mapping.budget {
        budget = pdb(own, &pods, &name, resource, scope)?.map(|manifest| (manifest, own));
    }
    let kind = mapping.kind.as_deref().unwrap_or(mapping.controller).to_owned();
    Ok(Generated {
        workload: Manifest { root, kind, sources: sources(mapping, scope) },
        budget,
        role_labels: mapping.role_labels.items(scope)?,
        rollout: mapping.rollout.evaluate(scope)?,
        drain: mapping.drain.evaluate(scope)?,
        needs: mapping.needs.evaluate(scope)?,
        service: mapping.service.text(scope)?,
    })
}

fn object(kind: &str, name: &str, resource: &Node, span: Span) -> Tree {
    let mut root = Tree::map([("kind", Tree::text(kind, span))], span);
    root.set(&["metadata", "name"], Tree::text(name, span));
    if let Some(namespace) = resource.at(&["metadata", "namespace"]) {
        root.set(&["metadata", "namespace"], namespace.to_tree());
    }
    root
}

/// From a whole claim, or from its `spec` alone.
fn claim_template(claim: Tree, index: usize) -> Result<Tree> {
    let span = claim.get("storageClassName").unwrap_or(&claim).span();
    let mut claim =
        if claim.field("spec")?.is_some() { claim } else { Tree::map([("spec", claim)], span) };
    let defaults = [
        (&["metadata", "name"][..], Tree::text(format!("data{index}"), span)),
        (&["spec", "accessModes"], Tree::list([Tree::text("ReadWriteOnce", span)], span)),
        (&["spec", "resources", "requests", "storage"], Tree::text("1Gi", span)),
    ];
    for (path, value) in defaults {
        if claim.at(path).is_none() {
            claim.set(path, value);
        }
    }
    Ok(claim)
}

fn pdb(
    mapping: &BudgetMapping,
    pods: &PodTemplate,
    workload: &str,
    resource: &Node,
    scope: &Scope,
) -> Result<Option<Manifest>> {
    let spec = mapping.spec.evaluate(scope)?;
    let (Some(mut spec), true) = (spec, mapping.pods.condition.holds(scope)?) else {
        return Ok(None);
    };
    if spec.field("selector")?.is_none() {
        spec.set(&["selector"], pods.selector(&mapping.pods.by, scope.span)?);
    }
    let name = mapping.name.text(scope)?;
    let kind = "PodDisruptionBudget";
    let mut root = object(kind, name.as_deref().unwrap_or(workload), resource, scope.span);
    root.set(&["spec"], spec);
    let kind = mapping.kind.as_deref().unwrap_or(kind).to_owned();
    Ok(Some(Manifest { root, kind, sources: mapping.spec.sources(scope, "spec".into()) }))
}

/// The first that has the start of a key path counts.
fn sources(mapping: &WorkloadMapping, scope: &Scope) -> Vec<(KeyPath, KeyPath)> {
    let in_pod = |key: &str| KeyPath::from("spec.template.spec").key(key);
    let mut sources = mapping.replicas.sources(scope, "spec.replicas".into());
    // The operator's own term is in no field, so an edit of these terms might not reach it.
    let added =
        mapping.anti_affinity.as_ref().filter(|it| it.pods.condition.holds(scope) == Ok(true));
    sources.extend(added.map(|_| (in_pod("affinity").key("podAntiAffinity"), "computed".into())));
    sources.extend(mapping.strategy.sources(scope, "spec.strategy".into()));
    sources.extend(mapping.pod.iter().flat_map(|(key, value)| value.sources(scope, in_pod(key))));
    if let Some(fields) = scope.place.key_path(&mapping.pod_fields) {
        sources.extend(plain_pod_fields(mapping).map(|key| (in_pod(key), fields.clone().key(key))));
    }
    sources.extend(mapping.template.sources(scope, "spec.template".into()));
    sources
}
