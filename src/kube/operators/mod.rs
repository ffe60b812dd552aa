//! What operators make of their custom resources.
//!
//! A `mapping` is data: the built-in ones are in `operators/`, and users add their own. `manifests`
//! writes ordinary manifests from it, and `expand` reads those, so no check knows an operator's name.

mod condition;
mod eck;
mod existing;
mod expand;
mod expression;
mod findings;
mod joins;
mod kubevirt;
mod manifests;
mod mapping;
mod path;
mod pod_template;
mod resources;
mod rook;
mod scope;

pub use expand::Expansion;
pub use findings::OperatedObjects;
pub use mapping::{operator_kinds, read_mappings};
