//! The words for notes about KubeFleet.

use super::Wording;
use crate::finding::{FleetNote, FleetReason};

pub fn note(note: &FleetNote) -> String {
    match *note {}
}

pub fn reason(reason: &FleetReason) -> Wording {
    match *reason {}
}
