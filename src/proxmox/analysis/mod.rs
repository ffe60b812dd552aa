//! The one what-if behind `lint` and `verify`: run a scenario, and tell what it does to each service.

mod certainty;
mod failover;
mod results;
mod services;
mod timeline;

pub use failover::{Shortage, SingleFailures, Weakness};
pub use services::{Subject, services};
pub use timeline::Timeline;
