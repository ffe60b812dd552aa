//! The words for notes about Flagger, Argo Rollouts and admission webhooks.

use super::Wording;
use crate::finding::{DeliveryNote, DeliveryReason};

pub fn note(note: &DeliveryNote) -> String {
    match *note {}
}

pub fn reason(reason: &DeliveryReason) -> Wording {
    match *reason {}
}
