//! Turns paths into text and text into trees with spans. It knows no platform.

mod bad_text;
mod build;
mod cache;
mod cut;
mod decode;
mod documents;
mod error;
mod files;
pub mod limits;
mod marks;
mod node;
mod object_text;
mod parse;
mod scalar;
mod span;
pub mod terraform;
mod token;
mod visitor;
mod walk;

pub use bad_text::{foreign_message, invisible_character, is_log_line};
pub use build::Tree;
pub use decode::{Encoding, SavedAs, Text, cause_of, not_text, read_path, read_standard_input};
pub use documents::{for_each_document, single_document};
pub use error::{InputError, Result};
pub use files::{Position, SetBy, SourceFile, Sources};
pub use marks::{begins_as_json, begins_as_manifest, declared, declared_kinds};
pub use node::{Document, Node, RepeatedKey, Value};
pub use object_text::ObjectText;
pub use span::{FileId, Span};
pub use walk::{Excluded, Found, path_name, walk};
