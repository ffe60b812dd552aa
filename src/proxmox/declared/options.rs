//! The cluster-wide options of `datacenter.cfg`.

#[derive(Clone, Copy, Debug, Default)]
pub struct Scheduling {
    pub scheduler: Scheduler,
    pub rebalance_on_start: bool,
    pub auto_rebalance: AutoRebalance,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Basic,
    Static,
    Dynamic,
}

impl Scheduler {
    pub const WORDS: [(&str, Self); 3] =
        [("basic", Self::Basic), ("static", Self::Static), ("dynamic", Self::Dynamic)];
}

#[derive(Clone, Copy, Debug)]
pub struct AutoRebalance {
    pub enabled: bool,
    /// The imbalance, from 0 to 1, above which guests are moved.
    pub threshold: f64,
    /// The share of the imbalance that a move must remove.
    pub margin: f64,
    /// For how many rounds the imbalance must last.
    pub hold_rounds: u32,
    pub method: RebalanceMethod,
}

impl Default for AutoRebalance {
    fn default() -> Self {
        let method = RebalanceMethod::BruteForce;
        Self { enabled: false, threshold: 0.3, margin: 0.1, hold_rounds: 3, method }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RebalanceMethod {
    BruteForce,
    Topsis,
}

impl RebalanceMethod {
    pub const WORDS: [(&str, Self); 2] =
        [("bruteforce", Self::BruteForce), ("topsis", Self::Topsis)];
}

/// What HA does with a node's resources when the node is rebooted or shut down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShutdownPolicy {
    /// `Freeze` for a reboot, `Failover` for a shutdown.
    #[default]
    Conditional,
    Freeze,
    Failover,
    Migrate,
}

impl ShutdownPolicy {
    pub const WORDS: [(&str, Self); 4] = [
        ("conditional", Self::Conditional),
        ("freeze", Self::Freeze),
        ("failover", Self::Failover),
        ("migrate", Self::Migrate),
    ];
}
