//! Applies an event as users write it: looks up its names, and refuses what the API server would.

use itertools::Itertools;

use super::control_plane::Serving;
use super::{lookup, refusals};
use crate::kube::controllers::{self, Upgraded, events};
use crate::kube::limits;
use crate::kube::model::{Controller, Objects, POOL, Pool};
use crate::kube::state::{Cluster, PodId, WorkloadId};
use crate::meta::{Operator, Requirement};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, MachineChange, NodeSelection, Outcome};
use crate::source::InputError;
use crate::words;

/// What each `apply FILE` brings, by the file's name.
pub type Changes = Vec<(String, Objects)>;

/// What an event did, beside the changes to pods, which are in the cluster's journal.
#[derive(Default)]
pub struct Applied {
    /// A sentence for each thing that was refused.
    pub refusals: Vec<String>,
    /// The pods that block the drain.
    pub unevicted: Vec<PodId>,
    /// The workloads whose rollout is stuck. For a Canary, its target.
    pub stuck: Vec<WorkloadId>,
    pub scaled: Option<WorkloadId>,
    pub upgraded: Upgraded,
    /// The control plane on the way, if the event has moments that its end does not show.
    pub control_plane: Option<Serving>,
    /// The objects that were created or updated.
    pub objects: Option<Box<Objects>>,
}

impl Applied {
    pub fn outcome(&self) -> Outcome {
        if !self.stuck.is_empty() {
            Outcome::Stuck
        } else if !self.unevicted.is_empty() {
            Outcome::Blocked
        } else if !self.refusals.is_empty() {
            Outcome::Refused
        } else {
            Outcome::Done
        }
    }
}

/// Runs until the cluster settles. An error leaves the cluster as it was.
pub fn apply(
    cluster: &mut Cluster,
    changes: &Changes,
    event: &Event,
    chooser: &mut dyn Chooser,
) -> Result<Applied, LookupError> {
    if lacks_api_server(cluster, changes, event)? {
        return Ok(refuse(cluster, "The control plane is down, so no API server answers."));
    }
    match event {
        Event::Fail(which) => {
            let nodes = lookup::nodes(cluster, which)?;
            cluster.update_outages(|all| all.extend(failed_domains(which)));
            events::fail(cluster, &nodes, chooser);
        }
        Event::Recover(which) => {
            let nodes = lookup::nodes(cluster, which)?;
            events::recover(cluster, &nodes, chooser);
        }
        Event::Drain(which) => {
            let drained = lookup::nodes(cluster, which)?;
            let unevicted = events::drain(cluster, &drained, chooser);
            return Ok(Applied { unevicted, ..Applied::default() });
        }
        Event::Undrain(which) => {
            let nodes = lookup::nodes(cluster, which)?;
            events::undrain(cluster, &nodes, chooser);
        }
        Event::Upgrade { nodes, surge } => {
            let nodes = lookup::nodes(cluster, nodes)?;
            let (unevicted, upgraded) =
                controllers::upgrade(cluster, &nodes, *surge as usize, chooser);
            return Ok(Applied { unevicted, upgraded, ..Applied::default() });
        }
        Event::Scale { id, count } => {
            if let Some(pool) = lookup::pool(cluster, id)? {
                return scale_pool(cluster, &pool, *count, chooser);
            }
            let id = lookup::workload(cluster, id)?;
            return scale(cluster, id, *count, chooser);
        }
        Event::Rollout(id) => {
            let id = lookup::releasable(cluster, id)?;
            return Ok(rollout(cluster, id, chooser));
        }
        Event::Delete(id) => {
            let name = lookup::object(cluster, id)?;
            if let Some(why) = refusals::refused_deletion(&name) {
                return Ok(refuse(cluster, &why));
            }
            events::delete(cluster, &name, chooser);
        }
        Event::Apply(file) => return apply_file(cluster, changes, file, chooser),
        Event::Machines(moments) => return Ok(change_machines(cluster, moments, chooser)),
        _ => return Err(LookupError::unsupported(event, PlatformKind::Kubernetes)),
    }
    Ok(Applied::default())
}

/// Those of the workloads whose rollout has not finished. For a Canary, its target.
pub fn stuck_among(cluster: &Cluster, workloads: impl IntoIterator<Item = WorkloadId>) -> Applied {
    let leads = workloads.into_iter().map(|id| controllers::release_lead(cluster, id)).unique();
    let stuck = leads.filter(|&id| !controllers::is_rolled_out(cluster, id)).collect();
    Applied { stuck, ..Applied::default() }
}

/// Nodes that fail by a label take their zone, or whatever it names, with them. Named ones do not.
fn failed_domains(which: &NodeSelection) -> Vec<Requirement> {
    match which {
        NodeSelection::Named(_) => Vec::new(),
        NodeSelection::All => {
            vec![Requirement { key: POOL.into(), operator: Operator::Exists, values: Vec::new() }]
        }
        NodeSelection::Labelled { key, value } => {
            let domain = |value: &str| Requirement::equals(key[..].into(), value.trim().into());
            value.split(',').map(domain).collect()
        }
    }
}

fn scale_pool(
    cluster: &mut Cluster,
    pool: &Pool,
    count: u64,
    chooser: &mut dyn Chooser,
) -> Result<Applied, LookupError> {
    if let Some(max) = pool.max.filter(|max| count > max.value.into()) {
        let why = format!("{} can have at most {}.", pool.id(), words::count(max.value, "node"));
        return Ok(refuse(cluster, &why));
    }
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    cluster.check_pool_size(&pool.name, count)?;
    events::scale_pool(cluster, &pool.name, count, chooser);
    Ok(Applied::default())
}

/// A Node that is not in the cluster any more is passed over.
fn change_machines(
    cluster: &mut Cluster,
    moments: &[MachineChange],
    chooser: &mut dyn Chooser,
) -> Applied {
    cluster.begin_event();
    let mut control_plane = Serving::new(cluster);
    for MachineChange { restarted, failed, recovered } in moments {
        let find = |names: &Vec<String>| {
            names.iter().filter_map(|it| lookup::existing_node(cluster, it)).collect_vec()
        };
        let [mut restarted, failed, recovered] = [restarted, failed, recovered].map(find);
        restarted.retain(|&node| !cluster.node(node).is_down());
        control_plane.add(cluster, &[&restarted[..], &failed].concat());
        events::change_machines(cluster, [&restarted, &failed, &recovered], chooser);
    }
    Applied { control_plane: Some(control_plane), ..Applied::default() }
}

fn refuse(cluster: &mut Cluster, why: &str) -> Applied {
    cluster.begin_event();
    Applied { refusals: vec![why.to_owned()], ..Applied::default() }
}

fn scale(
    cluster: &mut Cluster,
    id: WorkloadId,
    count: u64,
    chooser: &mut dyn Chooser,
) -> Result<Applied, LookupError> {
    let state = cluster.workload(id);
    if state.spec.is_daemon_set() {
        let why = "A DaemonSet has no replicas to scale: it runs one pod on each node.";
        return Ok(refuse(cluster, why));
    }
    if state.spec.is_job() || !state.restores.is_empty() {
        return Ok(refuse(
            cluster,
            "Its controller decides how many pods it has, so it cannot be scaled here.",
        ));
    }
    let replicas = u32::try_from(count)
        .ok()
        .filter(|&count| count <= limits::REPLICAS)
        .ok_or_else(|| limits::too_many_replicas(count))?;
    limits::check_effort(&state.spec, replicas, cluster.node_slots())?;
    cluster.check_size(&Objects::default(), replicas.saturating_sub(state.replicas).into())?;
    events::scale(cluster, id, replicas, chooser);
    Ok(Applied { scaled: Some(id), ..Applied::default() })
}

fn rollout(cluster: &mut Cluster, id: WorkloadId, chooser: &mut dyn Chooser) -> Applied {
    let refusal = match cluster.workload(id).spec.controller {
        Controller::ReplicaSet => {
            "A ReplicaSet has no rollouts: it keeps its pods when its template changes."
        }
        Controller::Deployment { paused: Some(_), .. } => "The Deployment is paused.",
        Controller::Rollout(ref rollout) if rollout.paused.is_some() => "The Rollout is paused.",
        _ => {
            events::rollout(cluster, id, chooser);
            return stuck_among(cluster, controllers::rolled_with(cluster, id));
        }
    };
    refuse(cluster, refusal)
}

fn apply_file(
    cluster: &mut Cluster,
    changes: &Changes,
    file: &str,
    chooser: &mut dyn Chooser,
) -> Result<Applied, LookupError> {
    let change = changes.iter().find(|(name, change)| name == file && !change.is_empty());
    let Some((_, change)) = change else {
        let message = format!("`{file}` holds no Kubernetes object");
        return Err(LookupError::Unsupported(InputError::new(message)));
    };
    cluster.check_size(change, 0)?;
    for pool in change.pools.iter() {
        cluster.check_pool_size(&pool.name, pool.count.map_or(0, |count| count.value as usize))?;
    }
    let refusals = refusals::refused_objects(cluster, change);
    let mut change = change.clone();
    change.retain(|name| !refusals.contains_key(name));
    // Lifting a pause starts the rollout of a template that was changed earlier.
    let revision = |cluster: &Cluster, id| {
        let state = cluster.workload(id);
        (state.current.number, state.spec.rolls_by_itself() || state.old.is_empty())
    };
    let before = cluster.workload_ids().map(|id| (id, revision(cluster, id))).collect_vec();
    events::apply(cluster, &change, chooser);
    let rolling = before.into_iter().filter(|&(id, was)| {
        revision(cluster, id) != was && cluster.workload(id).spec.rolls_by_itself()
    });
    Ok(Applied {
        refusals: refusals.into_values().collect(),
        objects: Some(Box::new(change)),
        ..stuck_among(cluster, rolling.map(|(id, _)| id))
    })
}

/// Whether the event asks something of an API server that is down. It is an error if the event
/// names what the cluster lacks, since it may be meant for another platform.
fn lacks_api_server(
    cluster: &Cluster,
    changes: &Changes,
    event: &Event,
) -> Result<bool, LookupError> {
    if !cluster.is_control_plane_down() {
        return Ok(false);
    }
    match event {
        Event::Drain(nodes) | Event::Undrain(nodes) | Event::Upgrade { nodes, .. } => {
            lookup::nodes(cluster, nodes).map(|_| true)
        }
        Event::Scale { id, .. } => Ok(lookup::workload(cluster, id).is_ok()),
        Event::Rollout(id) => lookup::releasable(cluster, id).map(|_| true),
        Event::Delete(id) => lookup::object(cluster, id).map(|_| true),
        Event::Apply(file) => Ok(changes.iter().any(|(name, it)| name == file && !it.is_empty())),
        _ => Ok(false),
    }
}
