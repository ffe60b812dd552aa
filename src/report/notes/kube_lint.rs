//! The words for notes about what `lint` could not tell of a Kubernetes cluster.

use crate::finding::KubeLintNote;

pub fn note(note: &KubeLintNote) -> String {
    match *note {}
}
