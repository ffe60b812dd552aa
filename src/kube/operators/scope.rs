//! What the paths of a mapping are looked up in.

use super::path::{Path, Place};
use crate::source::{Node, Result, Span, Tree, Value};

#[derive(Clone)]
pub struct Scope<'a> {
    pub place: Place<'a>,
    /// Which of a workload's `copies` this is, from 0.
    pub copy: u32,
    /// Where a value that the mapping supplies is shown.
    pub span: Span,
}

impl<'a> Scope<'a> {
    pub fn new(place: Place<'a>) -> Self {
        Self { span: place.span(), place, copy: 0 }
    }

    pub fn showing(&self, span: Span) -> Self {
        Self { span, ..self.clone() }
    }

    /// The value of the first path that leads to one.
    pub fn value(&self, paths: &[Path]) -> Result<Option<Tree>> {
        Ok(match paths.first().and_then(Path::variable) {
            Some("copy") => Some(Tree::new(Value::Int(self.copy.into()), self.span)),
            Some("key") => Some(Tree::text(self.place.key(), self.span)),
            _ => self.place.first_of(paths)?.map(|place| place.node().to_tree()),
        })
    }
}

/// A scalar as text, so that `true` equals the `"true"` of a ConfigMap.
pub fn scalar_text(node: &Node) -> Result<String> {
    match node.value() {
        Value::Bool(value) => Ok(value.to_string()),
        _ => Ok(node.text_or_number()?.into_owned()),
    }
}
