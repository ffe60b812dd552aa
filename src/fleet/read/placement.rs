//! Reads placements, and the bindings that record where they were sent.

use super::validator::Validator;
use super::{CLUSTER_PLACEMENT, LONGEST_NAME, NAMESPACED_PLACEMENT, policy, selectors, strategy};
use crate::fleet::model::{Decision, DecisionState, Placement, Score};
use crate::meta::{Interner, Located, Metadata, ObjectName};
use crate::source::{InputError, Node, Result};

/// Names the placement that a binding belongs to, of either scope.
const PARENT_LABEL: &str = "kubernetes-fleet.io/parent-CRP";

const KEYS: [&str; 5] =
    ["resourceSelectors", "policy", "strategy", "revisionHistoryLimit", "statusReportingScope"];

pub fn read(root: &Node, kind: &str, texts: &mut Interner) -> Result<Placement> {
    let is_namespaced = kind == NAMESPACED_PLACEMENT;
    let meta = Metadata::read(root, kind, is_namespaced, texts)?;
    let decisions = root.optional("status", |status| read_decisions(status, texts))?;
    let spec = root.require("spec")?;
    let validator = &mut Validator::new(spec, texts);
    validator.known_keys(spec, &KEYS)?;
    if meta.name.name.len() > LONGEST_NAME {
        let message = format!("its name is longer than {LONGEST_NAME} characters");
        validator.refuse(InputError::at(meta.span, message).help("shorten the name"));
    }
    if let Some(limit) = spec.get("revisionHistoryLimit")
        && !(1..=1000).contains(&limit.int::<i64>()?)
    {
        let error = limit.error("`revisionHistoryLimit` is out of range");
        validator.refuse(error.help("write a number from 1 to 1000"));
    }
    let mut namespaces = selectors::read(spec, is_namespaced, validator)?;
    let scope = spec.get("statusReportingScope");
    let reports_in_namespace =
        validator.place_of("NamespaceAccessible", scope, &["ClusterScopeOnly"])?;
    if let Some(span) = reports_in_namespace.filter(|_| !is_namespaced && namespaces.len() != 1) {
        let error =
            InputError::at(span, "NamespaceAccessible needs exactly one Namespace selector");
        validator.refuse(error.help("give each namespace its own placement"));
    }
    namespaces.retain(|_| !is_namespaced);
    let (policy, number_of_clusters) = policy::read(spec, meta.span, validator)?;
    Ok(Placement {
        meta,
        policy,
        has_policy: spec.get("policy").is_some(),
        strategy: strategy::read(spec, validator)?,
        reports_in_namespace,
        number_of_clusters,
        namespaces,
        decisions: decisions.unwrap_or_default(),
        errors: std::mem::take(&mut validator.errors),
        unknown_fields: std::mem::take(&mut validator.unknown_fields),
        replaces: None,
    })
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
    let state = if meta.terminating { DecisionState::Deleted } else { state };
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
