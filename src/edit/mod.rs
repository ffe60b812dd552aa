//! A change to the input as data. What is shown, tried and written is the same value.
//!
//! Applying an edit changes the text of its key alone: comments, quotes, indentation, line ends
//! and every other document stay byte for byte.

mod apply;
mod change;
mod changed_ranges;
mod document;
mod file;
mod json_patch;
mod layout;
mod list_item;
mod locate;
mod meaning;
mod path;
#[cfg(any(test, fuzzing))]
pub mod property;
mod refusal;
mod replacement;
mod sections;
mod template;
#[cfg(test)]
mod tests;
mod unused_values;
mod value;
mod writer;

pub use apply::{read_edited, replacements};
pub use change::{Edit, Fix, Format, LineChange, Operation, Safety, Target};
pub use file::{EditedFile, EditedFiles};
pub use json_patch::{JsonPatch, json_patches};
pub use locate::{in_source, paths_to, rendered_from};
pub use path::{KeyPath, Step};
pub use refusal::Refusal;
pub use replacement::Replacement;
#[cfg(test)]
pub use replacement::replaced;
pub use value::{Indent, Value, list_item, under_key};
