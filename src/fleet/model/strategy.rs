//! A placement's `spec.strategy`: how fast its resources move between clusters.

use crate::meta::{IntOrPercent, Located};
use crate::source::Span;

#[derive(Clone, Default)]
pub struct Strategy {
    /// Where `type: External` is written. Update runs then roll it out, and they are not modelled.
    pub external: Option<Span>,
    pub max_unavailable: Option<Located<IntOrPercent>>,
    pub max_surge: Option<Located<IntOrPercent>>,
    /// Where `applyStrategy.type: ReportDiff` is written. Nothing is applied then.
    pub reports_diff: Option<Span>,
    /// `deleteStrategy.propagationPolicy: Abandon`.
    pub abandons: bool,
}

impl Strategy {
    /// How many of `target` clusters may lack the resources during a rollout.
    pub fn unavailable(&self, target: usize) -> usize {
        scaled(self.max_unavailable, target)
    }

    /// How many clusters above `target` may have them.
    pub fn surge(&self, target: usize) -> usize {
        scaled(self.max_surge, target)
    }
}

/// Unlike a Deployment's, both limits round up.
fn scaled(limit: Option<Located<IntOrPercent>>, target: usize) -> usize {
    let limit = limit.map_or(IntOrPercent::Percent(25), |limit| limit.value);
    limit.rounded_up(target as u32) as usize
}
