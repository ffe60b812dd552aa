//! Reads a policy's cluster affinity: required and preferred terms, property selectors and sorters.

use std::cmp::Ordering;

use itertools::Itertools;

use super::review::Review;
use crate::fleet::policy::{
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
    review: &mut Review,
) -> Result<(Vec<Located<Term>>, Vec<Preference>)> {
    review.known_keys(affinity, &["clusterAffinity"])?;
    let (mut required, mut preferred) = (Vec::new(), Vec::new());
    let Some(affinity) = affinity.get("clusterAffinity") else { return Ok((required, preferred)) };
    review.known_keys(affinity, &[REQUIRED, PREFERRED])?;
    if let Some(selector) = affinity.get(REQUIRED) {
        review.known_keys(selector, &["clusterSelectorTerms"])?;
        for term in review.items(selector, "clusterSelectorTerms", MOST_TERMS)? {
            required.push(Located::read(term, |term| read_term(term, review))?);
        }
    }
    for preference in affinity.items_of(PREFERRED)? {
        preferred.extend(read_preference(preference, review)?);
    }
    Ok((required, preferred))
}

fn read_term(term: &Node, review: &mut Review) -> Result<Term> {
    review.known_keys(term, &TERM_KEYS)?;
    if let Some(sorter) = term.get("propertySorter") {
        let fault = sorter.error("a required term cannot have a `propertySorter`");
        review.refuse(fault.help(format!("move it to a `preference` under `{PREFERRED}`")));
    }
    let mut properties = Vec::new();
    if let Some(selector) = term.get("propertySelector") {
        review.known_keys(selector, &["matchExpressions"])?;
        for expression in selector.items_of("matchExpressions")? {
            properties.extend(read_property_rule(expression, review)?);
        }
    }
    check_consistency(&properties, review);
    Ok(Term { labels: review.label_selector(term)?, properties })
}

fn read_property_rule(node: &Node, review: &mut Review) -> Result<Option<Located<PropertyRule>>> {
    review.known_keys(node, &["name", "operator", "values"])?;
    let name = read_property_name(node, review)?;
    let operator = review.required(node, "operator")?;
    let comparison = review.word(operator, &Comparison::NAMES)?;
    let Some(values) = review.required(node, "values")? else { return Ok(None) };
    let [value] = values.items()? else {
        let fault = values.error("a property selector takes exactly one value");
        review.refuse(fault.help("give each value an expression, or a term, of its own"));
        return Ok(None);
    };
    let text = review.texts.text(value.str()?);
    let quantity = review.accept(Quantity::read(value));
    let (Some(name), Some(comparison), Some(bound)) = (name, comparison, quantity) else {
        return Ok(None);
    };
    Ok(Some(name.with(PropertyRule { name: name.value.clone(), comparison, bound, text })))
}

fn read_property_name(parent: &Node, review: &mut Review) -> Result<Option<Located<Text>>> {
    let Some(node) = review.required(parent, "name")? else { return Ok(None) };
    let name = review.texts.read(node)?;
    let is_amount = |(word, _): (&str, _)| RESOURCE_AMOUNTS.iter().any(|known| known.0 == word);
    if let Some(rest) = name.strip_prefix(RESOURCE_PREFIX)
        && !rest.split_once('-').is_some_and(is_amount)
    {
        let fault = node.error(format!("`{}` is no resource property", words::excerpt(rest)));
        review.refuse(fault.help("start it with `total-`, `allocatable-` or `available-`"));
    } else if !is_property_name(&name) {
        let fault = node.error(format!("`{}` cannot be a property's name", words::excerpt(&name)));
        review.refuse(fault.help("copy the name from a MemberCluster's `status.properties`"));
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
fn check_consistency(rules: &[Located<PropertyRule>], review: &mut Review) {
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
            let fault = InputError::at(one.span.max(other.span), message);
            review
                .refuse(fault.help("all expressions of a term must hold: give each its own term"));
        }
    }
}

fn read_preference(node: &Node, review: &mut Review) -> Result<Option<Preference>> {
    review.known_keys(node, &["weight", "preference"])?;
    let weight = review.required(node, "weight")?;
    let weight = weight.map(|weight| Located::read(weight, Node::int::<i32>)).transpose()?;
    if let Some(weight) = weight.filter(|weight| !(-100..=100).contains(&weight.value)) {
        let fault = InputError::at(weight.span, format!("`weight` cannot be {}", *weight));
        review.refuse(fault.help("write a weight from -100 to 100"));
    }
    let Some(term) = review.required(node, "preference")? else { return Ok(None) };
    review.known_keys(term, &TERM_KEYS)?;
    if let Some(selector) = term.get("propertySelector") {
        let fault = selector.error("a preferred term cannot have a `propertySelector`");
        review.refuse(fault.help(format!("use a `propertySorter`, or move it under `{REQUIRED}`")));
    }
    let labels = review.label_selector(term)?;
    let sorter = term.optional("propertySorter", |sorter| read_sorter(sorter, review))?.flatten();
    Ok(weight.map(|weight| Preference { weight, labels, sorter }))
}

fn read_sorter(node: &Node, review: &mut Review) -> Result<Option<Sorter>> {
    review.known_keys(node, &["name", "sortOrder"])?;
    let property = read_property_name(node, review)?;
    let order = review.required(node, "sortOrder")?;
    let descending = review.word(order, &[("Ascending", false), ("Descending", true)])?;
    Ok(property.zip(descending).map(|(property, descending)| Sorter { property, descending }))
}
