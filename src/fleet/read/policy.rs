//! Reads `spec.policy` with the hub's defaults, and finds what its schema and webhook would refuse.

use itertools::Itertools;

use super::validator::{POLICY_KEYS, Validator};
use super::{LONGEST_NAME, terms};
use crate::fleet::model::{MOST_CLUSTER_NAMES, PlacementType, Policy, Spread};
use crate::meta::{Located, Text, Toleration, syntax};
use crate::source::{InputError, Node, Result, Span, Value};
use crate::words;

const MOST_TOLERATIONS: usize = 100;

/// The policy and its `numberOfClusters`. `name` stands in for a type that is left out.
pub fn read(
    spec: &Node,
    name: Span,
    validator: &mut Validator,
) -> Result<(Policy, Option<Located<u32>>)> {
    let Some(node) = spec.field("policy")? else {
        return Ok((Policy::with_type(Located::new(PlacementType::PickAll, name)), None));
    };
    validator.known_keys(node, POLICY_KEYS)?;
    let written = node.get("placementType");
    let kind = match written {
        Some(_) => validator.word(written, &PlacementType::NAMES)?,
        None => Some(PlacementType::PickAll),
    };
    let span = written.unwrap_or(node).span();
    let mut policy = Policy::with_type(Located::new(kind.unwrap_or(PlacementType::PickAll), span));
    if kind.is_some() {
        check_fields_for_type(node, policy.kind, validator);
    }
    policy.cluster_names = read_cluster_names(node, validator)?;
    if let Some(affinity) = node.get("affinity") {
        (policy.required, policy.preferred) = terms::read_affinity(affinity, validator)?;
    }
    for constraint in node.items_of("topologySpreadConstraints")? {
        policy.spread.extend(read_spread(constraint, validator)?);
    }
    policy.tolerations = read_tolerations(node, validator)?;
    Ok((policy, read_number(node, validator)?))
}

fn check_fields_for_type(policy: &Node, kind: Located<PlacementType>, validator: &mut Validator) {
    use PlacementType::{PickAll, PickFixed, PickN};
    let preferred = policy.at(&["affinity", "clusterAffinity", terms::PREFERRED]).filter(|terms| {
        *kind != PickFixed && !matches!(terms.value(), Value::List(items) if items.is_empty())
    });
    let fields: [(Option<&Node>, &[PlacementType]); 6] = [
        (policy.get("clusterNames"), &[PickFixed]),
        (policy.get("numberOfClusters"), &[PickN]),
        (policy.get("affinity"), &[PickAll, PickN]),
        (preferred, &[PickN]),
        (policy.get("topologySpreadConstraints"), &[PickN]),
        (policy.get("tolerations"), &[PickAll, PickN]),
    ];
    for (field, types) in fields {
        if let Some(field) = field.filter(|_| !types.contains(&kind)) {
            let message = format!("a {} policy cannot have `{}`", *kind, field.key());
            let help =
                format!("remove it, or set `placementType` to {}", types.iter().join(" or "));
            validator.refuse(field.error(message).help(help));
        }
    }
    if *kind == PickN && policy.get("numberOfClusters").is_none() {
        let error = InputError::at(kind.span, "a PickN policy needs `numberOfClusters`");
        validator.refuse(error.help("add `numberOfClusters`"));
    }
}

fn read_number(policy: &Node, validator: &mut Validator) -> Result<Option<Located<u32>>> {
    let Some(node) = policy.get("numberOfClusters") else { return Ok(None) };
    node.int::<i32>()?;
    let number = Located::read(node, Node::int).map_err(|error| error.help("write 0 or more"));
    Ok(validator.accept(number))
}

fn read_cluster_names(policy: &Node, validator: &mut Validator) -> Result<Vec<Located<Text>>> {
    let mut names = Vec::new();
    for item in validator.items(policy, "clusterNames", MOST_CLUSTER_NAMES)? {
        let name = validator.texts.read(item)?;
        let shown = words::excerpt(&name);
        if names.contains(&name) {
            validator.refuse(item.error(format!("`{shown}` is named twice")).help("remove one"));
        } else if name.len() > LONGEST_NAME || !syntax::is_subdomain(&name) {
            let help = "a name has up to 63 lower-case letters, digits, hyphens and dots";
            validator
                .refuse(item.error(format!("`{shown}` cannot be a cluster's name")).help(help));
        }
        names.push(name);
    }
    Ok(names)
}

fn read_spread(node: &Node, validator: &mut Validator) -> Result<Option<Located<Spread>>> {
    validator.known_keys(node, &["maxSkew", "topologyKey", "whenUnsatisfiable"])?;
    let max_skew = Located::optional(node, "maxSkew", Node::int::<i32>)?;
    if let Some(low) = max_skew.filter(|skew| skew.value < 1) {
        let error = InputError::at(low.span, format!("`maxSkew` cannot be {}", *low));
        validator.refuse(error.help("write 1 or more"));
    }
    let actions = [("DoNotSchedule", true), ("ScheduleAnyway", false)];
    let hard = validator.word(node.get("whenUnsatisfiable"), &actions)?.unwrap_or(true);
    let Some(key) = validator.required(node, "topologyKey")? else { return Ok(None) };
    let max_skew = max_skew.map_or(1, |skew| skew.value.into());
    let spread = Spread { key: validator.texts.text(key.str()?), max_skew, hard };
    Ok(Some(Located::new(spread, key.span())))
}

fn read_tolerations(policy: &Node, validator: &mut Validator) -> Result<Vec<Located<Toleration>>> {
    let keys = ["key", "operator", "value", "effect"];
    let mut tolerations = Vec::new();
    for item in validator.items(policy, "tolerations", MOST_TOLERATIONS)? {
        validator.known_keys(item, &keys)?;
        for key in keys {
            item.optional(key, Node::str)?;
        }
        let effect = item.get("effect").filter(|effect| effect.as_str() != Some(""));
        if effect.is_some() && validator.word(effect, &[("NoSchedule", ())])?.is_none() {
            continue;
        }
        let toleration = Located::read(item, |item| Toleration::read(item, validator.texts));
        let Some(toleration) = validator.accept(toleration) else { continue };
        validator.label_syntax(toleration.span, toleration.key.as_ref(), &toleration.taint_value);
        if tolerations.contains(&toleration) {
            validator.refuse(item.error("a toleration is given twice").help("remove one"));
        }
        tolerations.push(toleration);
    }
    Ok(tolerations)
}
