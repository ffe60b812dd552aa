//! Traces the solver's refusal of a pod back to the sets and the lines behind it.

use itertools::Itertools;

use super::solver::Solver;
use crate::kube::controllers;
use crate::kube::pod_sets::{PodSets, SetId};
use crate::kube::possible::{Possibility, Rule};
use crate::kube::state::{ClassId, Cluster, PodId};
use crate::source::Span;

const MISSED: &str = "The scheduler leaves pods of these pending, though a placement exists (`ha-rules why` shows it)";
const UNSETTLED: &str = "The scheduler leaves pods of these pending, and whether any placement has room for them was not settled";

/// Why a set's pod has no place.
pub struct Blame {
    /// The set itself first, then those whose rules are to blame.
    pub sets: Vec<SetId>,
    pub rules: Vec<(Span, &'static str)>,
    pub resources: Vec<String>,
    /// How many of its pods the scheduler leaves pending.
    pub pending: u32,
}

/// If nothing is shown to be at fault, the start of a note on why.
pub fn blame(
    cluster: &Cluster,
    sets: &PodSets,
    id: SetId,
    pod: PodId,
    solver: &mut Solver,
) -> Result<Blame, &'static str> {
    let (rules, classes) = match solver.ask(cluster, pod) {
        Possibility::Impossible(rules, classes) => (rules, classes),
        Possibility::Missed { .. } => return Err(MISSED),
        Possibility::NoNode | Possibility::Unknown => return Err(UNSETTLED),
    };
    let running =
        sets[id].workload.map_or(sets[id].pods.value - 1, |it| cluster.headcount(it).running);
    let pending = sets[id]
        .workload
        .map_or(sets[id].pods.value, |it| controllers::desired(cluster, it))
        .saturating_sub(running);
    let mut blame =
        Blame { sets: vec![id], rules: Vec::new(), resources: Vec::new(), pending: pending.max(1) };
    for rule in rules {
        let (batch, span, text) = match rule {
            Rule::Resource(name) => {
                blame.resources.push(name);
                continue;
            }
            Rule::Nodes(batch) => {
                (batch, cluster.class(classes[batch]).nodes.spans().next(), "a choice of nodes")
            }
            Rule::Affinity(batch, span) => (batch, Some(span), "required affinity"),
            Rule::AntiAffinity(batch, span) => (batch, Some(span), "required anti-affinity"),
            Rule::Spread(batch, span) => (batch, Some(span), "a spread constraint"),
            Rule::Port(batch, span) => (batch, Some(span), "a host port"),
            Rule::SoleClaim(batch, span) => (batch, Some(span), "a volume for one pod"),
        };
        blame.rules.extend(span.map(|span| (span, text)));
        let rivals = classes.iter().filter(|&&other| {
            span.is_some_and(|span| concerns(cluster, classes[batch], span, other))
        });
        let involved = [&classes[batch]].into_iter().chain(rivals);
        blame.sets.extend(involved.filter_map(|&class| sets.of_class(cluster, class)));
    }
    blame.sets = blame.sets.into_iter().unique().collect();
    blame.rules = blame.rules.into_iter().unique().collect();
    Ok(blame)
}

/// Whether the rule that `own` has at this place is about pods of the `other` class.
fn concerns(cluster: &Cluster, own: ClassId, rule: Span, other: ClassId) -> bool {
    let (own, theirs) = (cluster.class(own), cluster.class(other));
    let mut terms = own.affinity.iter().chain(&own.anti_affinity);
    let mut ports = own.spec().host_ports.iter().cartesian_product(&theirs.spec().host_ports);
    terms.any(|term| term.span == rule && cluster.pod_index().matches(term.query, other))
        || ports.any(|(port, rival)| port.span == rule && port.clashes_with(rival))
        || own.sole_claims.iter().any(|it| it.span == rule && theirs.sole_claims.contains(it))
}

impl Blame {
    pub fn is_of_room(&self) -> bool {
        !self.resources.is_empty() && self.rules.is_empty()
    }
}
