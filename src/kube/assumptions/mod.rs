//! What the input has and the model leaves out, guesses, or takes for granted.

mod event;
mod input;
mod placement;

pub use event::after_event;
pub use input::{judged_workloads, not_modelled};
pub use placement::{for_placement, for_settling, for_verify, without_nodes};

// TRANSITION: goes once `checks` no longer uses it.
pub fn about<T: std::fmt::Display + Ord>(
    notes: &mut crate::finding::Notes,
    sentence: &str,
    names: impl IntoIterator<Item = T>,
) {
    notes.about(sentence, names);
}
