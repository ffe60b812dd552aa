//! Plays a scenario on a copy of a settled cluster, and tells what becomes of each resource.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::lookup;
use crate::proxmox::manager::{Manager, State};
use crate::proxmox::simulation::ProxmoxSimulation;
use crate::sim::{Chooser, Event, LookupError, Outcome, Scenario, Simulation};
use crate::verify::{Role, ServiceResult};

pub struct Played<'a> {
    pub after: ProxmoxSimulation<'a>,
    /// Of the resources that the scenario touches.
    pub resources: Vec<ServiceResult<ResourceId>>,
    /// Likewise of the negative rules, each with its running resources.
    pub sets: Vec<ServiceResult<(RuleId, Vec<ResourceId>)>>,
}

/// Without events, the results are of the resources that do not run, or never stop moving.
pub fn play<'a>(
    before: &ProxmoxSimulation<'a>,
    scenario: &Scenario,
    chooser: &mut dyn Chooser,
) -> Result<Played<'a>, LookupError> {
    let (manager, mut after) = (before.manager(), before.clone());
    let lost: FxHashSet<_> = manager.lost().collect();
    let start = |id| ServiceResult::untouched(id, u32::from(!lost.contains(&id)), 1);
    let mut resources = manager.resources_where(|it| it.should_run()).map(start).collect_vec();
    if scenario.events.is_empty() {
        for result in resources.iter_mut().filter(|_| before.is_held_up()) {
            result.blocks = matches!(manager.service(result.id).state, State::Migrate { .. });
        }
        resources.retain(|it| it.blocks || it.end == 0);
        return Ok(Played { after, resources, sets: Vec::new() });
    }
    for event in &scenario.events {
        apply(&mut after, event, &mut resources, chooser)?;
    }
    let sets = kept_apart(manager).map(|(rule, set)| {
        let members =
            set.iter().filter_map(|id| resources.binary_search_by_key(id, |it| it.id).ok());
        let sum = |count: fn(&ServiceResult<_>) -> u32| {
            members.clone().map(|at| count(&resources[at])).sum()
        };
        let names = set.iter().map(|&it| manager.cluster().resource_name(it).to_owned());
        ServiceResult {
            role: Role::KeptApart(names.collect()),
            at_failure: sum(|it| it.at_failure),
            worst: sum(|it| it.worst),
            end: sum(|it| it.end),
            ..ServiceResult::untouched(
                (rule, set.clone()),
                members.clone().count() as u32,
                sum(|it| it.wanted),
            )
        }
    });
    let sets = sets.filter(|it| it.worst < it.before).collect();
    resources.retain(|it| it.blocks || it.worst < it.before);
    Ok(Played { after, resources, sets })
}

fn apply(
    simulation: &mut ProxmoxSimulation,
    event: &Event,
    results: &mut [ServiceResult<ResourceId>],
    chooser: &mut dyn Chooser,
) -> Result<(), LookupError> {
    let hosts = results.iter().map(|it| simulation.manager().service(it.id).node).collect_vec();
    let cluster = simulation.manager().cluster().clone();
    let step = simulation.apply(event, chooser)?;
    let manager = simulation.manager();
    let restarts =
        step.actions.iter().filter(|it| matches!(it.verb, "recover" | "relocate" | "start"));
    let restarted: FxHashSet<&str> = restarts.map(|it| &*it.id).collect();
    let blocked = match event {
        Event::Drain(nodes) if step.outcome >= Outcome::Blocked => lookup::nodes(&cluster, nodes)?,
        _ => Vec::new(),
    };
    let staying: FxHashSet<_> = blocked.iter().flat_map(|&it| manager.running_on(it)).collect();
    let lost: FxHashSet<_> = manager.lost().collect();
    for (result, host) in results.iter_mut().zip(hosts) {
        result.wanted = manager.service(result.id).should_run().into();
        result.end = result.wanted * u32::from(!lost.contains(&result.id));
        result.blocks |= staying.contains(&result.id);
        if matches!(event, Event::Fail(_)) && host.is_some_and(|node| !manager.node(node).up) {
            result.at_failure = 0;
        }
        let has_restarted = restarted.contains(cluster.resource_name(result.id));
        result.worst =
            result.worst.min(result.at_failure).min(result.end).min((!has_restarted).into());
    }
    Ok(())
}

/// Each negative rule in force that has several running resources, with those.
pub fn kept_apart(manager: &Manager) -> impl Iterator<Item = (RuleId, Vec<ResourceId>)> {
    let rules = &manager.cluster().rules;
    let runs = |it: &ResourceId| {
        let service = manager.service(*it);
        service.is_managed() && service.is_running()
    };
    let negative = rules.in_force().filter(|&rule| rules.enabled.is_negative(rule));
    negative
        .map(move |rule| {
            (rule, rules.enabled.members(rule).iter().copied().filter(runs).collect_vec())
        })
        .filter(|(_, running)| running.len() > 1)
}
