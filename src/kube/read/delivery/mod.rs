//! Reads Flagger's Canary and Argo's Rollout.

mod canary;
mod fields;
mod rollout;
mod validation;

pub use canary::canary;
pub use rollout::rollout;
