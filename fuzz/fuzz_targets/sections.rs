//! Proxmox's section files.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::lint("ha/rules.cfg", bytes));
