//! Kubernetes `lint` and `rules`.

pub mod fixes;
