//! What the input has and the model leaves out, guesses, or takes for granted.

mod event;
mod input;
mod placement;

pub use event::after_event;
pub use input::{judged_workloads, not_modelled};
pub use placement::{for_placement, for_settling, for_verify, without_nodes};

// TRANSITION: the names that `verify`, `simulation` and `checks` still use.
pub use super::admission_notes::note_references as of_references;
pub use {
    after_event as of_event, for_placement as of_placement, for_settling as of_settling,
    not_modelled as of_objects,
};
pub fn about<T: std::fmt::Display + Ord>(
    notes: &mut crate::finding::Notes,
    sentence: &str,
    names: impl IntoIterator<Item = T>,
) {
    notes.about(sentence, names);
}
