//! Self-contained pages for `impact`, `simulate`, `verify` and `rules`.
//!
//! Everything is drawn here, by templates that escape what they are given. The page's script only
//! shows, hides and copies elements, so no data is ever embedded in it.

mod board;
mod chip;
mod counterexample;
mod diagram;
mod frame;
mod grid;
mod holdings;
mod impact;
mod player;
mod rule_list;
mod rules;
mod shelf;
mod simulate;
mod timeline;
mod verify;

pub use frame::Context;
pub use impact::impact;
pub use rules::rules;
pub use simulate::simulate;
pub use verify::verify;
