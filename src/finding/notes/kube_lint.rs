//! Notes about what `lint` could not tell of a Kubernetes cluster.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeLintNote {}
