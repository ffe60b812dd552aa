//! What is judged: each guest, the resources of a negative rule together, and the `services`.

use itertools::Itertools;

use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::manager::{Manager, Service};
use crate::verify::{Need, Role, ServiceResult};

/// What a result is about.
#[derive(Clone, Debug)]
pub enum Subject {
    Guest(ResourceId),
    /// The resources of a negative rule that should run.
    Rule(RuleId, Vec<ResourceId>),
    /// One of the `services`, by its position, with the members that run or should.
    Named(usize, Vec<ResourceId>),
}

impl Subject {
    pub fn members(&self) -> &[ResourceId] {
        match self {
            Subject::Guest(resource) => std::slice::from_ref(resource),
            Subject::Rule(_, members) | Subject::Named(_, members) => members,
        }
    }

    pub fn name<'a>(&self, manager: &'a Manager) -> &'a str {
        match *self {
            Subject::Guest(resource) => manager.cluster().resource_name(resource),
            Subject::Rule(rule, _) => manager.cluster().rules.enabled.name(rule),
            Subject::Named(at, _) => &manager.cluster().services[at].id,
        }
    }
}

/// Every service of a settled cluster, as yet untouched, and as if all its members ran.
pub fn services(manager: &Manager) -> Vec<ServiceResult<Subject>> {
    services_with(manager, |_| true)
}

/// At least those with a member that is wanted.
pub fn services_with(
    manager: &Manager,
    is_wanted: impl Fn(ResourceId) -> bool,
) -> Vec<ServiceResult<Subject>> {
    let (cluster, book) = (manager.cluster(), &manager.cluster().rules);
    let service = |subject: Subject, role, need| {
        let count = subject.members().len() as u32;
        ServiceResult { role, need, ..ServiceResult::untouched(subject, count, count) }
    };
    let mut stands_alone = cluster.resources.iter().map(|it| !it.is_in_service).collect_vec();
    let mut sets = Vec::new();
    for rule in book.enabled.ids().filter(|&rule| book.enabled.is_negative(rule)) {
        let members = book.enabled.members(rule).iter().copied();
        if book.enabled.get(rule).need.is_none() && !members.clone().any(&is_wanted) {
            continue;
        }
        let members = members.filter(|&it| manager.service(it).should_run()).collect_vec();
        if let Some(need) = book.enabled.get(rule).need {
            members.iter().for_each(|&member| stands_alone[member] = false);
            sets.push(service(Subject::Rule(rule, members), Role::Service, need));
        } else if book.is_in_force(rule) && members.len() > 1 {
            let names = members.iter().map(|&it| cluster.resource_name(it).to_owned()).collect();
            sets.push(service(Subject::Rule(rule, members), Role::KeptApart(names), Need::One));
        }
    }
    let role = |it: &Service| match it.is_managed() {
        true => it.should_run().then_some(Role::Service),
        false => it.is_running().then_some(Role::Unmanaged),
    };
    for (at, named) in cluster.services.iter().enumerate() {
        let members =
            named.members.iter().copied().filter(|&it| role(manager.service(it)).is_some());
        // A member that is stopped still counts toward a majority.
        let needed = named.need.members(named.members.len() as u32);
        let result =
            service(Subject::Named(at, members.collect()), Role::Service, Need::Count(needed));
        sets.push(ServiceResult { wanted: result.wanted.max(needed), ..result });
    }
    let guests = cluster
        .resource_ids()
        .filter(|&it| stands_alone[it] && is_wanted(it))
        .filter_map(|it| Some(service(Subject::Guest(it), role(manager.service(it))?, Need::One)));
    guests.chain(sets).collect()
}
