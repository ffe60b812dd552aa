//! Reads node affinity, pod affinity and topology spread constraints.

use rustc_hash::FxHashSet;

use super::count;
use crate::kube::model::{
    NodeSelector, NodeTerm, PREFERRED, PodSelector, PodSpec, PodTerm, PodTerms, REQUIRED, Spread,
    Weighted,
};
use crate::meta::{Interner, Located, Operator, Requirement, Selector, read_each};
use crate::source::{InputError, Node, Result};

/// Fills in the affinity and spread constraints of `pod`.
pub fn read(spec: &Node, pod: &mut PodSpec, texts: &mut Interner) -> Result<()> {
    pod.spread = Located::list(spec, "topologySpreadConstraints", |item| spread(item, texts))?;
    let mut seen = FxHashSet::default();
    if let Some(again) =
        pod.spread.iter().find(|spread| !seen.insert((&spread.topology_key, spread.hard)))
    {
        let message = "an earlier constraint has the same `topologyKey` and `whenUnsatisfiable`";
        return Err(InputError::at(again.topology_key.span, message));
    }
    let Some(affinity) = spec.field("affinity")? else { return Ok(()) };
    if let Some(nodes) = affinity.field("nodeAffinity")? {
        pod.node_affinity =
            Located::optional(nodes, REQUIRED, |required| node_selector(required, texts))?;
        pod.preferred_nodes = preferred(nodes, "preference", Some(NodeTerm::default()), |term| {
            node_term(term, texts)
        })?;
    }
    for (key, terms) in
        [("podAffinity", &mut pod.affinity), ("podAntiAffinity", &mut pod.anti_affinity)]
    {
        if let Some(written) = affinity.field(key)? {
            *terms = PodTerms {
                required: Located::list(written, REQUIRED, |term| pod_term(term, texts))?,
                preferred: preferred(written, "podAffinityTerm", None, |term| {
                    pod_term(term, texts)
                })?,
            };
        }
    }
    Ok(())
}

/// `missing` stands for a term that is left out, where the API server allows that.
fn preferred<T: Clone>(
    parent: &Node,
    key: &str,
    missing: Option<T>,
    mut read: impl FnMut(&Node) -> Result<T>,
) -> Result<Vec<Weighted<T>>> {
    let weighted = |item: &Node| {
        let written = item.require("weight")?;
        let weight = written.int()?;
        if !(1..=100).contains(&weight) {
            return Err(written.error("`weight` must be from 1 to 100"));
        }
        let term = match (item.field(key)?, &missing) {
            (None, Some(empty)) => Located::new(empty.clone(), item.span()),
            _ => Located::read(item.require(key)?, &mut read)?,
        };
        Ok(Weighted { weight, term })
    };
    read_each(parent.items_of(PREFERRED)?, weighted)
}

pub fn node_selector(node: &Node, texts: &mut Interner) -> Result<NodeSelector> {
    let terms = Located::list(node, "nodeSelectorTerms", |term| node_term(term, texts))?;
    if terms.is_empty() {
        return Err(node.error("required node affinity needs at least one of `nodeSelectorTerms`"));
    }
    Ok(NodeSelector { terms })
}

fn node_term(node: &Node, texts: &mut Interner) -> Result<NodeTerm> {
    let labels = Located::list(node, "matchExpressions", |item| {
        Requirement::read(item, Operator::FOR_NODES, texts)
    })?;
    let names = Located::list(node, "matchFields", |item| {
        item.require("key")?.one_of(&[("metadata.name", ())])?;
        let rule = Requirement::read(item, &Operator::FOR_NODES[..2], texts)?;
        if rule.values.len() == 1 {
            Ok(rule)
        } else {
            Err(item.error("each of `matchFields` takes exactly one value"))
        }
    })?;
    Ok(NodeTerm { labels, names })
}

fn pod_selector(node: &Node, texts: &mut Interner) -> Result<PodSelector> {
    Ok(PodSelector {
        selector: Selector::optional(node, "labelSelector", texts)?,
        match_label_keys: texts.list(node, "matchLabelKeys")?,
        mismatch_label_keys: texts.list(node, "mismatchLabelKeys")?,
    })
}

fn pod_term(node: &Node, texts: &mut Interner) -> Result<PodTerm> {
    Ok(PodTerm {
        pods: pod_selector(node, texts)?,
        topology_key: texts.required(node, "topologyKey")?,
        namespaces: texts.list(node, "namespaces")?,
        namespace_selector: Selector::optional(node, "namespaceSelector", texts)?,
    })
}

fn spread(node: &Node, texts: &mut Interner) -> Result<Spread> {
    let honors =
        |key| node.optional(key, |policy| policy.one_of(&[("Honor", true), ("Ignore", false)]));
    let when = node.require("whenUnsatisfiable")?;
    let hard = Located::read(when, |when| {
        when.one_of(&[("DoNotSchedule", true), ("ScheduleAnyway", false)])
    })?;
    let min_domains = Located::optional(node, "minDomains", |domains| count(domains, 1))?;
    if let Some(domains) = min_domains.filter(|_| !hard.value) {
        return Err(InputError::at(
            domains.span,
            "`minDomains` needs `whenUnsatisfiable: DoNotSchedule`",
        ));
    }
    Ok(Spread {
        pods: PodSelector { mismatch_label_keys: Vec::new(), ..pod_selector(node, texts)? },
        topology_key: texts.required(node, "topologyKey")?,
        max_skew: Located::read(node.require("maxSkew")?, |skew| count(skew, 1))?,
        hard,
        min_domains,
        honors_node_affinity: honors("nodeAffinityPolicy")?.unwrap_or(true),
        honors_taints: honors("nodeTaintsPolicy")?.unwrap_or(false),
    })
}
