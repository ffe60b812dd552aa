//! What an edit does to a document's data, whatever its text. Each changed text is held to this.

use itertools::Itertools;
use serde_json::Value as Data;

use super::change::Operation;
use super::path::Step;
use super::refusal::Refusal;
use super::value::Value;
use crate::source::{self, Node};

pub(super) fn node_data(node: &Node) -> Data {
    match node.value() {
        source::Value::Null => Data::Null,
        source::Value::Bool(value) => (*value).into(),
        source::Value::Int(value) => (*value).into(),
        source::Value::Float(value) => (*value).into(),
        source::Value::Text(text) => text.as_ref().into(),
        source::Value::List(items) => items.iter().map(node_data).collect(),
        source::Value::Map(entries) => entries.iter().map(|it| (it.key(), node_data(it))).collect(),
    }
}

fn value_data(value: &Value) -> Data {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(value) => (*value).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(value_data).collect(),
        Value::Map(entries) => entries.iter().map(|(key, it)| (key, value_data(it))).collect(),
    }
}

fn child<'d>(data: &'d Data, step: &Step) -> Option<&'d Data> {
    match step {
        Step::Key(key) => data.get(key),
        Step::Index(index) => data.get(index),
        Step::Item { .. } => None,
    }
}

pub(super) fn get<'d>(root: &'d Data, path: &[Step]) -> Option<&'d Data> {
    path.iter().try_fold(root, child)
}

/// How many steps of `path` lead to something.
pub(super) fn steps_found(root: &Data, path: &[Step]) -> usize {
    path.iter().scan(root, |data, step| child(data, step).map(|inner| *data = inner)).count()
}

/// `path` with each list item named by its place.
pub(super) fn resolve(root: &Data, path: &[Step]) -> Result<Vec<Step>, Refusal> {
    let mut resolved = Vec::new();
    for step in path {
        let Step::Item { field, value } = step else {
            resolved.push(step.clone());
            continue;
        };
        let items = get(root, &resolved).and_then(Data::as_array).ok_or(Refusal::NotFound)?;
        let matches = |item: &Data| field.iter().fold(item, |data, key| &data[key]) == value;
        let found =
            items.iter().positions(matches).at_most_one().map_err(|_| Refusal::Ambiguous)?;
        resolved.push(Step::Index(found.ok_or(Refusal::NotFound)?));
    }
    Ok(resolved)
}

/// The paths must be resolved.
pub(super) fn apply(root: &mut Data, path: &[Step], operation: &Operation) -> Result<(), Refusal> {
    match operation {
        Operation::Set(value) => *make(root, path)? = value_data(value),
        Operation::Remove => drop(take(root, path)),
        Operation::Append(item) => match make(root, path)? {
            Data::Array(items) => items.push(value_data(item)),
            empty @ Data::Null => *empty = vec![value_data(item)].into(),
            _ => return Err(Refusal::NotFound),
        },
        Operation::MoveTo(to) if get(root, to.steps()).is_some() => return Err(Refusal::KeyExists),
        Operation::MoveTo(to) => {
            let value = take(root, path).ok_or(Refusal::NotFound)?;
            *make(root, to.steps())? = value;
        }
        Operation::AddObject(_) | Operation::AddSection { .. } | Operation::Line(_) => {
            return Err(Refusal::Unsupported);
        }
    }
    Ok(())
}

/// The value at `path`, with the keys that were missing on the way.
fn make<'d>(root: &'d mut Data, path: &[Step]) -> Result<&'d mut Data, Refusal> {
    path.iter().try_fold(root, |data, step| match step {
        Step::Key(key) if data.is_object() || data.is_null() => Ok(&mut data[key]),
        Step::Index(index) => data.get_mut(index).ok_or(Refusal::NotFound),
        _ => Err(Refusal::NotFound),
    })
}

fn take(root: &mut Data, path: &[Step]) -> Option<Data> {
    get(root, path)?;
    let (last, parents) = path.split_last()?;
    match (make(root, parents).ok()?, last) {
        (Data::Object(entries), Step::Key(key)) => entries.remove(key),
        (Data::Array(items), Step::Index(index)) => Some(items.remove(*index)),
        _ => None,
    }
}
