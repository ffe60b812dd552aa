//! What Kubernetes and KubeFleet share: object names, labels, selectors, taints and quantities.

mod definitions;
mod int_or_percent;
mod interner;
mod labels;
mod located;
mod name;
mod object;
mod quantity;
mod selector;
pub mod syntax;
mod taint;

pub use definitions::{Definitions, Object};
pub use int_or_percent::IntOrPercent;
pub use interner::Interner;
pub use labels::Labels;
pub use located::{Located, read_each};
pub use name::ObjectName;
pub use object::{Metadata, TypeMeta};
pub use quantity::Quantity;
pub use selector::{Operator, Requirement, Selector};
pub use taint::{Effect, Taint, Toleration};

/// A string that is cheap to copy.
pub type Text = std::sync::Arc<str>;
