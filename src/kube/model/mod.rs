//! The objects of the input as written, with the spans that findings point at.

mod node;
mod objects;
mod pod;
mod policy;
mod resources;
mod workload;

pub use node::*;
pub use objects::*;
pub use pod::*;
pub use policy::*;
pub use resources::*;
pub use workload::*;
