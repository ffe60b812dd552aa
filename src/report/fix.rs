//! Shows a fix: YAML to merge into its object, or the lines of a Proxmox section.
//!
//! `null` removes a key. What a merge cannot say, such as a move, is said in a comment.

use itertools::Itertools;

use crate::edit::{
    Edit, Fix, Format, Indent, LineChange, Operation, Safety, Step, Value, list_item, under_key,
};
use crate::finding::Finding;
use crate::words::yaml_string;

const INDENT: Indent = Indent::USUAL;

pub(super) struct ShownFix {
    /// The first object or rule that the fix changes, or `None` if it only adds new ones.
    pub target: Option<String>,
    pub text: String,
    pub is_safe: bool,
}

pub(super) fn shown(finding: &Finding) -> Option<ShownFix> {
    let fix = finding.fix.as_ref()?;
    let is_safe = fix.safety == Safety::Safe;
    Some(ShownFix { target: target(fix).map(str::to_owned), text: text(fix), is_safe })
}

pub(super) fn target(fix: &Fix) -> Option<&str> {
    fix.edits.iter().find(|edit| !edit.is_addition()).map(|edit| edit.target.id.as_str())
}

pub(super) fn text(fix: &Fix) -> String {
    let (additions, changes): (Vec<_>, Vec<_>) = fix.edits.iter().partition(|e| e.is_addition());
    let targets = changes.iter().map(|edit| &edit.target).unique_by(|target| &target.id);
    let changed = targets.enumerate().map(|(place, target)| {
        let edits = changes.iter().copied().filter(|edit| edit.target.id == target.id);
        let lines = match target.format {
            Format::Document | Format::Template => merge_patch(&edits.collect_vec()),
            Format::Section => edits.flat_map(section_lines).collect(),
        };
        (place > 0).then(|| format!("# in {}", target.id)).into_iter().chain(lines).join("\n")
    });
    let added = additions.iter().map(|edit| match &edit.operation {
        Operation::AddObject(object) => object.yaml_lines(INDENT).join("\n"),
        _ => section_lines(edit).join("\n"),
    });
    let in_sections = fix.edits.iter().all(|edit| edit.target.format == Format::Section);
    let edits = changed.chain(added).join(if in_sections { "\n\n" } else { "\n---\n" });
    match &fix.command {
        None => edits,
        Some(command) if edits.is_empty() => command.clone(),
        Some(command) => format!("{edits}\n# or run: {command}"),
    }
}

fn section_lines(edit: &Edit) -> Vec<String> {
    let key = &edit.path;
    vec![match &edit.operation {
        Operation::Set(value) => format!("{key} {}", value.property_text()),
        Operation::Append(value) => format!("# add {} to `{key}`", value.property_text()),
        Operation::Remove if key.steps().is_empty() => format!("# remove {}", edit.target.id),
        Operation::Remove => format!("# remove `{key}`"),
        Operation::MoveTo(new) => format!("# rename `{key}` to `{new}`"),
        Operation::Line(LineChange::Indent) => "# indent the line".to_owned(),
        Operation::Line(LineChange::Unindent) => "# start the line in column 1".to_owned(),
        Operation::Line(LineChange::AddEmptyLineBefore) => {
            "# put one empty line before it".to_owned()
        }
        Operation::Line(LineChange::RemoveEmptyLinesBefore) => "# remove the empty line".to_owned(),
        Operation::Line(LineChange::Remove) => "# remove the line".to_owned(),
        Operation::Line(LineChange::Replace(new)) => format!("# write `{new}`"),
        Operation::AddObject(_) => return Vec::new(),
        Operation::AddSection { kind, name, properties } => {
            let lines =
                properties.iter().map(|(key, it)| format!("\t{key} {}", it.property_text()));
            return std::iter::once(format!("{kind}: {name}")).chain(lines).collect();
        }
    }]
}

/// An edit, and what is left of its path.
type Rest<'a> = (&'a [Step], &'a Operation);

fn merge_patch(edits: &[&Edit]) -> Vec<String> {
    let (mut lines, mut merged) = (Vec::new(), Vec::new());
    for Edit { path, operation, .. } in edits {
        match (operation, path.steps().last()) {
            (Operation::MoveTo(to), _) => lines.push(format!("# move `{path}` to `{to}`")),
            (Operation::Remove, Some(Step::Index(_) | Step::Item { .. })) => {
                lines.push(format!("# remove `{path}`"));
            }
            _ => merged.push((path.steps(), operation)),
        }
    }
    lines.extend(merged_lines(&merged));
    lines
}

/// Edits whose paths begin alike share those lines.
fn merged_lines(edits: &[Rest]) -> Vec<String> {
    let steps = edits.iter().filter_map(|(path, _)| path.first()).unique();
    let below = steps.flat_map(|step| {
        let inner = edits.iter().filter(|(path, _)| path.first() == Some(step));
        step_lines(step, inner.map(|(path, operation)| (&path[1..], *operation)).collect())
    });
    let here = edits.iter().flat_map(|edit| match edit {
        ([], Operation::Append(item)) => list_item(item.yaml_lines(INDENT)),
        ([], Operation::Set(value)) => value.yaml_lines(INDENT),
        _ => Vec::new(),
    });
    below.chain(here).collect()
}

fn step_lines<'a>(step: &'a Step, inner: Vec<Rest<'a>>) -> Vec<String> {
    match (step, &inner[..]) {
        (Step::Key(key), [.., ([], Operation::Set(value))]) => value.yaml_entry(key, INDENT),
        (Step::Key(key), [.., ([], Operation::Remove)]) => {
            vec![format!("{}: null", yaml_string(key))]
        }
        (Step::Key(key), _) => under_key(key, merged_lines(&inner), INDENT.mapping),
        (Step::Index(index), _) => {
            list_item([vec![format!("# item {}", index + 1)], merged_lines(&inner)].concat())
        }
        (Step::Item { .. }, [.., ([], Operation::Set(item))]) => list_item(item.yaml_lines(INDENT)),
        (Step::Item { field, value }, _) => {
            let field = field.iter().cloned().map(Step::Key).collect_vec();
            let name = Operation::Set(Value::from(value));
            list_item(merged_lines(&[&[(&field[..], &name)], &inner[..]].concat()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{KeyPath, Target};
    use crate::source::Sources;

    #[test]
    fn edits_of_one_object_are_shown_as_one_merge() {
        let (sources, file) = Sources::with_file("f", "");
        let web = Target::object("web", sources.file(file).span(0..0));
        let term = KeyPath::from("spec.terms").item("term.key", "zone");
        let edits = [
            web.set("spec.replicas", 2),
            web.set(term.keys("term.labels"), Value::list(["a", "on"])),
            web.append("spec.terms", Value::map([("weight", 1.into())])),
            web.remove("spec.old"),
            web.move_key("spec.afinity", "spec.affinity"),
        ];
        let expected = "\
# move `spec.afinity` to `spec.affinity`
spec:
  replicas: 2
  terms:
    - term:
        key: zone
        labels: [a, \"on\"]
    - weight: 1
  old: null";
        let fix = Fix::new(Safety::Safe, edits);
        assert_eq!((target(&fix), &text(&fix)[..]), (Some("web"), expected));
    }
}
