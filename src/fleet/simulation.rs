//! Plays events on the hub. KubeFleet leaves nothing to chance, so the chooser is never asked.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::hub::{Cause, Hub, Move};
use super::model::{ClusterId, PlacementType};
use super::shortfall;
use crate::finding::{FleetNote, Notes};
use crate::meta::ObjectName;
use crate::platform::PlatformKind;
use crate::sim::{
    Action, Chooser, Event, LookupError, NodeSelection, NodeState, NodeStatus, Outcome,
    PlacementState, Simulation, Snapshot, Step,
};
use crate::source::InputError;
use crate::words;

/// More clusters than this in one move are counted in one action. The end state names them all.
const MOST_ACTIONS_PER_MOVE: usize = 50;

impl Simulation for Hub<'_> {
    fn settle(&mut self, _: &mut dyn Chooser) -> Step {
        let refusals = self.refused_changes.iter().map(|(name, why)| refusal(name, why)).collect();
        Step { details: refusals, ..self.settled(Vec::new()) }
    }

    fn apply(&mut self, event: &Event, _: &mut dyn Chooser) -> Result<Step, LookupError> {
        match event {
            Event::Fail(clusters) => self.fail(clusters),
            Event::Recover(clusters) => {
                self.select(clusters)?
                    .into_iter()
                    .for_each(|id| self.members.set_healthy(id, true));
                Ok(self.settled(Vec::new()))
            }
            Event::Scale { id, count } => self.scale(id, *count),
            Event::Delete(id) => self.delete(id),
            Event::Apply(file) => self.apply_file(file),
            _ => Err(LookupError::unsupported(event, PlatformKind::KubeFleet)),
        }
    }

    fn snapshot(&self) -> Snapshot {
        let nodes = self.members.iter().map(|member| NodeState {
            name: member.spec.name().to_string(),
            zone: None,
            status: if member.ineligible().is_some() { NodeStatus::Failed } else { NodeStatus::Up },
            load: None,
        });
        let name = |id| self.fleet().cluster_name(id).to_owned();
        let placements = self.placements.iter().map(|(id, placement)| PlacementState {
            id: id.to_string(),
            clusters: placement.clusters().into_iter().map(name).collect(),
            satisfied: placement.is_satisfied(),
            reason: shortfall::summary(self, placement),
        });
        Snapshot { nodes: nodes.collect(), placements: placements.collect(), ..Snapshot::default() }
    }

    fn is_held_up(&self) -> bool {
        false
    }

    fn notes(&self, notes: &mut Notes) {
        self.note_assumptions(notes);
        let is_down = |id| self.members.get(id).is_some_and(|member| member.ineligible().is_some());
        if self.placements.values().any(|placement| placement.clusters().into_iter().any(is_down)) {
            notes.add(FleetNote::NoFailover);
        }
    }
}

impl Hub<'_> {
    fn select(&self, selection: &NodeSelection) -> Result<Vec<ClusterId>, LookupError> {
        let named = self.members.iter().map(|member| (member.id, &**member.spec.name()));
        selection.resolve("member cluster", named, |id, key| {
            self.members.get(id)?.spec.meta.labels.get(key).map(|value| &**value)
        })
    }

    /// Nothing is scheduled: no placement gives a failed cluster up, and none gains by it.
    fn fail(&mut self, selection: &NodeSelection) -> Result<Step, LookupError> {
        let failed = self.select(selection)?;
        failed.iter().for_each(|&id| self.members.set_healthy(id, false));
        let failed: FixedBitSet = failed.iter().map(|id| id.index()).collect();
        let is_up = |id| self.members.get(id).is_some_and(|member| member.ineligible().is_none());
        let (mut struck, mut dark) = (Vec::new(), Vec::new());
        for (name, placement) in &self.placements {
            let clusters = placement.clusters();
            if clusters.iter().any(|id| failed.contains(id.index())) {
                struck.push(name);
                dark.extend((!clusters.into_iter().any(is_up)).then_some(name));
            }
        }
        let mut details = Vec::new();
        if !struck.is_empty() {
            let stay = if struck.len() == 1 { "stays" } else { "stay" };
            let names = words::list(struck);
            details.push(format!("KubeFleet does not fail over: {names} {stay} on what failed."));
        }
        if !dark.is_empty() {
            details.push(format!("No healthy cluster is left to {}.", words::list(dark)));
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
            let details = vec![refusal(&name, &InputError::new(error))];
            return Ok(Step { outcome: Outcome::Refused, details, ..Step::default() });
        }
        self.placements.entry(name).and_modify(|placement| placement.number = count as usize);
        Ok(self.settled(Vec::new()))
    }

    fn delete(&mut self, typed: &str) -> Result<Step, LookupError> {
        let clusters = self.members.iter().map(|one| (one.spec.meta.name.clone(), Some(one.id)));
        let objects = clusters.chain(self.placements.keys().map(|name| (name.clone(), None)));
        let objects = objects.map(|(name, cluster)| (name.clone(), (name, cluster)));
        let moves = match ObjectName::resolve(typed, "member cluster or placement", objects)? {
            (_, Some(cluster)) => {
                self.members.remove(cluster);
                Vec::new()
            }
            (placement, None) => self.remove_placement(&placement),
        };
        Ok(self.settled(moves))
    }

    /// As with kubectl, an object that is refused does not stop the others of its file.
    fn apply_file(&mut self, file: &str) -> Result<Step, LookupError> {
        let batch = self.fleet().changes.get(file);
        let Some(batch) = batch.filter(|one| !one.is_empty() || !one.namespace_labels.is_empty())
        else {
            let message = format!("{file} has no MemberCluster or placement");
            return Err(LookupError::Unknown(InputError::new(message)));
        };
        self.put_clusters_and_namespaces(batch);
        let details = (batch.placements.iter())
            .filter_map(|one| Some(refusal(&one.meta.name, &self.put_placement(one).err()?)))
            .collect_vec();
        let outcome = if details.is_empty() { Outcome::Done } else { Outcome::Refused };
        Ok(Step { outcome, details, ..self.settled(Vec::new()) })
    }

    /// Schedules everything, and reports that after the moves already made.
    fn settled(&mut self, mut moves: Vec<Move>) -> Step {
        moves.extend(self.schedule_all());
        Step {
            actions: moves.iter().flat_map(|one| self.actions(one)).collect(),
            ..Step::default()
        }
    }

    fn actions(&self, Move { placement, cause, clusters }: &Move) -> Vec<Action> {
        let reason = match cause {
            Cause::Picked(PlacementType::PickAll) => "passes every filter",
            Cause::Picked(PlacementType::PickN) => "ranks highest of what is left",
            Cause::Picked(PlacementType::PickFixed) => "named in the policy",
            Cause::ClusterLeft => "no longer in the fleet",
            Cause::NumberFell => "ranks lowest, and fewer are wanted",
            Cause::PolicyChanged => "not picked under the new policy",
            Cause::PlacementDeleted => "the placement was deleted",
        };
        let action = |cluster: Option<String>, reason: String| {
            let (verb, from, to) = match cause {
                Cause::Picked(_) => ("pick", None, cluster),
                _ => ("drop", cluster, None),
            };
            Action { verb, id: placement.to_string(), workload: None, from, to, reason }
        };
        if clusters.len() > MOST_ACTIONS_PER_MOVE {
            return vec![action(None, format!("{} clusters: {reason}", clusters.len()))];
        }
        let names = clusters.iter().map(|&id| self.fleet().cluster_name(id).to_owned());
        names.map(|name| action(Some(name), reason.to_owned())).collect()
    }
}

fn refusal(placement: &ObjectName, error: &InputError) -> String {
    format!("The hub refuses {placement}: {}.", error.message)
}
