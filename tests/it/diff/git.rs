//! `diff --base`. These need `git`, so `.ci/run` runs them.

use std::path::Path;
use std::process::Command;

use super::{is_empty, moved, web};
use crate::run::{Scratch, run};

fn git(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]);
    command.args(["-c", "protocol.file.allow=always"]).args(arguments.split(' '));
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let output = command.output().unwrap();
    assert!(output.status.success(), "git {arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn commit(folder: &Path) {
    git(folder, "add --all");
    git(folder, "commit --quiet --allow-empty --message change");
}

fn committed(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(files);
    git(scratch.path(), "init --quiet --initial-branch main");
    commit(scratch.path());
    scratch
}

#[test]
#[ignore = "needs git"]
fn the_checkout_is_compared_and_left_alone() {
    let scratch =
        committed(&[("apps/web.yaml", &web(2)), (".gitattributes", "apps export-ignore")]);
    git(scratch.path(), "mv apps/web.yaml apps/moved.yaml");
    assert!(is_empty(&scratch.json("diff --base HEAD --nodes 3")));
    scratch.write("apps/moved.yaml", web(1));
    let state = || {
        (
            std::fs::read(scratch.path().join(".git/index")).unwrap(),
            crate::run::entries(&scratch.path().join(".git")),
        )
    };
    let before = state();
    let absolute = scratch.path().join("apps");
    for (folder, paths, file) in [
        ("", "", "apps/moved.yaml"),
        ("", absolute.to_str().unwrap(), "apps/moved.yaml"),
        ("", "apps/web.yaml apps/moved.yaml", "apps/moved.yaml"),
        ("apps", "", "moved.yaml"),
    ] {
        let ran = run(
            &scratch.path().join(folder),
            &format!("diff --base main {paths} --nodes 3 --format json"),
        );
        assert_eq!(
            moved(&ran, "worse")[0],
            format!("deployment/default/web node ok>interrupted {file}:6")
        );
    }
    assert_eq!(state(), before);
    assert_eq!(git(scratch.path(), "status --short"), "RM apps/web.yaml -> apps/moved.yaml\n");
}

#[test]
#[ignore = "needs git"]
fn each_side_has_its_own_cluster_in_the_configuration() {
    let scratch = committed(&[("web.yaml", &web(2)), (".ha-rules.yaml", "levels: {}\nnodes: 3")]);
    scratch.write(".ha-rules.yaml", "levels: {no-failover: allow}\nnodes: 2");
    let ran = scratch.json("diff --base HEAD");
    assert_eq!(moved(&ran, "worse")[0], "deployment/default/web node ok>degraded .ha-rules.yaml:2");
    assert!(ran.codes().is_empty(), "{ran:?}");
}

#[test]
#[ignore = "needs git"]
fn a_dump_that_the_base_lacks_is_under_both_sides() {
    let node = |name| {
        format!(
            "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, uid: {name}, labels: {{kubernetes.io/hostname: {name}}}}}}}\n"
        )
    };
    let dump = ["a", "b", "c"].map(node).concat();
    let (scratch, outside) =
        (committed(&[("web.yaml", &web(2))]), Scratch::new(&[("dump.yaml", &dump)]));
    scratch.write("web.yaml", web(1));
    let from_outside =
        scratch.json(&format!("diff --base HEAD . {}/dump.yaml", outside.path().display()));
    scratch.write("dump.yaml", dump);
    for ran in [from_outside, scratch.json("diff --base HEAD")] {
        assert_eq!(
            moved(&ran, "worse")[0],
            "deployment/default/web node ok>interrupted web.yaml:6"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_new_folder_is_all_new_and_a_submodule_is_read_at_its_commit() {
    let (scratch, inner) = (committed(&[("README", "")]), committed(&[("web.yaml", &web(2))]));
    git(scratch.path(), &format!("submodule add --quiet {} apps", inner.path().display()));
    let ran = scratch.json("diff --base HEAD apps --nodes 1");
    assert_eq!((ran.status, &ran.codes()[0][..]), (1, "too-few-nodes"), "{ran:?}");
    commit(scratch.path());
    scratch.write("apps/web.yaml", web(1));
    let worse = moved(&scratch.json("diff --base HEAD --nodes 3"), "worse");
    assert_eq!(worse[0], "deployment/default/web node ok>interrupted apps/web.yaml:6");
}

#[test]
#[ignore = "needs git"]
fn a_missing_revision_gets_the_command_that_fetches_it() {
    let origin = committed(&[("web.yaml", &web(2))]);
    let first = git(origin.path(), "rev-parse HEAD");
    git(origin.path(), "checkout --quiet -b topic");
    commit(origin.path());
    for revision in ["origin/main", "main", "HEAD~1", first.trim()] {
        let clone = Scratch::new::<&str>(&[]);
        git(clone.path(), &format!("clone --quiet --depth 1 file://{} .", origin.path().display()));
        let command = format!("diff --base {revision} --nodes 3");
        let ran = clone.json(&command);
        let error = &ran.json()["errors"][0];
        assert!(
            ran.status == 2 && error["message"].as_str().unwrap().contains("shallow"),
            "{ran:?}"
        );
        let fetch = error["help"].as_str().unwrap().split('`').nth(1).unwrap().replace('\'', "");
        git(clone.path(), fetch.strip_prefix("git ").unwrap());
        assert!(is_empty(&clone.json(&command)), "{fetch}");
    }
    for revision in ["none", "--output=x"] {
        let ran = origin.run(&format!("diff --base={revision}"));
        assert!(ran.status == 2 && ran.stderr.contains("has no revision"), "{ran:?}");
    }
    let ran = Scratch::new(&[("web.yaml", web(2))]).run("diff --base HEAD");
    assert!(ran.status == 2 && ran.stderr.contains("needs a Git repository"), "{ran:?}");
}

#[test]
#[ignore = "needs git"]
fn a_partial_clone_is_not_filled_unasked() {
    let (origin, clone) = (committed(&[("web.yaml", &web(1))]), Scratch::new::<&str>(&[]));
    origin.write("web.yaml", web(2));
    commit(origin.path());
    git(origin.path(), "config uploadpack.allowFilter true");
    git(
        clone.path(),
        &format!("clone --quiet --filter=blob:none file://{} .", origin.path().display()),
    );
    let ran = clone.run("diff --base HEAD~1 --nodes 3");
    assert!(ran.status == 2 && ran.stderr.contains("`git fetch --refetch --no-filter`"), "{ran:?}");
    git(clone.path(), "fetch --quiet --refetch --no-filter");
    assert_eq!(clone.run("diff --base HEAD~1 --nodes 3").status, 0);
}

#[test]
#[ignore = "needs git and helm"]
fn a_changed_value_is_traced_and_a_chart_that_no_longer_renders_is_worse() {
    let template = web(2).replace("replicas: 2", "replicas: {{ .Values.count }}");
    let scratch = committed(&[
        ("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
        ("chart/templates/web.yaml", &template),
        ("chart/values-dev.yaml", "count: 3"),
        ("chart/values-prod.yaml", "site: a\ncount: 2"),
    ]);
    let command = "diff --base HEAD --render --nodes 4";
    scratch.write("chart/values-prod.yaml", "site: b\ncount: 1");
    let ran = scratch.json(command);
    assert_eq!(
        moved(&ran, "worse")[0],
        "deployment/default/web node ok>interrupted chart/values-prod.yaml:2"
    );
    assert_eq!(ran.json()["unchanged_environments"], serde_json::json!(["dev"]));
    scratch.write("chart/templates/web.yaml", template + "{{ end }}");
    let ran = scratch.json(command);
    assert_eq!(ran.status, 1);
    assert!(
        moved(&ran, "worse")[0].starts_with("deployment/default/web null checked>unchecked"),
        "{ran:?}"
    );
    commit(scratch.path());
    assert!(is_empty(&scratch.json(command)));
}
