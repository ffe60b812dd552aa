//! Offers files to the platforms' readers, and accounts for whatever they do not take.

mod definitions;
mod deployers;
mod document;
mod file;
mod loader;
mod near_miss;
mod split;
mod templates;
mod unrendered;

pub use document::Scope;
pub use file::{is_opened, text};
pub use loader::Loader;
pub use split::Plan;
pub use unrendered::{UnappliedPatches, Unrendered};
