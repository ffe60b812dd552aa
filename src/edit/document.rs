//! Applies edits to the text of one YAML or JSON object, and checks that nothing else changed.

use itertools::Itertools;
use serde_json::Value as Data;

use super::change::{Edit, Operation};
use super::changed_ranges::ChangedRanges;
use super::layout::{self, Layout};
use super::meaning;
use super::path::{KeyPath, Step};
use super::refusal::Refusal;
use super::replacement::{Replacement, line_break, replaced};
use super::writer::Writer;
use crate::source::{ObjectText, SourceFile};

/// How far a document is searched for its kind of line break. A `List` may be one line of many megabytes.
const LINE_BREAK_WITHIN: usize = 16 << 10;

/// A document, or an item of a `List`, with the edits so far.
pub(super) struct Draft<'a> {
    file: &'a SourceFile,
    pub original: ObjectText<'a>,
    pub text: String,
    /// What the text must mean.
    data: Data,
    /// Each one is of the text that those before it left.
    done: Vec<Replacement>,
    changed: ChangedRanges,
}

impl<'a> Draft<'a> {
    pub fn new(file: &'a SourceFile, original: ObjectText<'a>) -> Result<Self, Refusal> {
        let text = original.text().to_owned();
        let (data, done, changed) = Default::default();
        let mut draft = Self { file, original, text, data, done, changed };
        draft.data = draft.parsed().ok_or(Refusal::Unsupported)?;
        Ok(draft)
    }

    pub fn apply_all(&mut self, edits: &[&Edit]) -> Result<(), Refusal> {
        let nexts = edits.iter().skip(1).map(Some).chain([None]);
        edits.iter().zip(nexts).try_for_each(|(&edit, next)| {
            match next.filter(|next| self.takes_place_of(next, edit)) {
                // So the new key keeps the old one's line and comment.
                Some(next) => self.apply(&edit.target.move_key(&edit.path, &next.path)),
                None => self.apply(edit),
            }
        })
    }

    /// Whether `new` adds a scalar key beside the one that `old` removes.
    fn takes_place_of(&self, new: &Edit, old: &Edit) -> bool {
        let parent = |edit: &Edit| match edit.path.steps() {
            [parent @ .., Step::Key(_)] => Some(parent.to_vec()),
            _ => None,
        };
        let exists = |edit| {
            self.resolve(edit).is_ok_and(|(path, _)| meaning::get(&self.data, &path).is_some())
        };
        old.operation == Operation::Remove
            && matches!(&new.operation, Operation::Set(value) if value.fits_one_line())
            && new.target.id == old.target.id
            && parent(new).is_some_and(|it| parent(old) == Some(it))
            && exists(old)
            && !exists(new)
    }

    /// What the edits so far do to the file.
    pub fn replacements(&self) -> Vec<Replacement> {
        self.changed.replacements(self.original.range.start, &self.text)
    }

    fn apply(&mut self, edit: &Edit) -> Result<(), Refusal> {
        let (path, operation) = self.resolve(edit)?;
        let known = &path[..meaning::steps_found(&self.data, &path)];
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
        // Only a value that is dropped may take comments along.
        let comments = |text: &str| text.matches('#').count();
        let dropped = if is_dropped { comments(writer.lines_of(&path)) } else { 0 };
        let comments_kept = comments(&self.text) - dropped;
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
            Operation::AddObject(_) | Operation::AddSection { .. } | Operation::Line(_) => {}
        }
        let is_exact = self.parsed().as_ref() == Some(&self.data);
        (is_exact && comments(&self.text) >= comments_kept)
            .then_some(())
            .ok_or(Refusal::Unsupported)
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
        let is_list = |data: &Data| {
            data["kind"].as_str().is_some_and(|it| it.ends_with("List")) && data["items"].is_array()
        };
        // The layout may misread rare syntax, and then it disagrees with the data.
        let mut agrees = offset <= root.range.end;
        while let Some(data) = meaning::get(&self.data, &path).filter(|_| agrees) {
            let length = data.as_array().map(Vec::len);
            if length.is_none() && !is_list(data) {
                return Ok(path);
            }
            let mut members = node.members.iter();
            let found = members.find_position(|it| (it.start..=it.end()).contains(&offset));
            let Some((place, member)) = found else { break };
            agrees = length.map_or(member.has_key("items"), |it| it == node.members.len());
            path.push(length.map_or(Step::Key("items".to_owned()), |_| Step::Index(place)));
            node = &member.value;
        }
        Err(Refusal::Unsupported)
    }

    fn writer(&self) -> Result<Writer<'_>, Refusal> {
        let document = &self.file.text()[self.original.document()];
        let opening = &document[..document.floor_char_boundary(LINE_BREAK_WITHIN)];
        Ok(Writer {
            text: &self.text,
            root: layout::scan(&self.text).ok_or(Refusal::Unsupported)?,
            document,
            is_json: self.original.is_json(),
            line_break: line_break(if self.text.contains('\n') { &self.text } else { opening }),
        })
    }

    fn write(
        &mut self,
        change: impl FnOnce(&Writer) -> Result<Vec<Replacement>, Refusal>,
    ) -> Result<(), Refusal> {
        let replacements = change(&self.writer()?)?;
        self.text = replaced(&self.text, &replacements);
        self.changed = self.changed.then(&replacements);
        self.done.extend(replacements.into_iter().rev());
        Ok(())
    }

    fn parsed(&self) -> Option<Data> {
        let changed = self.file.with_text(self.text.clone());
        self.original.parse(&changed).ok()?.iter().map(meaning::node_data).exactly_one().ok()
    }
}
