//! What the formats have in common.

use itertools::Itertools;

use crate::kube::model::Pool;
use crate::meta::{Labels, Located, Text, syntax};
use crate::source::{InputError, Node, Result, Value};
use crate::words;

pub fn name(node: &Node) -> Result<Located<Text>> {
    match node.str()? {
        "" => Err(node.error("the name of a pool must not be empty")),
        name => Ok(Located::new(name.into(), node.span())),
    }
}

/// Gives the pool's nodes a label, if the format has text for it.
pub fn label_from(pool: &mut Pool, key: &str, value: Option<&Node>) {
    if let Some(value) = value.and_then(Node::as_str).filter(|value| !value.is_empty()) {
        pool.labels = pool.labels.with(key, value);
    }
}

/// `keys` are what the format calls the count and the maximum.
pub fn check_range(pool: &Pool, keys: (&str, &str)) -> Result<()> {
    match pool.count.zip(pool.max) {
        Some((count, max)) if max.value < count.value => {
            let (count_key, max_key) = keys;
            let message = format!("`{max_key}` is {}, below the `{count_key}` of {}", *max, *count);
            Err(InputError::at(max.span, message))
        }
        _ => Ok(()),
    }
}

/// `None` if the list is missing or empty.
pub fn zones(parent: &Node, key: &str) -> Result<Option<Located<Vec<Text>>>> {
    let Some(list) = parent.field(key)? else { return Ok(None) };
    let zone = |item: &Node| match label_value(item)? {
        // YAML reads `y` and `no` as booleans.
        _ if item.bool().is_ok() => item.str().map(Text::from),
        zone if zone.is_empty() => Err(item.expected("the name of a zone")),
        zone => Ok(zone),
    };
    let zones: Vec<Text> = list.items()?.iter().map(zone).try_collect()?;
    if let Some(zone) = zones.iter().duplicates().next() {
        return Err(list.error(format!("the zone `{zone}` is listed twice")));
    }
    Ok((!zones.is_empty()).then(|| Located::new(zones, list.span())))
}

pub fn labels(parent: &Node, key: &str) -> Result<Labels> {
    let label = |entry: &Node| match syntax::is_label_key(entry.key()) {
        true => Ok((entry.key().into(), label_value(entry)?)),
        false => {
            Err(entry.error(format!("no label can be named `{}`", words::excerpt(entry.key()))))
        }
    };
    parent.entries_of(key)?.iter().map(label).collect()
}

fn label_value(node: &Node) -> Result<Text> {
    let text = match node.value() {
        Value::Null => "".into(),
        Value::Bool(value) => value.to_string().into(),
        _ => node.text_or_number()?,
    };
    match syntax::is_label_value(&text) {
        true => Ok(text.into()),
        false => Err(node.expected("a label value: up to 63 letters, digits, `-`, `_` and `.`")),
    }
}
