//! Shows on a finding why the filters reject clusters, and what would let them pass.

use super::{Refused, refusals};
use crate::finding::Finding;
use crate::fleet::scheduler::{Cycle, Rejection, Spreads};
use crate::words;

/// Labels the first cluster that each filter rejects. Also returns at least one remedy.
pub fn explain_rejections(mut finding: Finding, cycle: &Cycle) -> (Finding, Vec<&'static str>) {
    let mut remedies = Vec::new();
    for Refused { first, refusal, .. } in &refusals(cycle) {
        let reason = refusal.reason(&first.spec);
        let text = reason.detail.unwrap_or(reason.text);
        if let Some(span) = reason.span {
            finding = finding.label(span, format!("{}: {text}", first.spec.name()));
        }
        finding.details.extend(spread_detail(cycle, refusal));
        remedies.extend(remedy(refusal));
    }
    if remedies.is_empty() {
        remedies.push("add a cluster");
    }
    (finding, remedies)
}

fn spread_detail(cycle: &Cycle, refusal: &Rejection) -> Option<String> {
    let Rejection::Spread(violation) = refusal else { return None };
    let emptiest = words::list(Spreads::new(cycle).emptiest_domains(violation.constraint));
    Some(format!(
        "Skew counts from the emptiest `{}` ({emptiest}), even if no cluster there can be picked.",
        violation.constraint.key
    ))
}

fn remedy(refusal: &Rejection) -> Option<&'static str> {
    match refusal {
        Rejection::Affinity(_) => Some("widen the affinity"),
        Rejection::Ineligible(_) => Some("bring the ineligible clusters back"),
        Rejection::Taint(_) => Some("tolerate the taint"),
        Rejection::Spread(_) => Some("set `whenUnsatisfiable: ScheduleAnyway`"),
        Rejection::Namespace(_) | Rejection::Held => None,
    }
}
