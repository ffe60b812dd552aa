//! Does with Applications and ApplicationSets what Argo CD would.

mod application;
mod repository;
mod set;
mod variables;

pub use application::{destination, render_application, sources};
pub use set::applications;
