//! The `ha-rules` command: a type checker for placement.
//!
//! The command line and its JSON are the interface. `docs/architecture.md` maps the modules.

mod answer;
mod cli;
mod diff;
mod edit;
mod finding;
mod fleet;
mod kube;
mod layers;
mod meta;
mod platform;
mod progress;
mod proxmox;
mod report;
mod sim;
mod size;
mod solve;
mod source;
mod stable_hash;
mod triage;
mod verify;
mod words;
mod workspace;

#[cfg(fuzzing)]
pub use cli::fuzzing;
pub use cli::main;
