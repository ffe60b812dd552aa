//! Finds where an edit is to be written: in the text that was read, or in what that was rendered from.

use itertools::Itertools;

use super::apply::object_text;
use super::change::{Edit, Format, Operation, Target};
use super::path::{KeyPath, Step};
use super::refusal::Refusal;
use super::{list_item, meaning, template};
use crate::source::{FileId, Node, SourceFile, Sources, Span, Value};

/// The same edits, aimed at the text that their author maintains.
pub fn in_source(sources: &Sources, edits: &[Edit]) -> Result<Vec<Edit>, Refusal> {
    let mut found = Vec::new();
    for (target, edits) in &edits.iter().chunk_by(|edit| &edit.target) {
        let file = sources.file(target.span.file);
        let edits = edits.collect_vec();
        let is_object = target.format == Format::Document
            && (file.is_rendered() || list_item::narrowed(file, edits[0]).is_none());
        let root = is_object.then(|| object(file, target.span)).flatten();
        let metadata = |keys: &[&str]| root.as_ref()?.get("metadata")?.at(keys);
        if let Some(root) = root.as_ref().filter(|_| file.is_rendered()) {
            for edit in edits {
                found.extend(before_rendering(sources, root, edit)?);
            }
        } else if !file.is_quotable() || metadata(&["uid"]).is_some() {
            return Err(Refusal::Dump);
        } else if sources.origin(target.span).is_some()
            || metadata(&["annotations", "config.kubernetes.io/origin"]).is_some()
        {
            return Err(Refusal::RenderedOutput);
        } else {
            found.extend(edits.into_iter().cloned());
        }
    }
    Ok(found)
}

/// The paths to what is written at `span` in the target, outermost first: a mapping in a list has
/// the span of its first key.
pub fn paths_to(sources: &Sources, target: &Target, span: Span) -> Vec<KeyPath> {
    let root = object(sources.file(target.span.file), target.span);
    let root = root.filter(|_| span.file == target.span.file);
    root.map(|root| paths_in(&root, span)).unwrap_or_default()
}

/// The manifest or template of a rendered object.
pub fn rendered_from(sources: &Sources, target: &Target) -> Option<FileId> {
    let root = object(sources.file(target.span.file), target.span)?;
    Some(sources.set_by(root.get("kind")?.span()).span.file)
}

pub(super) fn object(file: &SourceFile, at: Span) -> Option<Node<'_>> {
    let offset = at.range().start;
    object_text(file, offset).ok()?.object_at(offset)
}

fn members<'n, 'a>(node: &'n Node<'a>) -> Vec<(Step, &'n Node<'a>)> {
    match node.value() {
        Value::List(items) => {
            items.iter().enumerate().map(|(at, it)| (Step::Index(at), it)).collect()
        }
        Value::Map(entries) => entries.iter().map(|it| (Step::Key(it.key().into()), it)).collect(),
        _ => Vec::new(),
    }
}

fn paths_in(node: &Node, span: Span) -> Vec<KeyPath> {
    let paths = members(node).into_iter().flat_map(|(step, member)| {
        let own = (member.span().range().start == span.range().start).then(KeyPath::default);
        let rests = own.into_iter().chain(paths_in(member, span));
        rests.map(move |rest| KeyPath(vec![step.clone()]).join(rest))
    });
    paths.collect()
}

/// `None` if there is nothing to do.
fn before_rendering(sources: &Sources, root: &Node, edit: &Edit) -> Result<Option<Edit>, Refusal> {
    let data = meaning::node_data(root);
    let path = meaning::resolve(&data, edit.path.steps())?;
    if edit.operation == Operation::Remove && meaning::get(&data, &path).is_none() {
        return Ok(None);
    }
    let (target, path) = written_at(sources, root, &path).ok_or(Refusal::NoSourceLine)?;
    let operation = match &edit.operation {
        Operation::MoveTo(to) => {
            let to = written_at(sources, root, &meaning::resolve(&data, to.steps())?);
            let to = to.filter(|(other, _)| other.id == target.id);
            Operation::MoveTo(to.ok_or(Refusal::NoSourceLine)?.1)
        }
        operation => operation.clone(),
    };
    Ok(Some(Edit { target, path, operation }))
}

/// The manifest, patch or values that set the last thing which `rendered` has on the way to
/// `path`, and what that path is there.
fn written_at(sources: &Sources, rendered: &Node, path: &[Step]) -> Option<(Target, KeyPath)> {
    let way = path.iter().scan(rendered, |node, step| {
        *node = members(node).into_iter().find(|(own, _)| own == step)?.1;
        Some(*node)
    });
    let (found, node) = way.enumerate().last()?;
    let place = sources.set_by(node.span());
    let (span, file) = (place.span, sources.file(place.span.file));
    sources.known_position(span)?;
    let is_template =
        file.real_path().iter().any(|folder| folder == "templates") && file.text().contains("{{");
    let as_yaml = is_template.then(|| template::as_yaml(file));
    let root = object(as_yaml.as_ref().unwrap_or(file), span)?;
    let mut steps = paths_in(&root, span).pop()?.0;
    if let (Step::Index(_), Ok([first, ..])) = (&path[found], node.entries()) {
        // That was the line of the item's first key.
        let is_alike =
            matches!(&steps[..], [.., Step::Index(_), Step::Key(key)] if key == first.key());
        steps.pop().filter(|_| is_alike)?;
    }
    if matches!(root.value(), Value::List(_)) {
        // Each operation of a JSON patch is an object of its own.
        steps.remove(0);
    }
    let format = if is_template { Format::Template } else { Format::Document };
    let target = Target { id: sources.file_line_and_column(root.span()), span, format };
    Some((target, steps.into_iter().chain(path[found + 1..].iter().cloned()).collect()))
}
