//! Runs events on the clusters of an input.

use super::{Chooser, Event, LookupError, ScenarioEvent, Snapshot, Step, ambiguous};
use crate::finding::Notes;
use crate::progress::{self, Task};
use crate::source::Result;

/// One platform's cluster in motion.
pub trait Simulation {
    /// Runs the input as given until nothing changes any more. Called once, before any event.
    fn settle(&mut self, chooser: &mut dyn Chooser) -> Step;

    /// Applies one event, and runs until nothing changes any more. An error leaves the cluster as it was.
    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError>;

    fn snapshot(&self) -> Snapshot;

    /// After those of the platform that it runs on, if it simulates that too.
    fn snapshots(&self) -> Vec<Snapshot> {
        vec![self.snapshot()]
    }

    /// What is not where it was once the input had settled, in the order in which to move it back.
    fn moved(&self) -> Vec<Moved> {
        Vec::new()
    }

    /// Whether an event that was stuck or blocked still is: a later one may have freed it.
    fn is_held_up(&self) -> bool;

    /// What the run so far assumed or left out.
    fn notes(&self, notes: &mut Notes);
}

/// A guest that did not end where it began.
pub struct Moved {
    pub id: String,
    pub from: String,
    pub to: String,
    /// The command that moves it back, or why none would.
    pub way_back: Result<String, String>,
}

/// Which states a run keeps. Taking one costs as much as the cluster is large.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Last,
    FirstAndLast,
    Every,
}

pub struct Stage {
    /// `None` for the start.
    pub event: Option<Event>,
    pub step: Step,
    /// The state afterwards, one snapshot a platform; empty where it was not kept.
    pub state: Vec<Snapshot>,
}

impl Stage {
    pub fn title(&self) -> String {
        self.event.as_ref().map_or("settle".to_owned(), Event::to_string)
    }
}

pub struct Run {
    /// The start, then one stage for each event.
    pub stages: Vec<Stage>,
    /// Empty after a single event other than an upgrade, whose step shows it all.
    pub moved: Vec<Moved>,
    ends_held_up: bool,
}

impl Run {
    pub fn end_state(&self) -> &[Snapshot] {
        self.stages.last().map_or(&[], |stage| &stage.state)
    }

    /// Whether it ends with nothing unplaced, stuck or blocked.
    pub fn went_well(&self) -> bool {
        self.end_state().iter().all(Snapshot::is_all_placed) && !self.ends_held_up
    }
}

/// Each event goes to every platform that knows what it names.
pub fn run(
    clusters: &mut [Box<dyn Simulation + '_>],
    events: &[ScenarioEvent],
    chooser: &mut dyn Chooser,
    keep: Keep,
) -> Result<Run> {
    let state = |clusters: &[Box<dyn Simulation + '_>], index: usize| {
        let kept = index == events.len() || keep == Keep::Every || index == 0 && keep != Keep::Last;
        clusters.iter().filter(|_| kept).flat_map(|cluster| cluster.snapshots()).collect()
    };
    let _task = Task::new("Placing everything");
    let step = Step::join(clusters.iter_mut().map(|cluster| cluster.settle(chooser)));
    let mut stages = vec![Stage { event: None, step, state: state(clusters, 0) }];
    for ScenarioEvent { event, span } in progress::counted("Simulating events", events) {
        let step = apply_to_all(clusters, event, chooser).map_err(|mut error| {
            error.message = format!("`{event}`: {}", error.message);
            error.span = error.span.or(*span);
            error
        })?;
        let mut state: Vec<Snapshot> = state(clusters, stages.len());
        let earlier = &stages[stages.len() - 1].state;
        state.iter_mut().zip(earlier).for_each(|(now, earlier)| now.share_with(earlier));
        stages.push(Stage { event: Some(event.clone()), step, state });
    }
    let is_long =
        events.len() > 1 || events.iter().any(|it| matches!(it.event, Event::Upgrade { .. }));
    let moved = clusters.iter().filter(|_| is_long).flat_map(|cluster| cluster.moved()).collect();
    Ok(Run { stages, moved, ends_held_up: clusters.iter().any(|cluster| cluster.is_held_up()) })
}

fn apply_to_all(
    clusters: &mut [Box<dyn Simulation + '_>],
    event: &Event,
    chooser: &mut dyn Chooser,
) -> Result<Step> {
    let steps = LookupError::gather(clusters.iter_mut().map(|c| c.apply(event, chooser)))?;
    match event.id() {
        Some(id) if steps.len() > 1 => Err(ambiguous(id)),
        _ => Ok(Step::join(steps)),
    }
}
