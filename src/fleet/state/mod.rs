//! What changes on the hub: the member clusters, and the bindings of each placement.

mod cluster_set;
mod members;
mod placement;

pub use members::{Member, Members, cordon_taint};
pub use placement::{CycleError, HubPlacement, Picks};
