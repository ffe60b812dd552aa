//! The hub's objects as written, with spans.

mod cluster;
mod disruption;
mod input;
mod placement;
mod policy;
mod strategy;

pub use cluster::*;
pub use disruption::*;
pub use input::*;
pub use placement::*;
pub use policy::*;
pub use strategy::*;
