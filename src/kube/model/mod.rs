//! The objects of the input as written, with the spans that findings point at.

mod argo;
mod canary;
mod derived;
mod job;
mod node;
mod objects;
mod pod;
mod policy;
mod resources;
mod slip;
mod stand_ins;
mod webhook;
mod workload;

pub use argo::*;
pub use canary::*;
pub use derived::*;
pub use job::Job;
pub use node::*;
pub use objects::*;
pub use pod::*;
pub use policy::*;
pub use resources::*;
pub use slip::*;
pub use webhook::*;
pub use workload::*;
