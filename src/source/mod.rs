//! Turns paths into text and text into trees with spans. It knows no platform.

mod cut;
mod decode;
mod documents;
mod error;
mod files;
pub mod limits;
mod node;
mod parse;
mod scalar;
mod span;
mod visitor;
mod walk;

pub use decode::{SavedAs, Text, read_path, read_standard_input};
pub use documents::{Document, declared_kinds, for_each_document, single_document};
pub use error::{InputError, Result};
pub use files::{Position, SourceFile, Sources};
pub use node::{Node, Value};
pub use span::{FileId, Span};
pub use visitor::RepeatedKey;
pub use walk::{Found, walk};
