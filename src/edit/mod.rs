//! A change to the input as data. What is shown, tried and written is the same value.

// TRANSITION: until every platform builds its fixes from edits.
#![allow(dead_code, unused_imports)]

mod change;
mod path;
mod value;

pub use change::{Edit, Fix, Format, Operation, Safety, Target};
pub use path::{KeyPath, Step};
pub use value::{Value, list_item, under_key};
