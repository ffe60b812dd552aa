//! Whole repositories, with all else that lies in them.

use crate::run::Scratch;
use crate::samples::{DEADLOCKED, FIXED, lonely_rule, unspread};

const BROKEN_DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: [\n";

#[test]
fn what_is_not_a_manifest_neither_stops_the_run_nor_raises_a_finding() {
    let patch =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\nspec: {replicas: 9}\n";
    let template = "apiVersion: apps/v1\nkind: Deployment\nspec:\n  replicas: {{ .Values.n }}\n";
    let scratch = Scratch::new(&[
        ("base/app.yaml", FIXED),
        ("base/kustomization.yaml", "resources: [app.yaml]"),
        ("my prod/kustomization.yaml", "resources: [../base]\npatches: [{path: more.yaml}]"),
        ("my prod/more.yaml", patch),
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart"),
        ("chart/templates/app.yaml", template),
        ("ansible/app.yaml", template),
        ("flux/app.yaml", &unspread("name: web").replace("replicas: 2", "replicas: ${N}")),
        ("README.md", BROKEN_DEPLOYMENT),
        ("install", &format!("#!/bin/sh\ncat <<END\n{BROKEN_DEPLOYMENT}END\n")),
        ("Jenkinsfile", &format!("pipeline {{\n  yaml '''\n{BROKEN_DEPLOYMENT}'''\n}}\n")),
        ("notes.txt", &format!("Apply this:\n\n{BROKEN_DEPLOYMENT}")),
        ("azure.json", "{ // ARM\n\"apiVersion\": \"2023-01-01\", \"kind\": \"StorageV2\"}"),
        ("compose.yaml", "services: {web: {image: web, deploy: {replicas: 2}}}"),
        ("stack.yaml", "Resources: {Queue: {Name: !Ref Name}}"),
        ("tsconfig.json", "{\n  \"a\": [1 // not JSON\n"),
        ("logo.yaml", "\u{0}\u{1}"),
        (".gitignore", "build/"),
        ("build/app.yaml", BROKEN_DEPLOYMENT),
    ]);
    let ran = scratch.json("lint . --nodes 4");
    assert!(ran.status == 0 && ran.codes().is_empty(), "{ran:?}");
    let expected = ["chart/chart", "kustomization/my prod", "ansible/app.yaml", "flux/app.yaml"];
    assert_eq!(ran.unchecked(), expected);
    assert!(ran.notes().contains("tsconfig.json:"), "{}", ran.notes());
    let named = scratch.run("lint chart/templates/app.yaml");
    assert!(named.status == 2 && named.stderr.contains("render it first"), "{named:?}");
}

#[test]
fn a_broken_manifest_is_exit_2_and_the_others_are_still_linted() {
    let scratch =
        Scratch::new(&[("a.yaml", BROKEN_DEPLOYMENT), ("rules.cfg", &lonely_rule("one"))]);
    let ran = scratch.json("lint .");
    assert_eq!((ran.status, ran.codes()), (2, vec!["too-few-resources".to_owned()]));
    assert_eq!(ran.json()["errors"][0]["location"]["file"], "a.yaml");
}

#[test]
fn a_broken_manifest_is_known_by_its_start_whatever_its_name() {
    let scratch = Scratch::new(&[("app.yaml", FIXED), ("out", &format!("#\n{BROKEN_DEPLOYMENT}"))]);
    assert_eq!(scratch.json("lint .").json()["errors"][0]["location"]["file"], "out");
}

#[test]
fn an_error_is_only_a_warning_while_a_kustomize_patch_to_its_object_is_left_out() {
    let patch =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {replicas: 2}}";
    let lint = |overlay: &str| {
        let scratch = Scratch::new(&[
            ("base/app.yaml", DEADLOCKED),
            ("base/kustomization.yaml", "resources: [app.yaml, ../base]"),
            ("fewer/kustomization.yaml", "kind: Component\npatchesStrategicMerge: [two.yaml]"),
            ("fewer/two.yaml", patch),
            ("prod/kustomization.yaml", &format!("resources: [../base]\n{overlay}")),
        ]);
        scratch.json("lint . --nodes 3 --allow no-failover")
    };
    for overlay in [
        "replicas: [{name: api, count: 2}]",
        "components: [../fewer]",
        "patches: [{path: ../fewer/two.yaml}]",
        "patches: [{target: {kind: Deployment, name: 'a.*'}, patch: '[]'}]",
        &format!("patches: [{{patch: '{patch}'}}]"),
    ] {
        let ran = lint(overlay);
        assert_eq!(
            (ran.status, ran.codes()),
            (0, vec!["rollout-deadlock".to_owned()]),
            "{overlay}"
        );
        assert!(ran.json()["findings"][0]["details"].to_string().contains("--render"));
    }
    for overlay in ["", "namespace: shop", "patches: []"] {
        assert_eq!(lint(overlay).status, 1, "{overlay}");
    }
}

#[test]
fn a_gitignore_above_the_repository_does_not_count() {
    let scratch = Scratch::new(&[
        (".gitignore", "*.cfg"),
        ("repo/.git/HEAD", ""),
        ("repo/.gitignore", "old/"),
        ("repo/ha/old/rules.cfg", &lonely_rule("old")),
        ("repo/ha/rules.cfg", &lonely_rule("one")),
        ("repo/ha/app.yaml", FIXED),
    ]);
    assert_eq!(scratch.json("lint repo/ha").codes(), ["too-few-resources"]);
}

#[test]
fn a_folder_with_nothing_known_is_exit_2() {
    let ran = Scratch::new(&[("notes.yaml", "a: 1")]).run("lint .");
    assert!(ran.status == 2 && ran.stderr.contains("nothing in . was recognised"), "{ran:?}");
}

#[test]
fn an_empty_pipe_beside_other_input_is_told() {
    let ran = Scratch::new(&[("dump.yaml", FIXED)]).json("lint dump.yaml -");
    assert!(
        ran.notes().contains("Found nothing to read in these inputs: standard input."),
        "{ran:?}"
    );
}

#[test]
fn a_folder_that_git_ignores_is_read_when_named() {
    let scratch = Scratch::new(&[(".gitignore", "out/*"), ("out/rules.cfg", &lonely_rule("one"))]);
    assert_eq!(scratch.json("lint out").codes(), ["too-few-resources"]);
}

#[test]
fn environments_are_one_finding_that_names_them() {
    let web = unspread("name: web");
    let scratch = Scratch::new(&[
        ("envs/dev/api.yaml", FIXED),
        ("envs/dev/web/all.yaml", &web),
        ("envs/pr od/api.yaml", FIXED),
        ("envs/pr od/web/all.yaml", &web),
    ]);
    let ran = scratch.json("lint . --nodes 4 --allow replicas-not-spread");
    assert_eq!(ran.codes(), ["duplicate-definition"]);
    let details = ran.json()["findings"][0]["details"].to_string();
    assert!(details.contains("envs/dev and envs/pr od"), "{details}");
}

#[test]
fn files_that_repeat_one_another_in_part_are_one_finding_too() {
    let [a, b, c] = ["a", "b", "c"].map(|name| unspread(&format!("name: {name}")));
    let all = format!("{a}{b}{c}");
    let scratch = Scratch::new(&[("dev.yaml", &a), ("prod.yaml", &all), ("test.yaml", &all)]);
    assert_eq!(
        scratch.json("lint . --allow replicas-not-spread").codes(),
        ["duplicate-definition"]
    );
}

#[test]
fn no_finding_sets_one_environment_against_another() {
    let budget = "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: api}\n\
                  spec: {minAvailable: 2, selector: {matchLabels: {app: api}}}\n";
    let scratch = Scratch::new(&[
        ("prod/api.yaml", FIXED),
        ("prod/budget.yaml", budget),
        ("staging/api.yaml", &FIXED.replace("replicas: 3", "replicas: 1")),
    ]);
    let ran = scratch.json("lint . --nodes 4");
    assert_eq!(ran.codes(), ["duplicate-definition"]);
    assert_eq!(scratch.json("lint staging prod/budget.yaml --nodes 4").codes(), ["drain-blocked"]);
}

#[test]
fn a_file_to_apply_is_no_part_of_the_folder_it_lies_in() {
    let scratch = Scratch::new(&[("app.yaml", FIXED), ("new.yaml", &unspread("name: web"))]);
    let run = scratch.json("simulate . --nodes 3 --event 'apply new.yaml'").json();
    let placed = |step: usize| run["steps"][step]["actions"].as_array().unwrap().len();
    assert_eq!([placed(0), placed(1)], [3, 2]);
}

#[cfg(unix)]
#[test]
fn links_lead_to_each_file_once_and_never_into_priv() {
    let scratch = Scratch::new(&[
        ("pve/ha/rules.cfg", lonely_rule("one")),
        ("pve/priv/rules.cfg", lonely_rule("secret")),
        ("elsewhere/rules.cfg", lonely_rule("two")),
    ]);
    let targets =
        [".", "..", "ha", "ha/rules.cfg", "priv", "priv/rules.cfg", "../elsewhere", "gone"];
    for (index, target) in targets.iter().enumerate() {
        std::os::unix::fs::symlink(target, scratch.path().join(format!("pve/a{index}"))).unwrap();
    }
    let lines = scratch.run("lint pve --format short").stdout;
    let files: Vec<_> = lines.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(files, ["pve/ha/rules.cfg", "pve/a6/rules.cfg"]);
    assert_eq!(scratch.json("lint pve/ha pve/priv").codes().len(), 1);
}

#[test]
fn secrets_are_never_printed() {
    let secret = r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"k": "hunter2"}}"#;
    let pod = r#"{"spec": {"containers": 1}, "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}"#;
    for text in [
        format!(r#"{{"kind": "List", "items": [{secret}, {pod}, {secret}]}}"#),
        format!("{{kind: List, items: [{secret}, {pod}, {secret}]}}"),
        format!("{DEADLOCKED}---\napiVersion: v1\nkind: Secret\ndata:\n  k: hunter2: x\n"),
    ] {
        let ran = Scratch::new(&[("all.yaml", &text)]).run("lint all.yaml --nodes 3");
        assert!(ran.status == 2 && !format!("{ran:?}").contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn more_input_than_memory_would_hold_is_refused_by_name() {
    let guests: String = (100..=400_100).map(|id| format!("vm: {id}\n\n")).collect();
    let comments = format!("vm: 100\n#{}\n", " ".repeat(32 << 20));
    for (text, limit) in [(guests, "rules is past the limit of 400000"), (comments, "of 32 MiB")] {
        let ran = Scratch::new(&[("resources.cfg", text)]).run("lint .");
        assert!(ran.status == 2 && ran.stderr.contains(limit), "{ran:?}");
    }
}
