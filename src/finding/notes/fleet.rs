//! Notes about KubeFleet.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FleetNote {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FleetReason {}
