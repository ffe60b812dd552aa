//! The whole of `simulate`.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::simulate(bytes));
