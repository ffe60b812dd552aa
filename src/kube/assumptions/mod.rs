//! What the input has and the model leaves out, guesses, or takes for granted.

mod admission;
mod delivery;
mod event;
mod hostnames;
mod input;
mod namespaces;
mod new_nodes;
mod placement;
mod pools;
mod sources;
mod storage;
mod volumes;

pub use admission::note_references;
pub use event::after_event;
pub use hostnames::on_unknown_hosts;
pub use input::{judged_workloads, not_modelled};
pub use new_nodes::after_verify;
pub use placement::{for_placement, for_settling, for_verify, without_nodes};
pub use pools::after_growth;
pub use storage::note_storage;
