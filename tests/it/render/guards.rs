//! A repository is not trusted. Most of these put a script in place of the real programs.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use super::{deployment, lint, with_chart};
use crate::run::{Ran, Scratch, command, entries, finish};

/// A folder with `kustomize` and `helm` as scripts, and an empty `tmp`.
fn programs(script: &str) -> Scratch {
    let script = format!("#!/bin/sh\nPATH=/usr/bin:/bin\nhere=$(dirname \"$0\")\n{script}\n");
    let scratch = Scratch::new(&[("kustomize", &script), ("helm", &script)]);
    for name in ["kustomize", "helm"] {
        std::fs::set_permissions(scratch.path().join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    std::fs::create_dir(scratch.path().join("tmp")).unwrap();
    scratch
}

fn lint_with(programs: &Scratch, repository: &Path) -> Command {
    let mut lint = command(repository, "lint . --render --nodes 3 --format json");
    lint.env("PATH", programs.path()).env("TMPDIR", programs.path().join("tmp"));
    lint
}

/// The run, and what the program was shown: its arguments, environment and files.
fn shown_to_the_program(repository: &Path) -> (Ran, String) {
    let programs =
        programs("{ echo \"$@\"; env; find . -type f -exec cat {} +; } >> \"$here/seen\"");
    let mut lint = lint_with(&programs, repository);
    lint.env("HELM_PLUGINS", "users-own");
    let ran = finish(lint, b"");
    assert!(entries(&programs.path().join("tmp")).is_empty());
    (ran, std::fs::read_to_string(programs.path().join("seen")).unwrap_or_default())
}

#[test]
fn kustomize_is_never_shown_a_url_a_plugin_or_a_path_out() {
    let url = "https://remote.invalid/a.yaml";
    let built_in = format!(
        "{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{url}'}}"
    );
    let function = "{apiVersion: remote.invalid/v1, kind: Run, metadata: {name: a}}";
    for kustomization in [
        format!("resources: ['{url}']"),
        format!("Resources: ['{url}']"),
        format!("bases: ['{}']", url.to_uppercase()),
        format!("patches: [{{Path: '{url}'}}]"),
        format!("configMapGenerator: [{{name: a, files: ['key={url}']}}]"),
        format!("openapi: {{path: '{url}'}}"),
        format!("transformers: [\"{built_in}\"]"),
        "resources: ['git@remote.invalid:a/b']".into(),
        "transformers: [built-in.yaml]".into(),
        "generators: [function.yaml]".into(),
        "resources: [../outside.yaml]".into(),
        "resources: [link.txt]".into(),
        "crds: [/outside.yaml]".into(),
        "configMapGenerator: [{name: a, envs: [.git/config]}]".into(),
    ] {
        let scratch = Scratch::new(&[
            ("outside.yaml", "remote.invalid"),
            ("repo/.git/config", "remote.invalid"),
            ("repo/built-in.yaml", &built_in),
            ("repo/function.yaml", function),
            ("repo/kustomization.yaml", &kustomization),
        ]);
        if kustomization.contains("link") {
            symlink("../outside.yaml", scratch.path().join("repo/link.txt")).unwrap();
        }
        let (ran, seen) = shown_to_the_program(&scratch.path().join("repo"));
        assert!(ran.status == 0 && !ran.unchecked().is_empty(), "{kustomization}: {ran:?}");
        assert!(!seen.to_lowercase().contains("remote.invalid"), "{kustomization}: {seen}");
    }
}

#[test]
fn helm_gets_neither_the_users_settings_nor_a_file_from_outside() {
    let (outside, scratch) = (Scratch::new(&[("key", "private")]), with_chart(&[]));
    let (_, seen) = shown_to_the_program(scratch.path());
    assert!(seen.contains("--skip-schema-validation") && !seen.contains("users-own"), "{seen}");
    symlink(outside.path().join("key"), scratch.path().join("chart/key.pem")).unwrap();
    let (ran, seen) = shown_to_the_program(scratch.path());
    assert_eq!((ran.unchecked(), &seen[..]), (vec!["chart/chart".to_owned()], ""));
}

#[test]
fn equal_inputs_are_rendered_once() {
    let scratch = with_chart(&[("chart/values-a.yaml", "x: 1"), ("chart/values-b.yaml", "x: 1")]);
    assert_eq!(shown_to_the_program(scratch.path()).1.matches("--no-hooks").count(), 1);
}

#[test]
fn a_missing_program_is_named() {
    let empty = Scratch::new::<&str>(&[]);
    let overlay = Scratch::new(&[("kustomization.yaml", "resources: []")]);
    for (scratch, said) in [(with_chart(&[]), "needs `helm`"), (overlay, "needs `kustomize`")] {
        let ran = finish(lint_with(&empty, scratch.path()), b"");
        assert!(
            ran.status == 2 && ran.stderr.contains(said) && ran.stderr.contains("install"),
            "{ran:?}"
        );
    }
}

#[test]
fn an_interrupt_leaves_neither_a_process_nor_a_file() {
    let programs = programs("echo $$ > \"$here/pid\"; kill -INT $PPID; exec sleep 600");
    let scratch = with_chart(&[]);
    let ended = lint_with(&programs, scratch.path()).output().unwrap().status;
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&ended), Some(2));
    assert!(entries(&programs.path().join("tmp")).is_empty());
    let pid = std::fs::read_to_string(programs.path().join("pid")).unwrap();
    let probe = Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).output().unwrap();
    assert!(!probe.status.success());
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_failure_gives_the_place_and_the_command_but_not_the_message() {
    let scratch = with_chart(&[
        ("chart/templates/fail.yaml", "\n{{ fail .Values.password }}"),
        ("chart/values-prod.yaml", "password: hunter2"),
        ("broken/kustomization.yaml", "patches: [{patch: 'hunter2: ['}]"),
        ("gone/kustomization.yaml", "resources:\n- gone.yaml"),
        ("plain.yaml", &deployment("db", "4")),
    ]);
    let before = entries(&scratch.path().join("chart"));
    let ran = lint(&scratch);
    assert!(ran.status == 1 && !format!("{ran:?}").contains("hunter2"), "{ran:?}");
    for said in [
        "at chart/templates/fail.yaml:2",
        "helm template web chart -n default -f chart/values-prod.yaml",
        "kustomize build broken",
        "at gone/kustomization.yaml:2",
    ] {
        assert!(ran.stdout.contains(said), "{said}: {ran:?}");
    }
    assert_eq!(entries(&scratch.path().join("chart")), before);
}
