//! A `pvereport`.
#![no_main]

use ha_rules::fuzzing;

const BEFORE: &[u8] = b"==== general system info ====\n\n";

libfuzzer_sys::fuzz_target!(|parts: &[u8]| fuzzing::lint("report.txt", &[BEFORE, parts].concat()));
