//! The words for notes about Proxmox.

use super::Wording;
use crate::finding::{ProxmoxNote, ProxmoxReason};

pub fn note(note: &ProxmoxNote) -> String {
    match *note {}
}

pub fn reason(reason: &ProxmoxReason) -> Wording {
    match *reason {}
}
