//! Applies edits to the text of one YAML or JSON object, and checks that nothing else changed.

use itertools::Itertools;
use serde_json::Value as Data;

use super::change::{Edit, Operation};
use super::layout::{self, Layout};
use super::meaning;
use super::path::{KeyPath, Step};
use super::refusal::Refusal;
use super::replacement::{Replacement, line_break};
use super::writer::Writer;
use crate::source::{ObjectText, SourceFile};

/// A document, or an item of a `List`, with the edits so far.
pub(super) struct Draft<'a> {
    file: &'a SourceFile,
    pub original: ObjectText<'a>,
    pub text: String,
    /// What the text must mean.
    data: Data,
    /// Each one is of the text that those before it left.
    done: Vec<Replacement>,
}

impl<'a> Draft<'a> {
    pub fn new(file: &'a SourceFile, original: ObjectText<'a>) -> Result<Self, Refusal> {
        let text = original.text().to_owned();
        let mut draft = Self { file, original, text, data: Data::Null, done: Vec::new() };
        draft.data = draft.parsed().ok_or(Refusal::Unsupported)?;
        Ok(draft)
    }

    pub fn apply(&mut self, edit: &Edit) -> Result<(), Refusal> {
        let (path, operation) = self.resolve(edit)?;
        let known =
            (1..=path.len()).take_while(|&n| meaning::get(&self.data, &path[..n]).is_some());
        let known = &path[..known.count()];
        let before = self.data.clone();
        meaning::apply(&mut self.data, &path, &operation)?;
        if self.data == before {
            return Ok(());
        }
        let writer = self.writer()?;
        let is_dropped = matches!(operation, Operation::Set(_) | Operation::Remove);
        if !known.is_empty() && !writer.is_written(known)
            || is_dropped && writer.holds_shared(&path)
        {
            return Err(Refusal::Shared);
        }
        match &operation {
            Operation::Set(value) => self.write(|it| it.set(&path, it.content(value)))?,
            Operation::Remove => self.write(|it| it.remove(&path))?,
            Operation::Append(item) => self.write(|it| it.append(&path, item))?,
            Operation::MoveTo(to) => match to.steps().split_last() {
                Some((Step::Key(key), parents)) if path[..path.len() - 1] == *parents => {
                    self.write(|it| it.rename(&path, key))?;
                }
                _ => {
                    self.write(|it| it.set(to.steps(), it.written(&path)?))?;
                    self.write(|it| it.remove(&path))?;
                }
            },
            Operation::AddObject(_) | Operation::AddSection { .. } => {}
        }
        (self.parsed().as_ref() == Some(&self.data)).then_some(()).ok_or(Refusal::Unsupported)
    }

    /// The object at `offset` as JSON, after edits that cannot be written into its text.
    pub fn as_json(&mut self, edits: &[&Edit], offset: usize) -> Result<String, Refusal> {
        for edit in edits {
            let (path, operation) = self.resolve(edit)?;
            meaning::apply(&mut self.data, &path, &operation)?;
        }
        let object = meaning::get(&self.data, &self.object_path(offset)?);
        Ok(object.ok_or(Refusal::NotFound)?.to_string())
    }

    /// Where an offset of the changed text is in the file.
    pub fn offset_in_file(&self, offset: usize) -> usize {
        let before = self.done.iter().rev().fold(offset, |at, done| done.offset_before(at));
        self.original.range.start + before
    }

    /// The edit's path from the root of the text, with list items by their places.
    fn resolve(&self, edit: &Edit) -> Result<(Vec<Step>, Operation), Refusal> {
        let object = self.object_path(edit.target.span.range().start)?;
        let resolve =
            |path: &KeyPath| meaning::resolve(&self.data, &[&object, path.steps()].concat());
        let operation = match &edit.operation {
            _ if edit.path.steps().is_empty() => return Err(Refusal::Unsupported),
            Operation::MoveTo(to) => Operation::MoveTo(KeyPath(resolve(to)?)),
            operation => operation.clone(),
        };
        Ok((resolve(&edit.path)?, operation))
    }

    /// The way through lists of objects to the one that is written at `offset`.
    fn object_path(&self, offset: usize) -> Result<Vec<Step>, Refusal> {
        let root = layout::scan(self.original.text()).ok_or(Refusal::Unsupported)?;
        let offset = offset.saturating_sub(self.original.range.start);
        let (mut path, mut node): (Vec<Step>, &Layout) = (Vec::new(), &root);
        while let Some((place, member)) =
            node.members.iter().find_position(|it| (it.start..=it.end()).contains(&offset))
        {
            let kind = meaning::get(&self.data, &path).and_then(|data| data["kind"].as_str());
            path.push(match member.key {
                None => Step::Index(place),
                _ if member.has_key("items") && kind.is_some_and(|it| it.ends_with("List")) => {
                    Step::Key("items".to_owned())
                }
                _ => break,
            });
            node = &member.value;
        }
        Ok(path)
    }

    fn writer(&self) -> Result<Writer<'_>, Refusal> {
        let document = &self.file.text()[self.original.document()];
        Ok(Writer {
            text: &self.text,
            root: layout::scan(&self.text).ok_or(Refusal::Unsupported)?,
            document,
            is_json: self.original.is_json(),
            line_break: line_break(if self.text.contains('\n') { &self.text } else { document }),
        })
    }

    fn write(
        &mut self,
        change: impl FnOnce(&Writer) -> Result<Vec<Replacement>, Refusal>,
    ) -> Result<(), Refusal> {
        for replacement in change(&self.writer()?)?.into_iter().rev() {
            replacement.apply(&mut self.text);
            self.done.push(replacement);
        }
        Ok(())
    }

    fn parsed(&self) -> Option<Data> {
        let changed = self.file.with_text(self.text.clone());
        self.original.parse(&changed).ok()?.iter().map(meaning::node_data).exactly_one().ok()
    }
}
