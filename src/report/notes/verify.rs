//! The words for notes about scenarios and proofs.

use crate::finding::VerifyNote;

pub fn note(note: &VerifyNote) -> String {
    match *note {}
}
