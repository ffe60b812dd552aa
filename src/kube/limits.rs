//! Limits on the size of a cluster, set well above the largest that Kubernetes supports.

use crate::source::{InputError, limits};

/// The replicas of one workload.
pub const REPLICAS: u32 = 150_000;
/// The pods that an input lists and its workloads want, together.
pub const PODS: u64 = 1_000_000;

pub fn too_many_replicas(replicas: u64) -> InputError {
    limits::passed(&format!("a workload of {replicas} replicas"), REPLICAS)
}
