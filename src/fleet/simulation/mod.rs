//! Simulates events on the hub. KubeFleet leaves nothing to chance, so the chooser is never asked.

mod steps;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hub::{Blocked, Hub, Move};
use super::model::{ClusterId, PlacementType};
use super::shortfall;
use super::state::{HubPlacement, Member};
use crate::finding::{FleetNote, Notes};
use crate::meta::ObjectName;
use crate::platform::PlatformKind;
use crate::sim::{
    Chooser, Event, LookupError, NodeSelection, NodeState, NodeStatus, Outcome, PlacementState,
    Simulation, Snapshot, Step,
};
use crate::source::InputError;
use crate::words;

impl Simulation for Hub<'_> {
    fn settle(&mut self, _: &mut dyn Chooser) -> Step {
        let evicted = self.settle_input();
        let mut step = steps::evicted(self, &evicted);
        step.details
            .extend(self.refused_changes.iter().map(|(name, why)| steps::refusal(name, why)));
        step
    }

    fn apply(&mut self, event: &Event, _: &mut dyn Chooser) -> Result<Step, LookupError> {
        match event {
            Event::Fail(clusters) => self.fail(clusters),
            Event::Recover(clusters) => {
                self.select(clusters)?
                    .into_iter()
                    .for_each(|id| self.members.set_healthy(id, true));
                Ok(self.reschedule(None))
            }
            Event::Drain(clusters) => {
                let evicted = self.drain(&self.select(clusters)?);
                let step = steps::evicted(self, &evicted);
                let outcome =
                    if evicted.blocked.is_empty() { step.outcome } else { Outcome::Blocked };
                Ok(Step { outcome, ..step })
            }
            Event::Undrain(clusters) => {
                let clusters = self.select(clusters)?;
                clusters.iter().for_each(|&id| self.members.set_cordoned(id, false));
                self.blocked_drains.retain(|blocked| !clusters.contains(&blocked.cluster));
                Ok(self.reschedule(None))
            }
            Event::Scale { id, count } => self.scale(id, *count),
            Event::Delete(id) => self.delete(id),
            Event::Apply(file) => self.apply_file(file),
            _ => Err(LookupError::unsupported(event, PlatformKind::KubeFleet)),
        }
    }

    fn snapshot(&self) -> Snapshot {
        let undrained: FxHashSet<_> = self.undrained().collect();
        let status = |member: &Member| match member.ineligible() {
            Some(_) => NodeStatus::Failed,
            None if member.is_cordoned() && !undrained.contains(&member.id) => NodeStatus::Drained,
            None => NodeStatus::Up,
        };
        let nodes = self.members.iter().map(|member| NodeState {
            guest: None,
            name: member.spec.name().to_string(),
            zone: None,
            status: status(member),
            load: None,
        });
        // Many placements are on the same clusters, and share one list of their names.
        let mut lists = FxHashMap::<Vec<ClusterId>, Arc<[String]>>::default();
        let names = |ids: &Vec<ClusterId>| {
            ids.iter().map(|&id| self.fleet().cluster_name(id).to_owned()).collect()
        };
        let placements = self.placements.iter().map(|(id, placement)| {
            let reason = shortfall::summary(self, placement);
            let clusters = lists.entry(placement.clusters()).or_insert_with_key(names).clone();
            PlacementState { id: id.to_string(), clusters, satisfied: reason.is_none(), reason }
        });
        Snapshot { nodes: nodes.collect(), placements: placements.collect(), ..Snapshot::default() }
    }

    fn is_held_up(&self) -> bool {
        self.undrained().next().is_some() || self.placements.values().any(HubPlacement::is_stuck)
    }

    fn notes(&self, notes: &mut Notes) {
        self.note_assumptions(notes);
        let mut down = self.members.iter().filter(|member| member.ineligible().is_some());
        if down.any(|member| self.placements.values().any(|placement| placement.holds(member.id))) {
            notes.add(FleetNote::NoFailover);
        }
    }
}

impl Hub<'_> {
    pub fn select(&self, selection: &NodeSelection) -> Result<Vec<ClusterId>, LookupError> {
        let named = self.members.iter().map(|member| (member.id, &**member.spec.name()));
        selection.resolve("member cluster", named, |id, key| {
            self.members.get(id)?.spec.meta.labels.get(key).map(|value| &**value)
        })
    }

    /// The clusters whose drain was blocked by a placement that is still there.
    fn undrained(&self) -> impl Iterator<Item = ClusterId> {
        let stays = |blocked: &&Blocked| {
            let placement = self.placements.get(&blocked.placement);
            placement.is_some_and(|one| self.has_resources(one, blocked.cluster))
        };
        self.blocked_drains.iter().filter(stays).map(|blocked| blocked.cluster)
    }

    /// Nothing is scheduled: no placement gives a failed cluster up, and none gains by it.
    fn fail(&mut self, selection: &NodeSelection) -> Result<Step, LookupError> {
        let failed = self.select(selection)?;
        failed.iter().for_each(|&id| self.members.set_healthy(id, false));
        let is_hit = |placement: &&HubPlacement| failed.iter().any(|&id| placement.is_on(id));
        let hit = self.placements.values().filter(is_hit).collect_vec();
        let down = hit.iter().filter(|placement| self.running_on(placement).next().is_none());
        let down = words::list(down.map(|placement| &placement.spec.meta.name));
        let mut details = Vec::new();
        if !hit.is_empty() {
            let stay = if hit.len() == 1 { "stays" } else { "stay" };
            let names = words::list(hit.iter().map(|placement| &placement.spec.meta.name));
            details.push(format!("KubeFleet does not fail over: {names} {stay} on what failed."));
        }
        if !down.is_empty() {
            details.push(format!("No healthy cluster is left to {down}."));
        }
        Ok(Step { details, ..Step::default() })
    }

    fn scale(&mut self, typed: &str, count: u64) -> Result<Step, LookupError> {
        let placement = self.find_placement(typed)?;
        let name = placement.spec.meta.name.clone();
        let error = match placement.spec.errors.first() {
            Some(error) => Some(error.message.clone()),
            None if placement.kind() != PlacementType::PickN => {
                Some(format!("a {} policy cannot have `numberOfClusters`", placement.kind()))
            }
            None => i32::try_from(count).is_err().then(|| format!("{count} is too large a number")),
        };
        if let Some(error) = error {
            let details = vec![steps::refusal(&name, &InputError::new(error))];
            return Ok(Step { outcome: Outcome::Refused, details, ..Step::default() });
        }
        self.placements
            .entry(name.clone())
            .and_modify(|placement| placement.number = count as usize);
        let moves = self.schedule(vec![name]);
        Ok(steps::moved(self, &moves))
    }

    fn delete(&mut self, typed: &str) -> Result<Step, LookupError> {
        let clusters = self.members.iter().map(|one| (one.spec.meta.name.clone(), Some(one.id)));
        let objects = clusters.chain(self.placements.keys().map(|name| (name.clone(), None)));
        let objects = objects.map(|(name, cluster)| (name.clone(), (name, cluster)));
        // A disruption budget has its placement's name, so it is meant only if nothing else is.
        let moved = match ObjectName::resolve(typed, "member cluster or placement", objects) {
            Ok((_, Some(cluster))) => {
                self.members.remove(cluster);
                None
            }
            Ok((placement, None)) => self.remove_placement(&placement),
            Err(error) => {
                let budgets = self.disruption_budgets.values();
                let budgets = budgets.map(|budget| (budget.meta.name.clone(), budget.placement()));
                let name =
                    ObjectName::resolve(typed, "disruption budget", budgets).or(Err(error))?;
                self.disruption_budgets.remove(&name);
                None
            }
        };
        Ok(self.reschedule(moved))
    }

    /// As with kubectl, an object that is refused does not stop the others of its file.
    fn apply_file(&mut self, file: &str) -> Result<Step, LookupError> {
        let batch = self.fleet().changes.get(file);
        let Some(batch) = batch.filter(|one| !one.is_empty() || !one.namespace_labels.is_empty())
        else {
            let message = format!("{file} has no KubeFleet object");
            return Err(LookupError::Unknown(InputError::new(message)));
        };
        self.put_clusters_and_namespaces(batch);
        let mut refusals = Vec::new();
        for placement in batch.placements.iter() {
            let error = self.put_placement(placement).err();
            refusals.extend(error.map(|error| steps::refusal(&placement.meta.name, &error)));
        }
        for budget in batch.disruption_budgets.iter() {
            let error = self.put_disruption_budget(budget).err();
            refusals.extend(error.map(|error| steps::refusal(&budget.meta.name, &error)));
        }
        let mut moves = self.schedule_all();
        let mut evicted = self.run_evictions(batch);
        moves.append(&mut evicted.moves);
        evicted.moves = moves;
        let mut step = steps::evicted(self, &evicted);
        step.outcome =
            if refusals.is_empty() { step.outcome } else { step.outcome.max(Outcome::Refused) };
        step.details.extend(refusals);
        Ok(step)
    }

    /// Schedules everything, and reports that after a move already made.
    fn reschedule(&mut self, moved: Option<Move>) -> Step {
        let moves = moved.into_iter().chain(self.schedule_all()).collect_vec();
        steps::moved(self, &moves)
    }
}
