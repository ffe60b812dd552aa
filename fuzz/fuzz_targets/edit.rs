//! The appliers of edits, for YAML, JSON and Proxmox's sections.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::edit(bytes));
