//! The `ha-rules` command: a type checker for placement.
//!
//! The command line and its JSON are the interface. `docs/architecture.md` maps the modules.

mod answer;
mod finding;
mod kube;
mod meta;
mod platform;
mod sim;
mod solve;
mod source;
mod words;
