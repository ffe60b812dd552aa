//! The small change that may fix a placement: another `numberOfClusters`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::fleet::hub::Hub;
use crate::fleet::model::PlacementType;
use crate::meta::ObjectName;
use crate::verify::{Counterexample, Proposal};

pub struct Resize {
    pub placement: ObjectName,
    pub number: usize,
}

/// One that cannot get its clusters asks for fewer. One that is lost outnumbers the failure.
pub fn proposals(hub: &Hub, found: &[Counterexample]) -> Vec<Proposal<Resize>> {
    let mut settled = hub.clone();
    settled.settle_input();
    let placements: FxHashMap<_, _> =
        settled.placements.iter().map(|(name, placement)| (name.to_string(), placement)).collect();
    let lost = found.iter().flat_map(|example| &example.losses).map(|loss| &loss.id).unique();
    let resizable =
        lost.filter_map(|id| placements.get(id)).filter(|it| it.kind() == PlacementType::PickN);
    let proposals = resizable.filter_map(|placement| {
        let number =
            if placement.missing() > 0 { placement.held.len() } else { placement.number + 1 };
        let name = placement.spec.meta.name.clone();
        (number > 0).then(|| Proposal {
            text: format!("set numberOfClusters of {name} to {number}"),
            place: placement.spec.number_of_clusters.map(|written| written.span),
            change: Resize { placement: name, number },
        })
    });
    proposals.collect()
}
