//! Events.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|text: &str| fuzzing::event(text));
