//! The hub's objects as written, with spans.

mod cluster;
mod input;
mod placement;
mod policy;

pub use cluster::*;
pub use input::*;
pub use placement::*;
pub use policy::*;
