//! What a scenario does to each service.

use super::certainty;
use super::services::{Subject, services_with};
use super::timeline::Timeline;
use crate::proxmox::assumptions::lacks_place;
use crate::proxmox::ids::ResourceId;
use crate::verify::ServiceResult;

/// What a scenario does to the services that it touches.
pub struct Results {
    pub services: Vec<ServiceResult<Subject>>,
    /// Their loss rests on a place that was only assumed.
    pub not_judged: Vec<Subject>,
}

impl Timeline<'_> {
    pub fn results(&self) -> Results {
        let (cluster, uncertain) = (self.start.cluster(), certainty::uncertain(self));
        let affected = self.affected();
        let all = services_with(self.start, |it| self.is_empty() || affected[it.index()]);
        let all = all.into_iter().map(|service| self.count(service));
        let is_touched = |it: &ServiceResult<Subject>| {
            it.blocks
                || it.worst < it.before
                || it.end != it.before
                || self.is_empty() && it.end < it.wanted
        };
        let (not_judged, services): (Vec<_>, Vec<_>) = all.filter(is_touched).partition(|it| {
            let members = it.id.members();
            let fail_together =
                members.len() > 1 && it.falls_below_need(it.worst) && it.end >= it.needed();
            members
                .iter()
                .any(|&it| uncertain[it.index()] || fail_together && lacks_place(cluster, it))
        });
        Results { services, not_judged: not_judged.into_iter().map(|it| it.id).collect() }
    }

    /// The HA resources that ran and are surely lost.
    pub fn certain_losses(&self) -> Vec<ResourceId> {
        let uncertain = certainty::uncertain(self);
        self.lost().filter(|it| !uncertain[it.index()]).collect()
    }
}
