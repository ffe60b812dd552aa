//! The configuration file, levels, ignores and baselines.

use serde_json::json;

use crate::run::{Scratch, run};
use crate::samples::{DEADLOCKED, lonely_rule, unspread};

const NONE: [&str; 0] = [];

#[test]
fn the_configuration_is_found_upward_and_flags_win() {
    let scratch = Scratch::new(&[(".ha-rules.yaml", "nodes: 3"), ("a/b/app.yaml", DEADLOCKED)]);
    let status = |flags: &str| run(&scratch.path().join("a/b"), &format!("lint . {flags}")).status;
    assert_eq!([status(""), status("--nodes 4"), status("--no-config")], [1, 0, 0]);
    scratch.write("a/b/roomy.conf", "nodes: [a, b, c, d]\nzones: 2\nnode-size: {cpu: 4}");
    assert_eq!(status("--config roomy.conf"), 0);
}

#[test]
fn excluded_paths_are_left_out_unless_named() {
    let scratch = Scratch::new(&[
        (".ha-rules.yaml", "exclude: [./old, '*.bak.cfg']".to_owned()),
        ("old/rules.cfg", lonely_rule("old")),
        ("new/rules.bak.cfg", lonely_rule("backup")),
        ("new/rules.cfg", lonely_rule("new")),
    ]);
    assert_eq!(scratch.json("lint .").json()["summary"]["errors"], 1);
    for named in ["lint old", "lint old/rules.cfg"] {
        assert_eq!(scratch.json(named).json()["findings"][0]["subjects"], json!(["old"]));
    }
}

#[test]
fn levels_decide_what_fails() {
    let scratch = Scratch::new(&[("web.yaml", unspread("name: web"))]);
    let status = |flags: &str| scratch.run(&format!("lint . --nodes 3 {flags}")).status;
    assert_eq!(
        [status(""), status("--deny warnings"), status("--deny replicas-not-spread")],
        [0, 1, 1]
    );
    assert!(
        scratch.json("lint . --deny warnings --nodes 3").notes().contains("warnings are denied")
    );
    assert_eq!(status("--deny warnings --allow replicas-not-spread"), 0);
    assert_eq!(status("--deny replicas-not-spread --allow replicas-not-spread"), 2);
    scratch.write(".ha-rules.yaml", "levels: {replicas-not-spread: deny}");
    assert_eq!([status(""), status("--warn replicas-not-spread")], [1, 0]);
}

#[test]
fn slips_in_the_configuration_get_a_suggestion() {
    for (config, said) in [
        ("nods: 3", "did you mean `nodes`?"),
        ("levels: {no-failovr: allow}", "did you mean `no-failover`?"),
        ("levels: {no-failover: alow}", "did you mean `allow`?"),
        ("ignore: [{code: no-failover}]", "lacks `reason`"),
        ("node-size: {cpu: lots}", "`lots` is no amount"),
        ("{ignore: [], ignore: []}", "the key `ignore` is given twice"),
        ("version: 2", "does not know version 2"),
    ] {
        let ran = Scratch::new(&[(".ha-rules.yaml", config), ("a.yaml", DEADLOCKED)]).run("lint .");
        let is_placed = ran.stderr.contains(".ha-rules.yaml:1:");
        assert!(ran.status == 2 && is_placed && ran.stderr.contains(said), "{config}: {ran:?}");
    }
}

#[test]
fn an_ignore_takes_its_own_code_and_subject_only() {
    let config = "ignore:\n- {code: too-few-resources, subject: one, reason: soon}\n\
                  - {code: no-failover, subject: two, reason: stale}";
    let rules = lonely_rule("one") + &lonely_rule("two");
    let ran = Scratch::new(&[(".ha-rules.yaml", config), ("rules.cfg", &rules)]).json("lint .");
    assert_eq!(ran.json()["findings"][0]["subjects"], json!(["two"]));
    assert_eq!(
        ran.json()["summary"],
        json!({"errors": 1, "warnings": 0, "ignored": 1, "baselined": 0})
    );
    assert!(ran.notes().contains("`no-failover` on two at .ha-rules.yaml:3 matches no finding"));
}

#[test]
fn an_ignore_can_live_with_its_object() {
    let web =
        unspread(r#"name: web, annotations: {ha-rules/ignore: "replicas-not-spread: a cache"}"#);
    let rule = lonely_rule("one")
        .replace("\n\n", "\n\tcomment ha-rules/ignore too-few-resources%3A soon\n");
    let ran = Scratch::new(&[("web.yaml", web), ("rules.cfg", rule)]).json("lint . --nodes 3");
    assert_eq!((ran.status, &ran.json()["summary"]["ignored"]), (0, &json!(2)));
    assert_eq!(ran.codes(), NONE);
}

#[test]
fn a_misspelt_code_beside_an_object_ignores_nothing_and_is_reported() {
    let web = unspread(r#"name: web, annotations: {ha-rules/ignore: "replicas-not-sprad: x"}"#);
    let ran = Scratch::new(&[("web.yaml", web)]).json("lint . --nodes 3");
    assert_eq!(ran.codes(), ["replicas-not-spread"]);
    assert!(ran.notes().contains("did you mean `replicas-not-spread`?"));
}

#[test]
fn a_baseline_lets_only_new_findings_fail() {
    let scratch = Scratch::new(&[("rules.cfg", lonely_rule("zz") + &lonely_rule("aa"))]);
    assert_eq!(scratch.run("lint . --write-baseline known.json").status, 0);
    let written = std::fs::read_to_string(scratch.path().join("known.json")).unwrap();
    let entry = |name| json!({"code": "too-few-resources", "subjects": [name], "severity": "error", "count": 1});
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&written).unwrap(),
        json!({"version": 1, "findings": [entry("aa"), entry("zz")]})
    );

    scratch.write("rules.cfg", "# moved down\n\n".to_owned() + &lonely_rule("aa"));
    let ran = scratch.json("lint . --baseline known.json");
    assert!(
        ran.status == 0 && ran.notes().contains("The baseline has 1 finding that this run lacks")
    );

    scratch.write("rules.cfg", lonely_rule("aa") + &lonely_rule("new"));
    let ran = scratch.json("lint . --baseline known.json");
    assert_eq!((ran.status, &ran.json()["findings"][0]["subjects"]), (1, &json!(["new"])));
}

#[test]
fn no_baseline_is_written_from_part_of_the_input() {
    let scratch = Scratch::new(&[("rules.cfg", lonely_rule("aa")), ("known.json", "old".into())]);
    assert_eq!(scratch.run("lint rules.cfg missing.yaml --write-baseline known.json").status, 2);
    assert_eq!(std::fs::read_to_string(scratch.path().join("known.json")).unwrap(), "old");
}

#[test]
fn a_baseline_that_cannot_be_read_or_written_says_why() {
    let scratch = Scratch::new(&[("ha/rules.cfg", lonely_rule("aa"))]);
    for (flags, said) in [
        ("--baseline known.json", "write it first, with --write-baseline known.json"),
        ("--write-baseline gone/known.json", "no such file or folder"),
        ("--write-baseline ha", "it is not a plain file"),
    ] {
        let ran = scratch.run(&format!("lint . {flags}"));
        assert!(ran.status == 2 && ran.stderr.contains(said), "{ran:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_baseline_is_replaced_whole_and_never_written_in_place() {
    const OLD: &str = "{version: 1, findings: []}";
    let scratch = Scratch::new(&[("rules.cfg", lonely_rule("aa")), ("known.json", OLD.into())]);
    let reader = std::fs::File::open(scratch.path().join("known.json")).unwrap();
    assert_eq!(scratch.run("lint . --write-baseline known.json").status, 0);
    assert_eq!(std::io::read_to_string(reader).unwrap(), OLD);
    assert_eq!(scratch.run("lint . --baseline known.json").status, 0);
    assert_eq!(crate::run::entries(scratch.path()).len(), 2);
}
