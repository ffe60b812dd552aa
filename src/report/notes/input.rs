//! The words for notes about files, flags and configuration.

use super::Wording;
use crate::finding::{InputNote, InputReason};

pub fn note(note: &InputNote) -> String {
    match *note {}
}

pub fn reason(reason: &InputReason) -> Wording {
    match *reason {}
}
