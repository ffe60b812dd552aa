//! Operator mappings in a configuration, applied to the documents after it.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|text: &str| fuzzing::configured(text));
