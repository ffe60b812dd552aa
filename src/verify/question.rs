//! What `verify` is asked.

/// Enough for some seconds of searching.
pub const DEFAULT_BUDGET: u64 = 20_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The most nodes, or values of `domain`, that fail at once. 0 if failures are not checked.
    pub failures: usize,
    /// The label whose values fail together. `None` for single nodes.
    pub domain: Option<String>,
    pub drains: bool,
    pub rollouts: bool,
    pub require: Require,
    pub ties: Ties,
    pub seed: u64,
    /// In steps, for each platform. A step is about one look at one node or unit.
    pub budget: u64,
}

/// What must be true after a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Require {
    /// Once the cluster settles, all that ran before runs again.
    #[default]
    Recovery,
    /// At the instant of failure, all that has several replicas keeps one.
    Uptime,
}

impl Require {
    pub fn name(self) -> &'static str {
        match self {
            Require::Recovery => "recovery",
            Require::Uptime => "uptime",
        }
    }
}

/// Which ways of settling ties the claim covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    #[default]
    All,
    Seeded,
}

impl Ties {
    pub fn name(self) -> &'static str {
        match self {
            Ties::All => "all",
            Ties::Seeded => "seeded",
        }
    }
}
