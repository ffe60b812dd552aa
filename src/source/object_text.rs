//! The text of one object of a file, which can be changed and read again without the rest.

use std::ops::Range;

use super::cut::{Cut, Header, Syntax};
use super::documents::objects_in;
use super::files::SourceFile;
use super::parse::parse;
use super::{Document, Node, Result};

pub struct ObjectText<'a> {
    file: &'a SourceFile,
    cut: &'a Cut,
    syntax: Syntax,
    is_item: bool,
    /// A document, or an item of a `List` with its dash.
    pub range: Range<usize>,
}

impl<'a> ObjectText<'a> {
    /// The smallest part around `offset` that parses alone.
    pub fn around(file: &'a SourceFile, offset: usize) -> Option<Self> {
        let (syntax, cuts) = file.cuts();
        let cut = cuts.get(cuts.partition_point(|cut| cut.whole.end <= offset))?;
        let item = cut.items.get(cut.items.partition_point(|item| item.end <= offset));
        let item = item.filter(|item| {
            let is_alone = || objects_in(file, (*item).clone(), Some(&cut.header), *syntax).is_ok();
            cut.is_list() && item.contains(&offset) && is_alone()
        });
        let range = item.unwrap_or(&cut.whole).clone();
        Some(Self { file, cut, syntax: *syntax, is_item: item.is_some(), range })
    }

    /// Where each document of the file is.
    pub fn documents(file: &SourceFile) -> impl Iterator<Item = Range<usize>> {
        file.cuts().1.iter().map(|cut| cut.whole.clone())
    }

    /// YAML that is written inside of this object, as a Kustomize patch can be.
    pub fn embedded(self, range: Range<usize>) -> Self {
        Self { range, is_item: false, ..self }
    }

    /// The object that is written at `offset`, with the spans of the file.
    pub fn object_at(&self, offset: usize) -> Option<Node<'a>> {
        let objects = objects_in(self.file, self.range.clone(), self.list(), self.syntax).ok()?;
        Some(objects.into_iter().rfind(|it| it.extent.range().start <= offset)?.root)
    }

    fn list(&self) -> Option<&Header> {
        self.is_item.then_some(&self.cut.header)
    }

    pub fn text(&self) -> &'a str {
        &self.file.text()[self.range.clone()]
    }

    /// The whole document, of which this may be an item.
    pub fn document(&self) -> Range<usize> {
        self.cut.whole.clone()
    }

    pub fn is_json(&self) -> bool {
        self.syntax == Syntax::Json
    }

    /// The tree of each document in `changed`, as written: a `List` is not taken apart.
    pub fn parse<'c>(&self, changed: &'c SourceFile) -> Result<Vec<Node<'c>>> {
        let documents = parse(changed, 0..changed.text().len(), self.syntax)?;
        Ok(documents.into_iter().map(|document| document.root).collect())
    }

    /// The objects in `changed`, as readers would get them if it stood in place of this text.
    pub fn objects<'c>(&self, changed: &'c SourceFile) -> Result<Vec<Document<'c>>> {
        objects_in(changed, 0..changed.text().len(), self.list(), self.syntax)
    }
}
