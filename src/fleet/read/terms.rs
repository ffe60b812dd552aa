//! Reads a policy's cluster affinity: required and preferred terms, property selectors and sorters.

use std::cmp::Ordering;

use itertools::Itertools;

use super::validator::Validator;
use crate::fleet::model::{
    Comparison, Preference, PropertyRule, RESOURCE_AMOUNTS, RESOURCE_PREFIX, Sorter, Term,
};
use crate::meta::{Located, Quantity, Text, syntax};
use crate::source::{InputError, Node, Result};
use crate::words;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const TERM_KEYS: [&str; 3] = ["labelSelector", "propertySelector", "propertySorter"];
const MOST_TERMS: usize = 10;

pub fn read_affinity(
    affinity: &Node,
    validator: &mut Validator,
) -> Result<(Vec<Located<Term>>, Vec<Preference>)> {
    validator.known_keys(affinity, &["clusterAffinity"])?;
    let (mut required, mut preferred) = (Vec::new(), Vec::new());
    let Some(affinity) = affinity.get("clusterAffinity") else { return Ok((required, preferred)) };
    validator.known_keys(affinity, &[REQUIRED, PREFERRED])?;
    if let Some(selector) = affinity.get(REQUIRED) {
        validator.known_keys(selector, &["clusterSelectorTerms"])?;
        for term in validator.items(selector, "clusterSelectorTerms", MOST_TERMS)? {
            required.push(Located::read(term, |term| read_term(term, validator))?);
        }
    }
    for preference in affinity.items_of(PREFERRED)? {
        preferred.extend(read_preference(preference, validator)?);
    }
    Ok((required, preferred))
}

fn read_term(term: &Node, validator: &mut Validator) -> Result<Term> {
    validator.known_keys(term, &TERM_KEYS)?;
    if let Some(sorter) = term.get("propertySorter") {
        let error = sorter.error("a required term cannot have a `propertySorter`");
        validator.refuse(error.help(format!("move it to a `preference` under `{PREFERRED}`")));
    }
    let mut properties = Vec::new();
    if let Some(selector) = term.get("propertySelector") {
        validator.known_keys(selector, &["matchExpressions"])?;
        for expression in selector.items_of("matchExpressions")? {
            properties.extend(read_property_rule(expression, validator)?);
        }
    }
    check_consistency(&properties, validator);
    Ok(Term { labels: validator.label_selector(term)?, properties })
}

fn read_property_rule(
    node: &Node,
    validator: &mut Validator,
) -> Result<Option<Located<PropertyRule>>> {
    validator.known_keys(node, &["name", "operator", "values"])?;
    let name = read_property_name(node, validator)?;
    let operator = validator.required(node, "operator")?;
    let comparison = validator.word(operator, &Comparison::NAMES)?;
    let Some(values) = validator.required(node, "values")? else { return Ok(None) };
    let [value] = values.items()? else {
        let error = values.error("a property selector takes exactly one value");
        validator.refuse(error.help("give each value an expression, or a term, of its own"));
        return Ok(None);
    };
    let text = validator.texts.text(value.str()?);
    let quantity = validator.accept(Quantity::read(value));
    let (Some(name), Some(comparison), Some(bound)) = (name, comparison, quantity) else {
        return Ok(None);
    };
    Ok(Some(name.with(PropertyRule { name: name.value.clone(), comparison, bound, text })))
}

fn read_property_name(parent: &Node, validator: &mut Validator) -> Result<Option<Located<Text>>> {
    let Some(node) = validator.required(parent, "name")? else { return Ok(None) };
    let name = validator.texts.read(node)?;
    let is_amount = |(word, _): (&str, _)| RESOURCE_AMOUNTS.iter().any(|known| known.0 == word);
    if let Some(rest) = name.strip_prefix(RESOURCE_PREFIX)
        && !rest.split_once('-').is_some_and(is_amount)
    {
        let error = node.error(format!("`{}` is no resource property", words::excerpt(rest)));
        validator.refuse(error.help("start it with `total-`, `allocatable-` or `available-`"));
    } else if !is_property_name(&name) {
        let error = node.error(format!("`{}` cannot be a property's name", words::excerpt(&name)));
        validator.refuse(error.help("copy the name from a MemberCluster's `status.properties`"));
    }
    Ok(Some(name))
}

/// Like a label key, but with any number of slashes unless it names a resource.
fn is_property_name(name: &str) -> bool {
    match name.split_once('/') {
        Some((prefix, rest)) if !name.starts_with(RESOURCE_PREFIX) => {
            (syntax::is_subdomain(prefix) || syntax::is_label_key(prefix))
                && rest.split('/').all(syntax::is_label_key)
        }
        _ => syntax::is_label_key(name),
    }
}

/// The hub refuses a term whose rules on one property leave no value.
fn check_consistency(rules: &[Located<PropertyRule>], validator: &mut Validator) {
    let by_name = rules.iter().sorted_by_key(|rule| &rule.name).collect_vec();
    for rules in by_name.chunk_by(|a, b| a.name == b.name) {
        let with = |wanted: &'static [Comparison]| {
            rules.iter().copied().filter(move |rule| wanted.contains(&rule.comparison))
        };
        let refuses_equal = |rule: &PropertyRule| !rule.comparison.accepts(Ordering::Equal);
        let lower = with(&[Comparison::Gt, Comparison::Ge])
            .max_by_key(|rule| (rule.bound, refuses_equal(rule)));
        let upper = with(&[Comparison::Lt, Comparison::Le])
            .min_by_key(|rule| (rule.bound, !refuses_equal(rule)));
        let empty_range = lower
            .zip(upper)
            .filter(|(lower, upper)| !lower.accepts(upper.bound) || !upper.accepts(lower.bound));
        let against_equal = with(&[Comparison::Eq]).next().and_then(|equal| {
            Some((equal, *rules.iter().find(|rule| !rule.accepts(equal.bound))?))
        });
        if let Some((one, other)) = empty_range.or(against_equal) {
            let message = format!("no value meets both `{}` and `{}`", **one, **other);
            let error = InputError::at(one.span.max(other.span), message);
            validator
                .refuse(error.help("all expressions of a term must hold: give each its own term"));
        }
    }
}

fn read_preference(node: &Node, validator: &mut Validator) -> Result<Option<Preference>> {
    validator.known_keys(node, &["weight", "preference"])?;
    let weight = validator.required(node, "weight")?;
    let weight = weight.map(|weight| Located::read(weight, Node::int::<i32>)).transpose()?;
    if let Some(weight) = weight.filter(|weight| !(-100..=100).contains(&weight.value)) {
        let error = InputError::at(weight.span, format!("`weight` cannot be {}", *weight));
        validator.refuse(error.help("write a weight from -100 to 100"));
    }
    let Some(term) = validator.required(node, "preference")? else { return Ok(None) };
    validator.known_keys(term, &TERM_KEYS)?;
    if let Some(selector) = term.get("propertySelector") {
        let error = selector.error("a preferred term cannot have a `propertySelector`");
        validator
            .refuse(error.help(format!("use a `propertySorter`, or move it under `{REQUIRED}`")));
    }
    let labels = validator.label_selector(term)?;
    let sorter =
        term.optional("propertySorter", |sorter| read_sorter(sorter, validator))?.flatten();
    Ok(weight.map(|weight| Preference { weight, labels, sorter }))
}

fn read_sorter(node: &Node, validator: &mut Validator) -> Result<Option<Sorter>> {
    validator.known_keys(node, &["name", "sortOrder"])?;
    let property = read_property_name(node, validator)?;
    let order = validator.required(node, "sortOrder")?;
    let descending = validator.word(order, &[("Ascending", false), ("Descending", true)])?;
    Ok(property.zip(descending).map(|(property, descending)| Sorter { property, descending }))
}
