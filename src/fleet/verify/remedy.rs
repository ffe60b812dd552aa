//! The small change that may mend a placement: another `numberOfClusters`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::fleet::hub::Hub;
use crate::fleet::policy::PlacementType;
use crate::meta::ObjectName;
use crate::verify::{Counterexample, Proposal};

pub struct Resize {
    pub placement: ObjectName,
    pub number: usize,
}

/// One that cannot get its clusters asks for fewer. One that is lost outnumbers the failure.
pub fn proposals(hub: &Hub, found: &[Counterexample]) -> Vec<Proposal<Resize>> {
    let mut settled = hub.clone();
    settled.schedule_all();
    let slots: FxHashMap<_, _> =
        settled.slots.iter().map(|(name, slot)| (name.to_string(), slot)).collect();
    let lost = found.iter().flat_map(|example| &example.losses).map(|loss| &loss.id).unique();
    let resizable =
        lost.filter_map(|id| slots.get(id)).filter(|it| it.kind() == PlacementType::Best);
    let proposals = resizable.filter_map(|slot| {
        let number = if slot.lacking() > 0 { slot.held.len() } else { slot.number + 1 };
        let placement = slot.spec.meta.name.clone();
        (number > 0).then(|| Proposal {
            text: format!("set numberOfClusters of {placement} to {number}"),
            place: slot.spec.number_of_clusters.map(|written| written.span),
            change: Resize { placement, number },
        })
    });
    proposals.collect()
}
