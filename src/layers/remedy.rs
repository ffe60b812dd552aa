//! Changes that may save a service when a host fails: rules for its guests, or a spread over hosts.

use itertools::Itertools;

use super::hosts::Hosts;
use crate::edit::Fix;
use crate::kube::{KubeChange, KubeWorld, Replicas};
use crate::meta::Text;
use crate::sim::Seeded;
use crate::verify::{Cause, Counterexample, Loss, Proposal, Question, Require, World};

/// For how many of the lost services changes are proposed.
const MOST_SERVICES: usize = 4;

/// Both clusters. The one of Kubernetes has yet to settle.
#[derive(Clone, Copy)]
pub struct Input<'r, 'a> {
    pub kube: &'r KubeWorld<'a>,
    pub hosts: &'r Hosts<'a>,
}

pub enum Change {
    Kube(KubeChange),
    /// Puts these guests under HA, and keeps them apart.
    Separate {
        guests: Vec<String>,
        fix: Fix,
        costs_failover: bool,
    },
}

impl Change {
    pub fn fix(&self) -> Option<&Fix> {
        match self {
            Change::Kube(change) => KubeWorld::fix(change),
            Change::Separate { fix, .. } => Some(fix),
        }
    }
}

fn from_kube(Proposal { change, text, place }: Proposal<KubeChange>) -> Proposal<Change> {
    Proposal { change: Change::Kube(change), text, place }
}

pub fn proposals(
    input: Input,
    question: &Question,
    found: &[Counterexample],
) -> Vec<Proposal<Change>> {
    let is_on_hosts =
        |it: &Counterexample| it.events.last().is_some_and(|it| input.hosts.are_named_by(it));
    let (on_hosts, others): (Vec<_>, Vec<_>) = found.iter().cloned().partition(is_on_hosts);
    let mut proposals = Vec::new();
    if !others.is_empty() {
        proposals.extend(input.kube.proposals(question, &others).into_iter().map(from_kube));
    }
    if on_hosts.is_empty() {
        return proposals;
    }
    // A remedy is tried on the pods alone, so it must not break the claim about the guests.
    let needs_failover = question.require != Require::Uptime || question.drains || question.upgrade;
    let harms_guests = |it: &Proposal<Change>| {
        needs_failover && matches!(it.change, Change::Separate { costs_failover: true, .. })
    };
    let services = settled_replicas(input.kube, question.seed);
    let lost = on_hosts.iter().flat_map(|it| &it.losses).map(root).unique().take(MOST_SERVICES);
    for replicas in lost.flat_map(|id| services.iter().filter(move |it| it.ids.contains(id))) {
        proposals.extend(spread(input, replicas));
        proposals.extend(
            separations(input, replicas)
                .filter_map(|guests| separate(input, guests))
                .filter(|it| !harms_guests(it))
                .map(with_command),
        );
    }
    proposals.into_iter().unique_by(|proposal| proposal.text.clone()).collect()
}

pub fn settled_replicas(input: &KubeWorld, seed: u64) -> Vec<Replicas> {
    let mut settled = input.clone();
    settled.settle(&mut Seeded(seed));
    settled.replicas()
}

/// The service whose own outage the loss comes from.
fn root(loss: &Loss) -> &String {
    match &loss.cause {
        Cause::Dependency(cause) => cause.chain.first().map_or(&loss.id, |first| &first.on),
        _ => &loss.id,
    }
}

/// `None` unless the Nodes are labelled with their hosts.
pub fn spread(input: Input, replicas: &Replicas) -> Option<Proposal<Change>> {
    let (key, [id]) = (input.hosts.guests.host_label.as_ref()?, &replicas.ids[..]) else {
        return None;
    };
    input.kube.spread_over(id, key).map(from_kube)
}

/// The sets of guests that are worth keeping apart: those that run its pods, and with them those of
/// all workers, which its pods may move to.
pub fn separations(input: Input, replicas: &Replicas) -> impl Iterator<Item = Vec<String>> + use<> {
    let guests = &input.hosts.guests.by_node;
    let own = replicas.nodes.iter().flatten().collect_vec();
    let workers = guests.keys().filter(|node| !input.kube.runs_control_plane(node));
    let ids = |nodes: Vec<_>| {
        let own = nodes.into_iter().filter_map(|node: &Text| guests.get(node));
        own.map(|guest| guest.id.clone()).sorted().dedup().collect_vec()
    };
    [ids(own.clone()), ids(own.into_iter().chain(workers).collect())].into_iter().dedup()
}

pub fn separate(input: Input, guests: Vec<String>) -> Option<Proposal<Change>> {
    let (separation, _) = input.hosts.proxmox.separated(&guests)?;
    let change =
        Change::Separate { guests, fix: separation.fix, costs_failover: separation.costs_failover };
    Some(Proposal { change, text: separation.text, place: None })
}

/// A remedy is shown by its text alone.
fn with_command(mut proposal: Proposal<Change>) -> Proposal<Change> {
    let command = proposal.change.fix().and_then(|fix| fix.command.as_ref());
    proposal.text.extend(command.map(|command| format!(": `{command}`")));
    proposal
}

pub fn apply<'a>(input: Input<'_, 'a>, changes: &[&Change]) -> Option<(KubeWorld<'a>, Hosts<'a>)> {
    let (mut proxmox, mut above) = (input.hosts.proxmox.clone(), Vec::new());
    for change in changes {
        match change {
            Change::Kube(change) => above.push(change),
            Change::Separate { guests, .. } => proxmox = proxmox.separated(guests)?.1,
        }
    }
    let kube = if above.is_empty() { input.kube.clone() } else { input.kube.changed(&above)? };
    Some((kube, Hosts { proxmox, guests: input.hosts.guests }))
}
