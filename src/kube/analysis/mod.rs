//! What every command asks of a cluster, answered once.

mod event;
pub mod lookup;
mod play;
pub mod refusals;
pub mod scenario;

pub use event::{Applied, Changes, apply, stuck_among};
pub use play::{Service, need, play, play_with, unplaced};
