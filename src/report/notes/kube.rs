//! The words for notes about Kubernetes.

use super::Wording;
use crate::finding::{KubeNote, KubeReason};

pub fn note(note: &KubeNote) -> String {
    match *note {}
}

pub fn reason(reason: &KubeReason) -> Wording {
    match *reason {}
}
