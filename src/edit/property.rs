//! What must hold of every edit to every text. A seeded test and a fuzz target both call it.

use itertools::Itertools;
use serde_json::Value as Data;

use super::change::{Edit, Format, LineChange, Operation, Target};
use super::path::{KeyPath, Step};
use super::replacement::replaced;
use super::unused_values::unused_values;
use super::value::Value;
use super::{meaning, replacements};
use crate::source::{SourceFile, Span, for_each_document};

/// Gives a number below its argument.
pub type Choose<'a> = &'a mut dyn FnMut(usize) -> usize;

/// Makes one edit to one object. Unless that is refused, the text must parse and differ in that key
/// alone. Returns whether it was applied.
pub fn check_document_edit(file: &SourceFile, choose: Choose) -> bool {
    let Some(mut objects) = objects(file).filter(|all| !all.is_empty()) else { return false };
    let chosen = choose(objects.len());
    let (Some(span), data) = &mut objects[chosen] else { return false };
    let path = some_path(data, choose);
    let (path, operation) = match choose(6) {
        0 => (path, Operation::Remove),
        1 => (path, Operation::Append(some_value(choose, 2))),
        2 => (path.keys("new.inner"), Operation::Set(some_value(choose, 2))),
        3 => (path, Operation::MoveTo(some_path(data, choose).key("moved"))),
        _ => (path, Operation::Set(some_value(choose, 2))),
    };
    let edit = Edit { target: Target::object("object", *span), path, operation };
    let Some(after) = edited(file, &edit) else { return false };
    let case = format!("{edit:?} turns\n{}\ninto\n{}", file.text(), after.text());
    meaning::apply(data, edit.path.steps(), &edit.operation).expect(&case);
    let data = |objects: Vec<(_, Data)>| objects.into_iter().map(|it| it.1).collect_vec();
    assert_eq!(self::objects(&after).map(data), Some(data(objects)), "{case}");
    true
}

/// Makes one edit to a Proxmox file. No line with another key may be lost or changed.
pub fn check_section_edit(file: &SourceFile, choose: Choose) -> bool {
    let lines = file.text().lines().map(str::trim).filter(|it| !it.is_empty()).collect_vec();
    let Some(&line) = lines.get(choose(lines.len().max(1))) else { return false };
    let key = line.split_whitespace().next().unwrap_or_default();
    let (target, path) = (Target::section("rule", file.span_of(line)), KeyPath::default().key(key));
    let edit = match choose(9) {
        0 => target.remove(path),
        1 => target.set(path, some_value(choose, 1)),
        2 => target.append(path, some_value(choose, 0)),
        3 => target.move_key(path, "moved"),
        4 => target.change_line(LineChange::Indent),
        5 => target.change_line(LineChange::Unindent),
        6 => target.change_line(LineChange::AddEmptyLineBefore),
        7 => target.change_line(LineChange::RemoveEmptyLinesBefore),
        _ => target.change_line(LineChange::Remove),
    };
    let Some(after) = edited(file, &edit) else { return false };
    let others = |file: &SourceFile| {
        let lines = file.text().lines().map(|line| line.trim().to_owned());
        let is_other = |first: &str| first != "moved" && !first.starts_with(key);
        lines.filter(|it| it.split_whitespace().next().is_some_and(is_other)).collect_vec()
    };
    assert_eq!(others(&after), others(file), "{edit:?} of\n{}", file.text());
    true
}

fn edited(file: &SourceFile, edit: &Edit) -> Option<SourceFile> {
    let after = file.with_text(replaced(file.text(), &replacements(file, [edit]).ok()?));
    for format in [edit.target.format, Format::Template] {
        for (side, unused) in [file, &after].iter().zip(unused_values([file, &after], format)) {
            assert!(unused.into_iter().all(|range| side.text().get(range).is_some()));
        }
    }
    Some(after)
}

/// Each with the place of its `metadata.name`, where checks aim their edits, if that is its own.
fn objects(file: &SourceFile) -> Option<Vec<(Option<Span>, Data)>> {
    let mut all = Vec::new();
    let parsed = for_each_document(file, |it| {
        let name = it.root.at(&["metadata", "name"]).map(|name| name.span());
        let name = name.filter(|name| it.extent.range().contains(&name.range().start));
        all.push((name, meaning::node_data(&it.root)));
        Ok(())
    });
    parsed.ok().map(|()| all)
}

/// It starts at `spec`, since a new `kind` or `items` would change what the objects are.
fn some_path(root: &Data, choose: Choose) -> KeyPath {
    let (mut steps, mut data) = (vec![Step::Key("spec".into())], &root["spec"]);
    while choose(5) > 0 {
        let members = match data {
            Data::Object(all) => all.iter().map(|(key, it)| (Step::Key(key.clone()), it)).collect(),
            Data::Array(all) => {
                all.iter().enumerate().map(|(at, it)| (Step::Index(at), it)).collect()
            }
            _ => Vec::new(),
        };
        let Some((step, inner)) = members.get(choose(members.len().max(1))) else { break };
        steps.push(step.clone());
        data = inner;
    }
    KeyPath(steps)
}

pub fn some_value(choose: Choose, depth: usize) -> Value {
    let texts = ["a", "on", "x: y", "# no", "é \"q\"", "", "1", "it's", "a\nb"];
    let size = choose(4);
    match choose(if depth == 0 { 3 } else { 7 }) {
        0 => (choose(99) as i64 - 9).into(),
        1 => (choose(2) == 0).into(),
        2 => texts[choose(texts.len())].into(),
        3 | 4 => Value::list((0..size).map(|_| some_value(choose, depth - 1))),
        _ => Value::map((0..size).map(|n| (format!("k{n}"), some_value(choose, depth - 1)))),
    }
}
