//! Reads Karpenter's NodePool.

use itertools::Itertools;

use super::fields::{labels, name};
use crate::kube::model::{Allocatable, KARPENTER_POOL, Karpenter, Pool, PoolFormat, Resources};
use crate::kube::read::containers;
use crate::meta::{Interner, Located, Operator, Requirement, Taint};
use crate::source::{Node, Result};

/// The one limit that is no resource.
const NODES: &str = "nodes";

pub fn pool(root: &Node) -> Result<Pool> {
    let mut pool =
        Pool::new(name(root.require("metadata")?.require("name")?)?, PoolFormat::Karpenter);
    let spec = root.require("spec")?;
    let template = spec.require("template")?;
    let node = template.require("spec")?;
    pool.labels = template.optional("metadata", |it| labels(it, "labels"))?.unwrap_or_default();
    pool.known_by(KARPENTER_POOL, pool.name.value.clone());
    // `startupTaints` are expected to go, so no pod needs to tolerate them.
    pool.taints = Located::list(node, "taints", Taint::read_any)?;
    // A pool with `replicas` has a fixed size, and still replaces a node that it loses.
    pool.count = Located::optional(spec, "replicas", Node::int)?;
    let most = |it: &Node| Ok(u32::try_from(containers::amount(it)?).unwrap_or(Pool::NO_MAX));
    let limit = spec.optional("limits", |limits| Located::optional(limits, NODES, most))?.flatten();
    // Every node has CPU and memory, so a limit of 0 switches the pool off.
    let is_zero = |it: &&Node| containers::amount(it).is_ok_and(|amount| amount == 0);
    let compute = [Resources::CPU, Resources::MEMORY].into_iter();
    let zero = compute.filter_map(|name| spec.at(&["limits", name])).find(is_zero);
    let limit = zero.map(|it| Located::new(0, it.span())).or(limit);
    pool.max = pool.count.or(limit).or(Some(pool.name.with(Pool::NO_MAX)));
    let budgets = spec.optional("disruption", |it| it.items_of("budgets"))?.unwrap_or_default();
    pool.karpenter = Some(Karpenter {
        weight: spec.optional("weight", Node::int)?.unwrap_or(0),
        requirements: node.items_of("requirements")?.iter().map(requirement).try_collect()?,
        limits: Located::optional(spec, "limits", limits)?
            .filter(|limits| limits.value != Allocatable::unlimited()),
        zero_budget: budgets.iter().find_map(|budget| Some(stops_drift(budget)?.span())),
        forces_drains: node.get("terminationGracePeriod").is_some(),
    });
    Ok(pool)
}

fn limits(node: &Node) -> Result<Allocatable> {
    let mut limits = Allocatable::unlimited();
    for entry in node.entries()?.iter().filter(|entry| entry.key() != NODES) {
        limits.set(entry.key(), containers::amount(entry)?);
    }
    Ok(limits)
}

/// Karpenter also has `Gte` and `Lte`.
fn requirement(node: &Node) -> Result<Requirement> {
    let more = [("Gte", Operator::Gt), ("Lte", Operator::Lt)];
    let operators = [Operator::FOR_NODES, &more].concat();
    let mut rule = Requirement::read(node, &operators, &mut Interner::default())?;
    let step = match node.require("operator")?.str()? {
        "Gte" => -1,
        "Lte" => 1,
        _ => return Ok(rule),
    };
    for value in &mut rule.values {
        if let Ok(bound) = value.parse::<i64>() {
            *value = bound.saturating_add(step).to_string().into();
        }
    }
    Ok(rule)
}

/// Its `nodes`, if it lets no drifted node go at any time.
fn stops_drift<'n, 'a>(budget: &'n Node<'a>) -> Option<&'n Node<'a>> {
    let reasons = budget.items_of("reasons").ok()?;
    let covers_drift =
        reasons.is_empty() || reasons.iter().any(|it| it.as_str() == Some("Drifted"));
    let is_zero = |nodes: &&Node| nodes.text_or_number().is_ok_and(|it| it == "0" || it == "0%");
    budget.get("nodes").filter(is_zero).filter(|_| covers_drift && budget.get("schedule").is_none())
}
