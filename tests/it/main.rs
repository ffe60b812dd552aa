//! Tests that run the `ha-rules` binary as its users do.

mod checks;
mod comments;
mod delivery;
mod diff;
mod docs;
mod fix;
mod fleet;
mod folders;
mod formats;
mod html;
mod impact;
mod kube;
mod kube_lint;
mod layering;
mod layers;
#[cfg(unix)]
mod live;
mod operators;
mod proxmox_input;
mod proxmox_manager;
mod render;
mod run;
mod samples;
mod saved_forms;
mod schemas;
mod size;
mod stories;
mod triage;
mod unchecked;
mod unwanted_text;
mod upgrade;
mod verify;
