//! Does with Kustomizations and HelmReleases what Flux's controllers would.

mod changes;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ignore;
mod kustomization;
mod objects;
mod release;
mod sources;
mod substitute;

pub use kustomization::{build, has_its_inputs, listing};
pub use objects::Objects;
pub use release::render_release;
