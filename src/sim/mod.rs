//! What every simulation shares: events, steps, snapshots, the chooser and the run itself.

mod chooser;
mod event;
mod run;
mod scenario;
mod snapshot;
mod step;

pub use chooser::{Choice, Chooser, Insight, Recorder, Replay, Seeded, Tie, TieKind};
pub use event::{Event, LookupError, NodeSelection};
pub use run::{Keep, Run, Simulation, Stage, ambiguous, run};
pub use scenario::{Scenario, ScenarioEvent};
pub use snapshot::{
    Load, NodeState, NodeStatus, PlacementState, Snapshot, UnitState, WorkloadState,
};
pub use step::{Action, Outcome, Step};
