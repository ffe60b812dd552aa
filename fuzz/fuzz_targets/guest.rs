//! A guest's configuration.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::lint("nodes/node1/qemu-server/101.conf", bytes));
