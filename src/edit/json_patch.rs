//! Edits as the JSON patch (RFC 6902) that Kustomize, Flux and Argo CD take.

use itertools::Itertools;
use serde_json::Value as Data;

use super::change::{Edit, Operation, Target};
use super::path::{KeyPath, Step};
use super::value::Value;
use super::{locate, meaning};
use crate::source::Sources;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonPatch {
    pub kind: String,
    pub name: String,
    pub operations: Vec<Value>,
}

/// One for each rendered object. `None` if an edit adds an object.
pub fn json_patches(sources: &Sources, edits: &[Edit]) -> Option<Vec<JsonPatch>> {
    let patch = |target: &Target| {
        let root = locate::object(sources.file(target.span.file), target.span)?;
        let (mut data, mut operations) = (meaning::node_data(&root), Vec::new());
        for edit in edits.iter().filter(|edit| edit.target == *target) {
            operations.extend(apply(&mut data, edit)?);
        }
        // A kustomization patches its objects before it gives their names a prefix.
        let name = root.at(&["metadata", "name"])?;
        let (written, name) = (sources.set_by(name.span()).span, name.as_str()?);
        let written = sources.file(written.file).text().get(written.range());
        let written = written.and_then(|line| line.rsplit([' ', '"', '\'']).next());
        let name = written.filter(|it| !it.is_empty() && name.contains(it)).unwrap_or(name);
        Some(JsonPatch { kind: root.get("kind")?.as_str()?.into(), name: name.into(), operations })
    };
    edits.iter().map(|edit| &edit.target).unique().map(patch).collect()
}

/// Makes the edit in `data`, and returns the operations that do the same.
fn apply(data: &mut Data, edit: &Edit) -> Option<Vec<Value>> {
    let path = meaning::resolve(data, edit.path.steps()).ok()?;
    let (old, mut operation) = (meaning::get(data, &path), edit.operation.clone());
    let operations = match &mut operation {
        Operation::Set(value) => vec![set(data, &path, value.clone())?],
        Operation::Append(item) if old.is_some_and(Data::is_array) => {
            let end = [&path[..], &[Step::Key("-".into())]].concat();
            vec![step("add", &end, Some(("value", item.clone())))]
        }
        Operation::Append(item) => vec![set(data, &path, Value::List(vec![item.clone()]))?],
        Operation::Remove => Vec::from_iter(old.map(|_| step("remove", &path, None))),
        Operation::MoveTo(to) => {
            *to = KeyPath(meaning::resolve(data, to.steps()).ok()?);
            let (_, parent) = to.steps().split_last()?;
            let is_missing = meaning::get(data, parent).is_none_or(Data::is_null);
            let parent = is_missing.then(|| set(data, parent, Value::Map(Vec::new()))).flatten();
            let moved = step("move", to.steps(), Some(("from", pointer(&path))));
            parent.into_iter().chain([moved]).collect()
        }
        Operation::AddObject(_) | Operation::AddSection { .. } | Operation::Line(_) => return None,
    };
    meaning::apply(data, &path, &operation).ok()?;
    Some(operations)
}

/// `add` makes no parents, so the value brings those that are missing.
fn set(data: &Data, path: &[Step], value: Value) -> Option<Value> {
    let found = meaning::steps_found(data, path);
    let is_new = found < path.len() && !meaning::get(data, &path[..found])?.is_null();
    let (known, missing) = path.split_at(found + usize::from(is_new));
    let value = missing.iter().rev().try_fold(value, |value, step| match step {
        Step::Key(key) => Some(Value::map([(key, value)])),
        _ => None,
    })?;
    Some(step(if is_new { "add" } else { "replace" }, known, Some(("value", value))))
}

fn step(name: &str, path: &[Step], more: Option<(&str, Value)>) -> Value {
    Value::map([("op", name.into()), ("path", pointer(path))].into_iter().chain(more))
}

fn pointer(path: &[Step]) -> Value {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) => key.replace('~', "~0").replace('/', "~1"),
        Step::Index(index) => index.to_string(),
        Step::Item { value, .. } => value.clone(),
    });
    format!("/{}", steps.format("/")).into()
}
