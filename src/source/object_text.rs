//! The text of one object of a file, which can be changed and read again without the rest.

use std::ops::Range;

use super::cut::{Cut, Syntax, cut_json, cut_yaml};
use super::documents::objects_in;
use super::files::SourceFile;
use super::marks::begins_as_json;
use super::parse::{Document, parse};
use super::{Node, Result};

pub struct ObjectText<'a> {
    file: &'a SourceFile,
    cut: &'a Cut,
    syntax: Syntax,
    /// A document, or an item of a `List` with its dash.
    pub range: Range<usize>,
}

impl<'a> ObjectText<'a> {
    /// The smallest part around `offset` that parses alone. A file is cut once, for all calls.
    pub fn around(file: &'a SourceFile, offset: usize) -> Option<Self> {
        let (syntax, cuts) = file.cuts.get_or_init(|| {
            let as_json = begins_as_json(file.text()).then(|| cut_json(file.text()).ok()).flatten();
            as_json.map_or_else(|| (Syntax::Yaml, cut_yaml(file.text())), |it| (Syntax::Json, it))
        });
        let cut = cuts.get(cuts.partition_point(|cut| cut.whole.end <= offset))?;
        let item = cut.items.get(cut.items.partition_point(|item| item.end <= offset));
        let stands_alone = |item: &&Range<usize>| {
            cut.is_list() && item.contains(&offset) && parse(file, (*item).clone(), *syntax).is_ok()
        };
        let range = item.filter(stands_alone).unwrap_or(&cut.whole).clone();
        Some(Self { file, cut, syntax: *syntax, range })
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
        let list = (self.range != self.cut.whole).then_some(&self.cut.header);
        objects_in(changed, 0..changed.text().len(), list, self.syntax)
    }
}
