//! Tests that run the `ha-rules` binary as its users do.

mod checks;
mod docs;
mod run;
mod stories;
