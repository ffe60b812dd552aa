//! The words for notes about scenarios and proofs.

use crate::finding::VerifyNote;

pub fn note(note: &VerifyNote) -> String {
    match note {
        VerifyNote::AlreadyDown => "These are down already, and stay down in every scenario".into(),
        VerifyNote::InNoDomain { label } => {
            format!("These lack the label {label}, so they fail in no scenario")
        }
        VerifyNote::InNoZone { label } => {
            format!("These lack the label {label}, so they do not fail with any zone")
        }
        VerifyNote::GoesWithItsNode => {
            "A pod of a DaemonSet, or of no controller, is no loss when its own node fails".into()
        }
        VerifyNote::NotRolledOut => {
            "A workload that is paused, partitioned or updated OnDelete is not rolled out".into()
        }
        VerifyNote::UptimeIgnoresQuorum => "--require uptime judges the instant of failure. A \
            Proxmox cluster that loses quorum stops a minute later, which the other values of \
            --require check"
            .into(),
        VerifyNote::UpgradedInPlace => {
            "A Proxmox upgrade adds no nodes, so --surge does not apply to it".into()
        }
        VerifyNote::NotSized { platform } => {
            format!("The nodes and services of {platform} are neither counted nor judged")
        }
        VerifyNote::EventNotDone { event, outcome } => {
            format!("`{event}` is {outcome}, and the scenarios start from the state that it leaves")
        }
        VerifyNote::PlatformLeftOut { platform, error } => {
            format!("{platform} was not verified: {error}")
        }
    }
}
