//! The text of the files that were read, kept so that output can point into them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::cache::ParseCache;
use super::cut::{Cut, Syntax, cut};
use super::span::range_in;
use super::{FileId, SavedAs, Span, Text};

/// Positions are counted from the nearest of these checkpoints, so that a huge line is no slower.
const CHECKPOINT_BYTES: usize = 1024;

/// Line and column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    const START: Position = Position { line: 1, column: 1 };

    fn after(self, bytes: &[u8]) -> Position {
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&b| b & 0xC0 != 0x80).count();
        match memchr::memrchr(b'\n', bytes) {
            Some(last) => Position {
                line: self.line + memchr::memchr_iter(b'\n', bytes).count(),
                column: 1 + characters(&bytes[last + 1..]),
            },
            None => Position { line: self.line, column: self.column + characters(bytes) },
        }
    }
}

/// The place in the repository behind one line of rendered text.
#[derive(Clone, Copy, Debug)]
pub struct SetBy {
    pub span: Span,
    /// It is in a patch or among Helm values, rather than in the manifest or template.
    pub is_override: bool,
}

#[derive(Clone)]
pub struct SourceFile {
    id: FileId,
    name: String,
    real_path: PathBuf,
    text: String,
    saved_as: SavedAs,
    checkpoints: OnceLock<Vec<Position>>,
    cuts: OnceLock<(Syntax, Vec<Cut>)>,
    pub(super) cache: Option<Arc<ParseCache>>,
    /// Named parts, sorted: a Helm template, or a Terraform resource's address.
    origins: Vec<(Range<usize>, String)>,
    /// For rendered text, one for each line.
    set_by: Vec<Option<SetBy>>,
    has_lines: bool,
    quotable: bool,
}

impl SourceFile {
    fn new(id: FileId, name: String, real_path: PathBuf, text: String, saved_as: SavedAs) -> Self {
        let (checkpoints, cuts, origins, set_by) = Default::default();
        Self {
            id,
            name,
            real_path,
            text,
            saved_as,
            checkpoints,
            cuts,
            cache: None,
            origins,
            set_by,
            has_lines: true,
            quotable: true,
        }
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    /// The path as the user would write it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path with links resolved; empty for standard input.
    pub fn real_path(&self) -> &Path {
        &self.real_path
    }

    /// UTF-8 without a byte-order mark. Line endings are as they were saved, but for [`SavedAs`].
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A copy with other text, to try a change on. Its spans must not be shown.
    pub fn with_text(&self, text: String) -> SourceFile {
        SourceFile::new(self.id, self.name.clone(), self.real_path.clone(), text, self.saved_as)
    }

    /// Where its documents are. They are kept, for all later calls.
    pub(super) fn cuts(&self) -> &(Syntax, Vec<Cut>) {
        self.cuts.get_or_init(|| cut(&self.text))
    }

    pub fn saved_as(&self) -> SavedAs {
        self.saved_as
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The span of `part`, a slice of [`Self::text`]; the file's start for any other string.
    pub fn span_of(&self, part: &str) -> Span {
        self.span(range_in(&self.text, part).unwrap_or(0..0))
    }

    pub fn position(&self, offset: usize) -> Position {
        let bytes = self.text.as_bytes();
        let checkpoints = self.checkpoints.get_or_init(|| {
            let ends = bytes.chunks(CHECKPOINT_BYTES).scan(Position::START, |position, chunk| {
                *position = position.after(chunk);
                Some(*position)
            });
            std::iter::once(Position::START).chain(ends).collect()
        });
        let offset = offset.min(bytes.len());
        let index = offset / CHECKPOINT_BYTES;
        checkpoints[index].after(&bytes[index * CHECKPOINT_BYTES..offset])
    }

    /// Whether `--render` made this text.
    pub fn is_rendered(&self) -> bool {
        !self.set_by.is_empty()
    }

    /// Whether output may show lines of this file.
    pub fn is_quotable(&self) -> bool {
        self.quotable
    }

    pub fn forbid_quoting(&mut self) {
        self.quotable = false;
    }

    pub fn set_origins(&mut self, origins: Vec<(Span, String)>) {
        self.origins = origins.into_iter().map(|(span, name)| (span.range(), name)).collect();
        self.origins.sort_by_key(|(range, _)| range.start);
    }

    /// Frees the text of a file that nothing points into.
    pub fn forget(&mut self) {
        self.text = String::new();
        (self.checkpoints, self.cuts) = Default::default();
    }
}

#[derive(Clone, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    cache: Option<Arc<ParseCache>>,
}

impl Sources {
    /// Among the files that are added from now on, here or to a clone, equal documents are parsed once.
    pub fn cache_parsing(&mut self) {
        self.cache.get_or_insert_default();
    }

    pub fn add(&mut self, name: String, real_path: PathBuf, text: Text) -> FileId {
        let id = FileId(self.files.len() as u32);
        let file = SourceFile::new(id, name, real_path, text.content, text.saved_as);
        self.files.push(SourceFile { cache: self.cache.clone(), ..file });
        id
    }

    /// Stands for a file that is known to be the place, though not which line of it.
    pub fn add_without_lines(&mut self, name: String, real_path: PathBuf) -> Span {
        let id = self.add(name, real_path, Vec::new().into());
        let file = self.file_mut(id);
        (file.has_lines, file.quotable) = (false, false);
        file.span(0..0)
    }

    /// Text that is in no file, with the place behind each of its lines. It is never quoted.
    pub fn add_rendered(
        &mut self,
        name: String,
        text: String,
        set_by: Vec<Option<SetBy>>,
    ) -> FileId {
        let id = self.add(name, PathBuf::new(), text.into_bytes().into());
        let file = self.file_mut(id);
        (file.set_by, file.has_lines, file.quotable) = (set_by, false, false);
        id
    }

    /// For rendered text, the place in the repository. Any other span stays as it is.
    pub fn set_by(&self, span: Span) -> SetBy {
        let lines = &self.file(span.file).set_by;
        let line = (!lines.is_empty()).then(|| lines.get(self.position(span).line - 1).copied());
        line.flatten().flatten().unwrap_or(SetBy { span, is_override: false })
    }

    pub fn point_at_repository<'a>(&self, spans: impl Iterator<Item = &'a mut Span>) {
        spans.for_each(|span| *span = self.set_by(*span).span);
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn file_mut(&mut self, id: FileId) -> &mut SourceFile {
        &mut self.files[id.0 as usize]
    }

    pub fn position(&self, span: Span) -> Position {
        self.file(span.file).position(span.range().start)
    }

    /// `None` if output must name the file alone.
    pub fn known_position(&self, span: Span) -> Option<Position> {
        self.file(span.file).has_lines.then(|| self.position(span))
    }

    /// `rules.cfg:12`
    pub fn file_and_line(&self, span: Span) -> String {
        let line = self.known_position(span).map(|at| format!(":{}", at.line));
        self.file(span.file).name.clone() + &line.unwrap_or_default()
    }

    /// `rules.cfg:12:3`
    pub fn file_line_and_column(&self, span: Span) -> String {
        let column = self.known_position(span).map(|at| format!(":{}", at.column));
        self.file_and_line(span) + &column.unwrap_or_default()
    }

    /// What generated the text at `span`: a Helm template, or a Terraform resource.
    pub fn origin(&self, span: Span) -> Option<&str> {
        let (origins, offset) = (&self.file(span.file).origins, span.range().start);
        let before = origins.partition_point(|(range, _)| range.start <= offset);
        let (range, name) = origins[..before].last()?;
        range.contains(&offset).then_some(name)
    }
}

#[cfg(test)]
impl Sources {
    /// One file with this text, for unit tests.
    pub fn with_file(name: &str, text: &str) -> (Sources, FileId) {
        let mut sources = Sources::default();
        let id = sources.add(name.to_owned(), name.into(), text.as_bytes().to_vec().into());
        (sources, id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_on_lines_of_any_length() {
        let text = format!("a\n{}x", "é".repeat(3000));
        let (sources, id) = Sources::with_file("f", &text);
        assert_eq!(sources.file(id).position(text.len() - 1), Position { line: 2, column: 3001 });
    }
}
