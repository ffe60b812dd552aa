//! Holds every check to its own examples, and the check reference to `explain`.

use serde_json::Value;

use crate::run::{Ran, Scratch, repository, run};

/// One entry for each code on each platform.
pub fn catalogue() -> Vec<Value> {
    run(repository(), "explain --format json").json()["checks"].as_array().unwrap().clone()
}

/// A folder with the files of a bad or good example.
pub fn unpack(example: &Value) -> Scratch {
    let files = example["files"].as_object().unwrap().iter();
    Scratch::new(&files.map(|(name, text)| (&name[..], text.as_str().unwrap())).collect::<Vec<_>>())
}

fn lint(example: &Value) -> Ran {
    unpack(example).json(example["command"].as_str().unwrap())
}

#[test]
fn bad_examples_fire_and_good_ones_do_not() {
    for check in catalogue() {
        let code = check["code"].as_str().unwrap().to_owned();
        let (bad, good) = (lint(&check["bad"]), lint(&check["good"]));
        assert!(bad.status < 2 && bad.codes().contains(&code), "bad {code}: {bad:?}");
        assert!(good.status == 0 && !good.codes().contains(&code), "good {code}: {good:?}");
        for finding in bad.json()["findings"].as_array().unwrap() {
            assert!(finding["help"] != "" && finding["locations"][0].is_object(), "{finding}");
        }
    }
}

#[test]
fn the_reference_is_what_explain_prints() {
    let reference = std::fs::read_to_string(repository().join("docs/checks.md")).unwrap();
    assert!(
        reference == run(repository(), "explain --format markdown").stdout,
        "run: cargo run -- explain --format markdown > docs/checks.md"
    );
}
