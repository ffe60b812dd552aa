//! The YAML and JSON cutter, and the tree.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::documents(bytes));
