//! What `verify` needs of Kubernetes.

mod trial;

pub use trial::{Lost, Upset};
