//! Flux's substitution of variables.
#![no_main]

use ha_rules::fuzzing;

libfuzzer_sys::fuzz_target!(|text: &str| fuzzing::substitute(text));
