//! Reads placements, and the bindings that record where they were sent.

use super::validator::Validator;
use super::{CLUSTER_PLACEMENT, LONGEST_NAME, NAMESPACED_PLACEMENT, policy};
use crate::fleet::model::{Decision, DecisionState, NamespaceSelector, Placement, Score};
use crate::meta::{Interner, Located, Metadata, ObjectName};
use crate::source::{InputError, Node, Result};

/// Names the placement that a binding belongs to, of either scope.
const PARENT_LABEL: &str = "kubernetes-fleet.io/parent-CRP";

pub fn read(root: &Node, kind: &str, texts: &mut Interner) -> Result<Placement> {
    let meta = Metadata::read(root, kind, kind == NAMESPACED_PLACEMENT, texts)?;
    let decisions = root.optional("status", |status| read_decisions(status, texts))?;
    let spec = root.require("spec")?;
    let mut validator = Validator::new(texts);
    if meta.name.name.len() > LONGEST_NAME {
        let message = format!("its name is longer than {LONGEST_NAME} characters");
        validator.refuse(InputError::at(meta.span, message).help("shorten the name"));
    }
    let mut namespaces = read_namespace_selectors(spec, &mut validator)?;
    namespaces.retain(|_| kind == CLUSTER_PLACEMENT);
    let (policy, number_of_clusters) = policy::read(spec, meta.span, &mut validator)?;
    Ok(Placement {
        meta,
        policy,
        number_of_clusters,
        namespaces,
        decisions: decisions.unwrap_or_default(),
        errors: validator.errors,
        unknown_fields: validator.unknown_fields,
        replaces: None,
    })
}

fn read_namespace_selectors(
    spec: &Node,
    validator: &mut Validator,
) -> Result<Vec<Located<NamespaceSelector>>> {
    let mut selectors = Vec::new();
    for resource in spec.items_of("resourceSelectors")? {
        let name = validator.texts.optional(resource, "name")?;
        let labels = validator.label_selector(resource)?;
        if let (Some(_), Some(both)) = (&name, resource.get("labelSelector")) {
            let error = both.error("a resource selector has both `name` and `labelSelector`");
            validator.refuse(error.help("keep one of the two"));
        }
        let in_core_group = resource.optional("group", Node::str)?.is_none_or(str::is_empty);
        if in_core_group && resource.optional("kind", Node::str)? == Some("Namespace") {
            selectors.push(match name {
                Some(name) => Located::new(NamespaceSelector::Named(name.value), name.span),
                None => Located::new(NamespaceSelector::Labelled(labels), resource.span()),
            });
        }
    }
    Ok(selectors)
}

/// Entries without a cluster name stand for shortfalls. A status has no scores, so all are equal.
fn read_decisions(status: &Node, texts: &mut Interner) -> Result<Vec<Decision>> {
    let mut decisions = Vec::new();
    for entry in status.items_of("placementStatuses")? {
        if let Some(Located { value: cluster, .. }) = texts.optional(entry, "clusterName")? {
            let (state, score) = (DecisionState::Bound, Some(Score::default()));
            decisions.push(Decision { cluster, state, score });
        }
    }
    Ok(decisions)
}

/// The binding's placement and what it records, or `None` if it names no placement.
pub fn read_binding(
    root: &Node,
    kind: &str,
    texts: &mut Interner,
) -> Result<Option<(ObjectName, Decision)>> {
    let namespaced = kind == "ResourceBinding";
    let meta = Metadata::read(root, kind, namespaced, texts)?;
    let Some(parent) = meta.labels.get(PARENT_LABEL) else { return Ok(None) };
    let parent_kind = if namespaced { NAMESPACED_PLACEMENT } else { CLUSTER_PLACEMENT };
    let owner = meta.name.sibling(texts.text(&parent_kind.to_lowercase()), parent.clone());

    let spec = root.require("spec")?;
    let cluster = texts.required(spec, "targetCluster")?.value;
    let state = spec.require("state")?.one_of(&[
        ("Scheduled", DecisionState::Scheduled),
        ("Bound", DecisionState::Bound),
        ("Unscheduled", DecisionState::Unscheduled),
    ])?;
    let state = if meta.terminating { DecisionState::Unscheduled } else { state };
    let score = spec.at(&["clusterDecision", "clusterScore"]).map(read_score).transpose()?;
    Ok(Some((owner, Decision { cluster, state, score })))
}

fn read_score(score: &Node) -> Result<Score> {
    Ok(Score {
        // This is the spread score's name on the wire.
        spread: score.optional("priorityScore", Node::int)?.unwrap_or(0),
        affinity: score.optional("affinityScore", Node::int)?.unwrap_or(0),
    })
}
