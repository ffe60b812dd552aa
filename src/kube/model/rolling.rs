//! How many pods a rolling update may add and take away at once.

pub use crate::meta::IntOrPercent;
use crate::meta::Located;

/// The fields of `rollingUpdate`, as written.
#[derive(Clone, Debug, Default)]
pub struct Rolling {
    pub max_surge: Option<Located<IntOrPercent>>,
    pub max_unavailable: Option<Located<IntOrPercent>>,
}

/// How many pods a rolling update may add and take away at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RolloutLimits {
    pub surge: u32,
    pub unavailable: u32,
}

impl Rolling {
    pub fn deployment_limits(&self, replicas: u32) -> RolloutLimits {
        let or_default = |field: Option<Located<IntOrPercent>>| {
            field.map_or(IntOrPercent::Percent(25), |field| field.value)
        };
        let surge = or_default(self.max_surge).rounded_up(replicas);
        let unavailable = or_default(self.max_unavailable).rounded_down(replicas);
        let limits = RolloutLimits::moving(surge, unavailable);
        RolloutLimits { unavailable: limits.unavailable.min(replicas), ..limits }
    }

    /// Whether a percentage is written.
    pub fn is_relative(&self) -> bool {
        let mut written = self.max_surge.iter().chain(&self.max_unavailable);
        written.any(|field| matches!(field.value, IntOrPercent::Percent(_)))
    }

    pub fn daemon_set_limits(&self, nodes: u32) -> RolloutLimits {
        let surge = self.max_surge.map_or(0, |field| field.rounded_up(nodes));
        RolloutLimits::moving(
            surge,
            self.max_unavailable.map_or(1, |field| field.rounded_up(nodes)),
        )
    }
}

impl RolloutLimits {
    /// Where both come to nothing, the controllers take one pod away all the same.
    fn moving(surge: u32, unavailable: u32) -> Self {
        Self { surge, unavailable: if surge == 0 { unavailable.max(1) } else { unavailable } }
    }
}
