//! Turns the configuration and the paths of a command into environments, each judged alone.

mod config;
mod duplicate_definition;
mod files;
mod platforms;
mod read;
pub mod stand_in;

pub use config::Config;
pub use files::open;
pub use platforms::catalogue;
#[cfg(fuzzing)]
pub use read::load_bytes;
pub use read::{Change, Environment, Workspace, load};
