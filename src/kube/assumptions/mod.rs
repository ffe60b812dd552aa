//! What the input has and the model leaves out, guesses, or takes for granted.

mod admission;
mod delivery;
mod event;
mod hostnames;
mod input;
mod placement;
mod pools;
mod sources;
mod storage;

pub use admission::note_references;
pub use event::after_event;
pub use hostnames::on_unknown_hosts;
pub use input::{judged_workloads, not_modelled};
pub use placement::{for_placement, for_settling, for_verify, without_nodes};
pub use pools::after_growth;
pub use storage::note_storage;
