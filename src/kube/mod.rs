//! Kubernetes: the default scheduler and the workload controllers of version 1.34, on files.

mod limits;
mod model;
mod read;
