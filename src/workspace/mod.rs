//! Turns the configuration and the paths of a command into environments, each judged alone.

mod config;
mod duplicate_definition;
mod environment;
mod files;
mod git;
mod interrupt;
mod kinds;
mod kustomization;
mod live;
mod load;
mod overlay;
mod platforms;
mod process;
mod read;
mod render;
mod rewrite;
mod services;
mod short_names;
mod sides;
pub mod stand_in;

pub use config::{Config, StandInKeys};
pub use environment::{Environment, Workspace};
pub use files::{open, write_atomically};
pub use git::path_in_repository;
pub use interrupt::InterruptWatch;
pub use live::Cluster;
#[cfg(fuzzing)]
pub use load::load_bytes;
pub use load::{Change, Request, load};
pub use overlay::Overlay;
pub use platforms::catalogue;
pub use render::override_for;
#[cfg(fuzzing)]
pub use render::substitute;
pub use rewrite::{Rewriter, write_files};
pub use sides::{Base, Comparison, Sides, Versions};
