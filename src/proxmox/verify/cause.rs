//! The rule or shortage behind each loss, and whether the manager missed a way out.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::proxmox::analysis::{Subject, Timeline};
use crate::proxmox::declared::Attachment;
use crate::proxmox::describe::{self, Obstacles};
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::manager::{Health, Manager, Outage, Selector, State};
use crate::proxmox::placement::{problem, strict_nodes};
use crate::solve::{Constraint, DEFAULT_STEPS};
use crate::verify::{Cause, Loss, Placement, Role, ServiceResult, Violation};
use crate::words;

/// The solver is asked for each counterexample and each set of related resources.
const STEPS: u64 = DEFAULT_STEPS / 100;

pub fn losses(timeline: &Timeline, faulty: &[(&ServiceResult<Subject>, Violation)]) -> Vec<Loss> {
    let cluster = timeline.start.cluster();
    let mut states: Vec<Explainer> = Vec::new();
    let mut losses = Vec::new();
    for &(service, violation) in faulty {
        let members = service.id.members().iter().copied();
        if let (Violation::OutAtFailure | Violation::OutAtSomeStep, &Subject::Rule(rule, _)) =
            (violation, &service.id)
        {
            losses.extend(out_together(timeline.start, rule, service));
            continue;
        }
        let has_member_down = members.clone().any(|it| timeline.down_in(it).is_some());
        let is_passing = matches!(violation, Violation::OutAtFailure | Violation::OutAtSomeStep);
        if let Subject::Named(at, _) = service.id
            && (is_passing || !has_member_down && !service.blocks)
        {
            losses.push(too_few_members(timeline.start, at, service, is_passing));
            continue;
        }
        let blocking = members.clone().find(|it| timeline.blocking[it.index()]).and_then(|it| {
            Some((
                timeline.end(),
                timeline.end().cluster().find_resource(cluster.resource_name(it))?,
            ))
        });
        let down = members.clone().find_map(|it| timeline.down_in(it));
        let culprit = if violation == Violation::Blocks { blocking } else { down.or(blocking) };
        let Some((manager, resource)) = culprit else { continue };
        let known = states.iter().position(|it| std::ptr::eq(it.health.manager(), manager));
        let at = known.unwrap_or_else(|| {
            states.push(Explainer::new(manager));
            states.len() - 1
        });
        let mut loss = states[at].loss(resource);
        if let Subject::Rule(..) | Subject::Named(..) = service.id {
            loss.effect = match violation {
                Violation::Blocks => format!("blocks the drain with {}", loss.id),
                _ => format!("runs {} of its {} resources", service.end, service.wanted),
            };
            loss.id = service.id.name(timeline.start).to_owned();
        }
        losses.push(loss);
    }
    losses.into_iter().unique_by(|loss| loss.id.clone()).collect()
}

/// For one of the `services` that is below its need, though every member that should run ends running.
fn too_few_members(
    start: &Manager,
    at: usize,
    service: &ServiceResult<Subject>,
    is_passing: bool,
) -> Loss {
    let (cluster, named) = (start.cluster(), &start.cluster().services[at]);
    let nodes =
        service.id.members().iter().filter_map(|&it| start.service(it).node).sorted().dedup();
    let (lasting, summary) = match is_passing {
        true => (" for a while", "too many of its guests go down together"),
        false => ("", "too many of its guests are stopped"),
    };
    let places = vec![(named.span, format!("needs {}", words::count(service.needed(), "guest")))];
    Loss {
        id: named.id.clone(),
        effect: format!("runs {} of its {} guests{lasting}", service.worst, named.members.len()),
        detail: is_passing.then(|| format!("They run on {}.", cluster.node_names(nodes))),
        cause: Cause::Worded { summary: summary.to_owned(), places },
        placement: None,
    }
}

fn out_together(start: &Manager, rule: RuleId, service: &ServiceResult<Subject>) -> Vec<Loss> {
    let cluster = start.cluster();
    let (name, members) = (cluster.rules.enabled.name(rule), service.id.members());
    let nodes = members.iter().filter_map(|&it| start.service(it).node).sorted().dedup();
    let (ids, effect, summary) = match &service.role {
        Role::KeptApart(ids) => (
            ids.clone(),
            "goes down with all that it is kept apart from".to_owned(),
            format!("every resource of {name} can be down at once"),
        ),
        _ => (
            vec![name.to_owned()],
            format!("runs {} of its {} resources for a while", service.worst, service.wanted),
            format!("{name} needs {} of its resources at all times", service.needed()),
        ),
    };
    let detail = Some(format!("They run on {}.", cluster.node_names(nodes)));
    let cause = Cause::Worded { summary, places: vec![describe::rule_label(cluster, rule)] };
    let loss = |id| Loss {
        id,
        effect: effect.clone(),
        detail: detail.clone(),
        cause: cause.clone(),
        placement: None,
    };
    ids.into_iter().map(loss).collect()
}

/// Explains the losses in one state.
struct Explainer<'a> {
    health: Health<'a>,
    selector: Selector<'a>,
    /// By related set.
    placements: FxHashMap<usize, Placement>,
}

impl<'a> Explainer<'a> {
    fn new(manager: &'a Manager) -> Self {
        Self {
            health: manager.health(),
            selector: manager.selector(),
            placements: FxHashMap::default(),
        }
    }

    fn loss(&mut self, resource: ResourceId) -> Loss {
        const BLOCKS: &str = "cannot leave, which blocks the drain";
        let (cluster, service) = (self.selector.cluster, self.selector.services[resource]);
        let outage = self.health.outage(resource);
        let plain =
            |summary: &str| Cause::Worded { summary: summary.to_owned(), places: Vec::new() };
        let mut placement = None;
        let (effect, cause) = match outage {
            None if matches!(service.state, State::Migrate { .. }) => {
                ("never stops migrating", plain("the rules keep moving it from node to node"))
            }
            None if self.health.manager().disarmed().is_some() => {
                ("cannot leave", plain("HA is disarmed, so it refuses maintenance mode"))
            }
            None if let Some(it) = describe::migration_blocker(&self.selector, resource) => {
                (BLOCKS, self.tied_by(it, "every migration fails"))
            }
            None | Some(Outage::NoNode) => {
                placement = Some(self.placement(resource));
                (
                    if outage.is_none() { BLOCKS } else { "stays in recovery" },
                    self.ruled_out(resource),
                )
            }
            Some(Outage::NoQuorum) => (
                "is down",
                plain("the cluster has no quorum, so it recovers nothing, and its nodes reset"),
            ),
            Some(Outage::FailedStart(Some(it))) => {
                ("ends in the error state", self.tied_by(it, "its start fails"))
            }
            Some(Outage::FailedStart(None)) => ("is in the error state", plain("its start failed")),
            Some(Outage::NoCeph) => {
                ("loses its disks", plain("Ceph has no majority of its monitors"))
            }
            Some(Outage::NoMemory(_)) => (
                "does not fit in memory",
                plain("the manager picks a node that has too little memory"),
            ),
            Some(Outage::Disarmed) => ("is down", plain("HA is disarmed")),
            Some(Outage::Off) if !service.is_managed() => {
                ("is down", plain("a guest outside HA is not restarted on another node"))
            }
            Some(Outage::Frozen | Outage::Off) => {
                ("is down", plain("the manager waits until its node is back"))
            }
        };
        let why = match outage {
            Some(Outage::NoQuorum) => {
                Some(format!("There is {}.", describe::lost_quorum(self.health.manager())))
            }
            Some(Outage::Off) if !service.is_managed() => {
                Some("nothing starts it while its node is down".to_owned())
            }
            Some(outage) => Some(describe::outage(&self.selector, &self.health, resource, outage)),
            None => (effect == BLOCKS).then(|| describe::staying(&self.selector, resource)),
        };
        let detail = why.map(|why| match outage {
            Some(Outage::NoQuorum) => why,
            _ => format!("For {}, {why}.", cluster.titled(resource)),
        });
        Loss {
            id: cluster.resource_name(resource).to_owned(),
            effect: effect.to_owned(),
            detail,
            cause,
            placement,
        }
    }

    fn tied_by(&self, attachment: &Attachment, what_fails: &str) -> Cause {
        let label = describe::attachment(self.selector.cluster, attachment);
        let summary = format!("{what_fails} because of its {}", attachment.key.text);
        Cause::Worded { summary, places: vec![(attachment.key.span, label)] }
    }

    fn ruled_out(&self, resource: ResourceId) -> Cause {
        let (cluster, rules) =
            (self.selector.cluster, Obstacles::new(&self.selector, resource).rules());
        let summary = match rules[..] {
            [] => "no node is online".to_owned(),
            [only] => format!("{} leaves it no node", cluster.rules.enabled.name(only)),
            _ => format!("{} leave it no node", cluster.rule_names(rules.iter().copied())),
        };
        Cause::Worded {
            summary,
            places: rules.iter().map(|&rule| describe::rule_label(cluster, rule)).collect(),
        }
    }

    fn placement(&mut self, resource: ResourceId) -> Placement {
        let (manager, related) = (self.health.manager(), self.selector.cluster.related());
        let entry = self.placements.entry(related.set_of(resource));
        *entry.or_insert_with(|| placement(manager, &related.around([resource])[0]))
    }
}

/// Whether the resource rules and the strict node rules can be met on the nodes that are online.
fn placement(after: &Manager, related: &[ResourceId]) -> Placement {
    let (cluster, online) = (after.cluster(), after.online());
    let set = related.iter().copied().filter(|&it| after.service(it).should_run()).collect_vec();
    let mut free = problem(cluster, &set, |rule| strict_nodes(cluster, rule));
    online.zeroes().for_each(|node| free.set_usable(node, false));
    let mut pinned = free.clone();
    for (unit, &resource) in set.iter().enumerate() {
        let service = after.service(resource);
        if let Some(node) = service.node.filter(|it| service.is_running() && online[it.index()]) {
            let mut nodes = FixedBitSet::with_capacity(online.len());
            nodes.insert(node.index());
            pinned.require(usize::MAX, Constraint::Allowed { units: vec![unit], nodes });
        }
    }
    Placement::from_solver(&pinned.solve(STEPS), || free.solve(STEPS))
}
