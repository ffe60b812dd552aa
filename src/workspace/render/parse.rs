//! Reads YAML and JSON into trees.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::object::{UNKNOWN, is_encrypted};
use super::tree::{Data, File, Place, Tree};
use crate::source::{self, InputError, Node, Sources, Value};

impl Tree {
    /// The documents of a file.
    pub fn parse_file(file: &Arc<File>) -> Result<Vec<Tree>, SyntaxError> {
        let place = |range| Some(Place { range: Some(range), ..Place::whole(file) });
        Ok(parse(&file.text, &place)?.into_iter().map(|(tree, _)| tree).collect())
    }

    /// The documents of a program's output, each with its extent.
    pub fn parse_output(text: &str) -> Option<Vec<(Tree, Range<usize>)>> {
        parse(text, &|_| None).ok()
    }

    /// The documents in this text, as in a `patch: |`. A line that the file has as it is keeps its place.
    pub fn parse_embedded(&self) -> Option<Vec<Tree>> {
        let Data::Text(text) = &self.data else { return None };
        let lines = self.place.as_ref().and_then(|place| {
            let start = place.range.as_ref()?.start;
            let lines =
                place.file.text.get(start..)?.split_inclusive('\n').take(text.lines().count() + 1);
            let starts = lines
                .scan(start, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
            Some(starts.collect::<Vec<_>>())
        });
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let place = |range: Range<usize>| {
            let number = breaks.partition_point(|&end| end < range.start);
            let line_start = number.checked_sub(1).map_or(0, |before| breaks[before] + 1);
            let line = text[line_start..].lines().next().unwrap_or_default().trim_end();
            // The text starts on the line after its key, or it is a whole file.
            let found = [number + 1, number].into_iter().find_map(|index| {
                let (start, outer) = lines.as_ref()?.get(index)?;
                let shift = start + outer.trim_end().strip_suffix(line)?.len();
                Some(
                    range.start - line_start + shift
                        ..(range.end - line_start).min(line.len()) + shift,
                )
            });
            Some(Place { range: found, ..self.place.clone()? })
        };
        Some(parse(text, &place).ok()?.into_iter().map(|(tree, _)| tree).collect())
    }
}

type Placer<'a> = &'a dyn Fn(Range<usize>) -> Option<Place>;

/// The line on which a text does not parse, and why.
type SyntaxError = (usize, InputError);

fn parse(text: &str, place: Placer) -> Result<Vec<(Tree, Range<usize>)>, SyntaxError> {
    let mut sources = Sources::default();
    let id = sources.add(String::new(), PathBuf::new(), text.as_bytes().to_vec().into());
    let mut documents = Vec::new();
    let parsed = source::for_each_document(sources.file(id), |document| {
        // These are most of the bytes of many a chart, and never bear on placement.
        if document.root.get("kind").and_then(Node::as_str) != Some("CustomResourceDefinition") {
            documents.push((convert(&document.root, place), document.extent.range()));
        }
        Ok(())
    });
    parsed.map_err(|error| (error.span.map_or(1, |span| sources.position(span).line), error))?;
    Ok(documents)
}

fn convert(node: &Node, place: Placer) -> Tree {
    let data = match node.value() {
        Value::Null => Data::Null,
        Value::Bool(value) => Data::Bool(*value),
        Value::Int(value) => Data::Int(*value),
        Value::Float(value) => Data::Float(*value),
        Value::Text(text) if is_encrypted(text) => Data::Text(UNKNOWN.to_owned()),
        Value::Text(text) => Data::Text(text.to_string()),
        Value::List(items) => Data::List(items.iter().map(|item| convert(item, place)).collect()),
        Value::Map(entries) => {
            Data::Map(entries.iter().map(|it| (it.key().to_owned(), convert(it, place))).collect())
        }
    };
    Tree { data, place: place(node.span().range()) }
}
