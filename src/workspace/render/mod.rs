//! `--render`: runs the user's Helm and Kustomize, and follows Flux and Argo CD.
//!
//! `survey` finds the roots, `follow` renders all that each deploys, and `environments` joins the
//! results. The repository is not trusted: `repository` keeps every path inside it, and `tools`
//! shows the programs nothing but a copy of the files that were checked.

mod argo;
mod context;
mod environments;
mod fetch;
mod flux;
mod follow;
mod helm;
mod kustomize;
mod object;
mod overrides;
mod parse;
mod renderer;
mod repository;
mod root;
mod survey;
mod tools;
mod trace;
mod tree;
mod yaml;

pub use environments::Rendered;
pub use fetch::cache_folder;
#[cfg(fuzzing)]
pub use flux::fuzzing::substitute;
pub use overrides::override_for;
pub use renderer::{PLAIN_FILES, Settings, render, repositories};
