//! Notes about Kubernetes.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeNote {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeReason {}
