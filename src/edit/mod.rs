//! A change to the input as data. What is shown, tried and written is the same value.
//!
//! Applying an edit changes the text of its key alone: comments, quotes, indentation, line ends
//! and every other document stay byte for byte.

mod apply;
mod change;
mod document;
mod layout;
mod meaning;
mod path;
mod refusal;
mod replacement;
mod sections;
#[cfg(test)]
mod tests;
mod value;
mod writer;

pub use apply::read_edited;
#[cfg(test)]
pub use apply::{edited_bytes, edited_text};
pub use change::{Edit, Fix, Format, Operation, Safety, Target};
pub use path::{KeyPath, Step};
#[cfg(test)]
pub use refusal::Refusal;
pub use value::{Value, list_item, under_key};
