//! What every simulation shares: events, steps, snapshots, the chooser and the run itself.

mod chooser;
mod event;
mod lookup;
mod run;
mod scenario;
mod selection;
mod shared_list;
mod snapshot;
mod step;

pub use chooser::{Choice, Chooser, OptionNames, Recorder, Replay, Seeded, Symmetry, Tie, TieKind};
pub use event::{DisarmMode, Event, MachineChange};
pub use lookup::{LookupError, ambiguous};
pub use run::{Keep, Moved, Run, Simulation, Stage, run};
pub use scenario::{Scenario, ScenarioEvent, ScenarioFile};
pub use selection::NodeSelection;
pub use shared_list::SharedList;
pub use snapshot::{
    Guest, Load, NodeMemory, NodeState, NodeStatus, PlacementState, Snapshot, UnitState,
    WorkloadState,
};
pub use step::{Action, Outcome, Step};
