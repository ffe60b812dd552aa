//! Reads `spec.policy` with the hub's defaults, and finds what its schema and webhook would refuse.

use itertools::Itertools;

use super::review::Review;
use super::{LONGEST_NAME, terms};
use crate::fleet::policy::{MOST_CLUSTER_NAMES, PlacementType, Policy, Spread};
use crate::meta::{Located, Text, Toleration, syntax};
use crate::source::{InputError, Node, Result, Span, Value};
use crate::words;

const MOST_TOLERATIONS: usize = 100;

const KEYS: [&str; 6] = [
    "placementType",
    "clusterNames",
    "numberOfClusters",
    "affinity",
    "topologySpreadConstraints",
    "tolerations",
];

/// The policy and its `numberOfClusters`. `name` stands in for a type that is left out.
pub fn read(
    spec: &Node,
    name: Span,
    review: &mut Review,
) -> Result<(Policy, Option<Located<u32>>)> {
    for entry in spec.entries()?.iter().filter(|entry| entry.key() != "policy") {
        if KEYS.contains(&entry.key()) {
            review.stray(entry, "move it under `spec.policy`".to_owned());
        } else if words::closest(entry.key(), ["policy"]).is_some() {
            review.stray(entry, "did you mean `policy`?".to_owned());
        }
    }
    let Some(node) = spec.field("policy")? else {
        return Ok((Policy::of_type(Located::new(PlacementType::All, name)), None));
    };
    review.known_keys(node, &KEYS)?;
    let written = node.get("placementType");
    let kind = match written {
        Some(_) => review.word(written, &PlacementType::NAMES)?,
        None => Some(PlacementType::All),
    };
    let span = written.unwrap_or(node).span();
    let mut policy = Policy::of_type(Located::new(kind.unwrap_or(PlacementType::All), span));
    if kind.is_some() {
        check_fields_for_type(node, policy.kind, review);
    }
    policy.cluster_names = read_cluster_names(node, review)?;
    if let Some(affinity) = node.get("affinity") {
        (policy.required, policy.preferred) = terms::read_affinity(affinity, review)?;
    }
    for constraint in node.items_of("topologySpreadConstraints")? {
        policy.spread.extend(read_spread(constraint, review)?);
    }
    policy.tolerations = read_tolerations(node, review)?;
    Ok((policy, read_number(node, review)?))
}

fn check_fields_for_type(policy: &Node, kind: Located<PlacementType>, review: &mut Review) {
    use PlacementType::{All, Best, Fixed};
    let preferred = policy.at(&["affinity", "clusterAffinity", terms::PREFERRED]).filter(|terms| {
        *kind != Fixed && !matches!(terms.value(), Value::List(items) if items.is_empty())
    });
    let fields: [(Option<&Node>, &[PlacementType]); 6] = [
        (policy.get("clusterNames"), &[Fixed]),
        (policy.get("numberOfClusters"), &[Best]),
        (policy.get("affinity"), &[All, Best]),
        (preferred, &[Best]),
        (policy.get("topologySpreadConstraints"), &[Best]),
        (policy.get("tolerations"), &[All, Best]),
    ];
    for (field, types) in fields {
        if let Some(field) = field.filter(|_| !types.contains(&kind)) {
            let message = format!("a {} policy cannot have `{}`", *kind, field.key());
            let help =
                format!("remove it, or set `placementType` to {}", types.iter().join(" or "));
            review.refuse(field.error(message).help(help));
        }
    }
    if *kind == Best && policy.get("numberOfClusters").is_none() {
        let fault = InputError::at(kind.span, "a PickN policy needs `numberOfClusters`");
        review.refuse(fault.help("add `numberOfClusters`"));
    }
}

fn read_number(policy: &Node, review: &mut Review) -> Result<Option<Located<u32>>> {
    let Some(node) = policy.get("numberOfClusters") else { return Ok(None) };
    node.int::<i32>()?;
    let number = Located::read(node, Node::int).map_err(|fault| fault.help("write 0 or more"));
    Ok(review.accept(number))
}

fn read_cluster_names(policy: &Node, review: &mut Review) -> Result<Vec<Located<Text>>> {
    let mut names = Vec::new();
    for item in review.items(policy, "clusterNames", MOST_CLUSTER_NAMES)? {
        let name = review.texts.read(item)?;
        let shown = words::excerpt(&name);
        if names.contains(&name) {
            review.refuse(item.error(format!("`{shown}` is named twice")).help("remove one"));
        } else if name.len() > LONGEST_NAME || !syntax::is_subdomain(&name) {
            let help = "a name has up to 63 lower-case letters, digits, hyphens and dots";
            review.refuse(item.error(format!("`{shown}` cannot be a cluster's name")).help(help));
        }
        names.push(name);
    }
    Ok(names)
}

fn read_spread(node: &Node, review: &mut Review) -> Result<Option<Located<Spread>>> {
    review.known_keys(node, &["maxSkew", "topologyKey", "whenUnsatisfiable"])?;
    let max_skew = Located::optional(node, "maxSkew", Node::int::<i32>)?;
    if let Some(low) = max_skew.filter(|skew| skew.value < 1) {
        let fault = InputError::at(low.span, format!("`maxSkew` cannot be {}", *low));
        review.refuse(fault.help("write 1 or more"));
    }
    let actions = [("DoNotSchedule", true), ("ScheduleAnyway", false)];
    let hard = review.word(node.get("whenUnsatisfiable"), &actions)?.unwrap_or(true);
    let Some(key) = review.required(node, "topologyKey")? else { return Ok(None) };
    let max_skew = max_skew.map_or(1, |skew| skew.value.into());
    let spread = Spread { key: review.texts.text(key.str()?), max_skew, hard };
    Ok(Some(Located::new(spread, key.span())))
}

fn read_tolerations(policy: &Node, review: &mut Review) -> Result<Vec<Located<Toleration>>> {
    let keys = ["key", "operator", "value", "effect"];
    let mut tolerations = Vec::new();
    for item in review.items(policy, "tolerations", MOST_TOLERATIONS)? {
        review.known_keys(item, &keys)?;
        for key in keys {
            item.optional(key, Node::str)?;
        }
        let effect = item.get("effect").filter(|effect| effect.as_str() != Some(""));
        if effect.is_some() && review.word(effect, &[("NoSchedule", ())])?.is_none() {
            continue;
        }
        let toleration = Located::read(item, |item| Toleration::read(item, review.texts));
        let Some(toleration) = review.accept(toleration) else { continue };
        review.label_syntax(toleration.span, toleration.key.as_ref(), &toleration.taint_value);
        if tolerations.contains(&toleration) {
            review.refuse(item.error("a toleration is given twice").help("remove one"));
        }
        tolerations.push(toleration);
    }
    Ok(tolerations)
}
