//! Nothing vanishes on the way in, and what was not checked is counted.

use serde_json::json;

use crate::run::{Ran, Scratch, command, finish};
use crate::samples::{DEADLOCKED, FIXED, lonely_rule, unspread};

const RELEASE: &str = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db, namespace: shop}}";
const NODE: &str = "{apiVersion: v1, kind: Node, metadata: {name: n1}}";

fn beside_an_app(name: &str, text: &str) -> Scratch {
    Scratch::new(&[("app.yaml", FIXED), (name, text)])
}

fn counts(ran: &Ran) -> (i32, usize, usize) {
    (ran.status, ran.unchecked().len(), ran.json()["accepted"].as_array().unwrap().len())
}

#[test]
fn an_entry_can_be_denied_allowed_or_ignored() {
    let scratch = beside_an_app("db.yaml", RELEASE);
    let run = |command: &str| counts(&scratch.json(&format!("{command} . --nodes 5")));
    assert_eq!([run("lint"), run("simulate"), run("verify")], [(0, 1, 0), (0, 1, 0), (3, 1, 0)]);
    for command in ["lint", "simulate", "verify"] {
        assert_eq!(run(&format!("{command} --deny unchecked")), (1, 1, 0), "{command}");
        assert_eq!(run(&format!("{command} --allow unchecked")), (0, 0, 1), "{command}");
    }
    scratch.write(".ha-rules.yml", "ignore: [{subject: helmrelease/shop/db, reason: managed}]");
    assert_eq!([run("lint --deny unchecked"), run("verify")], [(0, 0, 1), (0, 0, 1)]);
    scratch.write(".ha-rules.yaml", "");
    assert!(scratch.run("lint .").stderr.contains("both .ha-rules.yaml and .ha-rules.yml exist"));
}

#[test]
fn every_format_gives_the_counts_and_the_flag() {
    let scratch = beside_an_app("db.yaml", RELEASE);
    for command in [
        "lint",
        "lint --format short",
        "lint --format github",
        "lint --format sarif",
        "rules",
        "rules --format dot",
        "rules --format html",
        "simulate",
        "simulate --format html",
        "why api",
        "verify",
        "verify --format html",
    ] {
        let Ran { stdout, stderr, .. } = scratch.run(&format!("{command} . --nodes 5"));
        for said in ["Checked 1 workload and 5 nodes; 1 thing not checked.", "pass --render"] {
            assert!(stdout.contains(said) || stderr.contains(said), "{command}: {stdout}{stderr}");
        }
    }
}

#[test]
fn a_release_in_a_dump_has_its_pods_beside_it() {
    let dumped = RELEASE.replace("name: db", "name: db, uid: u1");
    assert!(beside_an_app("db.yaml", &dumped).json("lint .").unchecked().is_empty());
}

#[test]
fn charts_overlays_and_remote_bases_are_each_one_entry() {
    let scratch = Scratch::new(&[
        ("base/app.yaml", FIXED),
        ("base/kustomization.yaml", "resources: [app.yaml]"),
        (
            "plain/kustomization.yaml",
            "resources: [../base, 'https://me:pw@x.invalid/a?token=t&ref=v1']",
        ),
        ("prod/kustomization.yaml", "resources: [../base]\nnamespace: shop"),
        ("chart/Chart.yaml", "name: chart"),
        ("chart/charts/sub/Chart.yaml", "name: sub"),
        ("chart/charts/sub/templates/a.yaml", "{{ x }}"),
        ("common/Chart.yaml", "type: library"),
    ]);
    let expected = ["chart/chart", "https://x.invalid/a?ref=v1", "kustomization/prod"];
    assert_eq!(scratch.json("lint .").unchecked(), expected);
}

#[test]
fn a_mistake_in_kind_or_api_version_is_an_entry_or_exit_2() {
    let object = |head: &str| format!("{head}\nmetadata: {{name: a}}\nspec: {{selector: {{}}}}");
    let outcome = |text: &str| {
        let ran = beside_an_app("a.yaml", text).json("lint .");
        (ran.status, ran.unchecked().len())
    };
    for head in [
        "",
        "kind: Deployment",
        "apiVersion: apps/v1",
        "apiversion: apps/v1\nKind: StatefulSet",
        "apiVersion: policy.k8s.io/v1\nkind: PodDisruptionBudget",
        "apiVersion: flagger.io/v1beta1\nkind: Canary",
        "apiVersion: flagger.app/v1beta1\nkind: Canery",
        "apiVersion: argoproj.io/v1alpha1\nkind: rollouts",
        "apiVersion: cluster.kubernetes-fleet.io/v1\nkind: ResourcePlacement",
        "apiVersion: placement.kubernetes-fleet.io/v1\nkind: ClusterResourcePlacment",
    ] {
        assert_eq!(outcome(&object(head)), (0, 1), "{head}");
    }
    for head in ["apiVersion: v1\nkind: Deployment", "apiVersion: v1beta1\nkind: Canary"] {
        assert_eq!(outcome(&object(head)), (2, 0), "{head}");
    }
    for other in ["apiVersion: longhorn.io/v1\nkind: Node", "kind: pipeline"] {
        assert_eq!(outcome(&format!("{other}\nmetadata: {{name: a}}")), (0, 0), "{other}");
    }
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
    for text in [
        format!("[{NODE}]"),
        format!("items: [{NODE}]"),
        format!("{{apiVersion: template.openshift.io/v1, kind: Template, objects: [{NODE}]}}"),
        format!("{}{secret}", unspread("name: web")),
    ] {
        assert_eq!(outcome(&text), (0, 1), "{text}");
    }
}

#[test]
fn lists_appended_to_one_file_are_all_read() {
    let list =
        |name| format!("apiVersion: v1\nitems:\n- {}\nkind: List\n", NODE.replace("n1", name));
    let single = "apiVersion: v1\nkind: Node\nmetadata: {name: n3}\n".to_owned();
    let empty = "apiVersion: v1\nitems: []\nkind: List\n".to_owned();
    for parts in [
        [list("n1"), list("n2"), empty],
        [single.clone(), list("n1"), String::new()],
        [list("n1"), single, String::new()],
    ] {
        let ran = Scratch::new(&[("dump.yaml", parts.concat())]).json("lint .");
        assert_eq!(
            (&ran.json()["checked"]["nodes"], ran.codes()),
            (&json!(2), vec![]),
            "{parts:?}"
        );
    }
}

#[test]
fn copies_with_one_uid_are_one_object() {
    let codes = |second: &str| {
        let node = |uid| NODE.replace("n1", &format!("n1, uid: {uid}"));
        Scratch::new(&[("a/n.yaml", node("u1")), ("b/n.yaml", node(second))]).json("lint .").codes()
    };
    assert_eq!([codes("u1").len(), codes("u2").len()], [0, 1]);
}

#[test]
fn priv_is_read_outside_proxmox_and_what_git_ignores_is_named() {
    let scratch = Scratch::new(&[
        ("priv/app.yaml", DEADLOCKED),
        (".gitignore", "out/\n*.yml\n*.log\n!kept.yml"),
        ("out/a.yaml", ""),
        ("priv/b.yml", ""),
        ("priv/kept.yml", ""),
        ("c.log", ""),
    ]);
    let ran = scratch.json("lint . --nodes 3");
    assert!(ran.status == 1 && ran.notes().contains("read it): out and priv/b.yml."), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_pipe_named_gitignore_is_not_opened() {
    let scratch = Scratch::new(&[("a/app.yaml", FIXED)]);
    let made = std::process::Command::new("mkfifo").arg(scratch.path().join(".gitignore")).status();
    assert!(made.unwrap().success());
    assert_eq!([scratch.run("lint .").status, scratch.run("lint a").status], [0, 0]);
}

#[test]
fn names_that_no_node_could_have_are_refused() {
    let scratch = Scratch::new(&[("app.yaml", FIXED)]);
    for names in ["node[1-3]", "node{1..3}", "n1..n3", "a;b", "a,-b", "3.5x_"] {
        let ran = scratch.run(&format!("lint . --nodes '{names}'"));
        assert!(ran.status == 2 && ran.stderr.contains("no node can be named"), "{ran:?}");
    }
}

#[test]
fn the_namespace_goes_to_objects_that_name_none() {
    let other = unspread("name: web, namespace: lab");
    let scratch = Scratch::new(&[("a.yaml", unspread("name: web")), ("b.yaml", other)]);
    let workloads = scratch.json("simulate . --nodes 3 -n shop").json()["workloads"].clone();
    let ids: Vec<_> = workloads.as_object().unwrap().keys().collect();
    assert_eq!(ids, ["deployment/lab/web", "deployment/shop/web"]);
    let why = |id| scratch.json(&format!("why {id} . --nodes 3 -n shop")).json()["id"].clone();
    assert_eq!(
        ["web", "deploy/web", "lab/web"].map(why),
        ["shop", "shop", "lab"].map(|it| json!(format!("deployment/{it}/web")))
    );
    let scaled = scratch.json("simulate . --nodes 3 -n shop --event 'scale web 5'").json();
    assert_eq!(scaled["workloads"]["deployment/shop/web"]["desired"], 5);
}

#[test]
fn standard_input_can_stand_for_a_file() {
    let scratch = Scratch::new(&[("ha/rules.cfg", lonely_rule("saved"))]);
    let lint = |format: &str| {
        let arguments = format!("lint . - --stdin-filename ha/rules.cfg --format {format}");
        finish(command(scratch.path(), &arguments), lonely_rule("typed").as_bytes()).stdout
    };
    assert!(lint("github").contains("file=ha/rules.cfg,line="));
    assert!(lint("sarif").contains("\"uri\": \"ha/rules.cfg\""));
    let short = lint("short");
    assert!(short.contains("typed") && !short.contains("saved"), "{short}");
}

#[cfg(unix)]
#[test]
fn only_a_baseline_is_replaced_and_it_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new(&[("app.yaml", DEADLOCKED), ("notes.txt", "keep me")]);
    let path = |name| scratch.path().join(name);
    symlink("app.yaml", path("link.json")).unwrap();
    let write = |to: &str| scratch.run(&format!("lint app.yaml --nodes 3 --write-baseline {to}"));
    for name in ["app.yaml", "link.json", "notes.txt"] {
        assert!(write(name).stderr.contains("is not a baseline"), "{name}");
    }
    assert_eq!(std::fs::read_to_string(path("app.yaml")).unwrap(), DEADLOCKED);
    assert_eq!(write("known.json").status, 0);
    std::fs::set_permissions(path("known.json"), PermissionsExt::from_mode(0o640)).unwrap();
    assert_eq!(write("known.json").status, 0);
    assert_eq!(path("known.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn stand_in_flags_beside_nodes_get_a_note() {
    let notes = beside_an_app("n.yaml", NODE).json("lint . --nodes 9 --zones 3").notes();
    assert!(notes.contains("--nodes, --zones and --node-size are not used"), "{notes}");
}

#[test]
fn each_object_with_a_generate_name_is_a_new_one() {
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {generateName: run-}, spec: {containers: [{name: a}]}}\n";
    let ran = Scratch::new(&[("pods.yaml", pod.repeat(3))]).json("simulate . --nodes 1");
    assert_eq!(ran.json()["units"].as_object().unwrap().len(), 3);
}

#[test]
fn only_a_kind_that_is_read_can_be_defined_twice() {
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}}";
    assert!(
        Scratch::new(&[("a/i.yaml", ingress), ("b/i.yaml", ingress)])
            .json("lint .")
            .codes()
            .is_empty()
    );
}

#[test]
fn folders_that_repeat_one_another_are_each_judged_with_what_they_share() {
    let nodes: String = (1..=3).map(|n| format!("--- {{apiVersion: v1, kind: Node, metadata: {{name: n{n}, labels: {{kubernetes.io/hostname: n{n}}}}}}}\n")).collect();
    let two = DEADLOCKED.replace("replicas: 3", "replicas: 2");
    let web = unspread("name: web");
    let scratch = Scratch::new(&[
        ("nodes.yaml", &nodes[..]),
        ("api/prod/app.yaml", DEADLOCKED),
        ("api/test/app.yaml", &two),
        ("web/prod/app.yaml", &web),
        ("web/test/app.yaml", &web),
    ]);
    let linted = scratch.json("lint .").json();
    let deadlock =
        linted["findings"].as_array().unwrap().iter().find(|it| it["code"] == "rollout-deadlock");
    assert_eq!(deadlock.unwrap()["environments"], json!(["prod"]));
    let verified = scratch.json("verify . --rollouts").json();
    assert_eq!(verified["counterexamples"][0]["environments"], json!(["prod"]));
    assert!(scratch.run("verify . --rollouts").stdout.contains("simulate . --env prod --event"));
    let status =
        |name| scratch.run(&format!("simulate . --env {name} --event 'rollout deploy/api'")).status;
    assert_eq!([status("prod"), status("test"), status("prd")], [1, 0, 2]);
}

#[test]
fn verify_never_says_holds_beside_an_entry_and_needs_something_to_judge() {
    let scratch = beside_an_app("db.yaml", RELEASE);
    for format in ["text", "json"] {
        let said = scratch.run(&format!("verify . --nodes 5 --format {format}")).stdout;
        assert!(
            !said.contains("holds") && said.contains("Proved only for what was checked"),
            "{said}"
        );
    }
    assert_eq!(scratch.run("verify db.yaml --nodes 5").status, 2);
}

#[test]
fn an_ignore_without_a_code_accepts_findings_and_losses() {
    let scratch = Scratch::new(&[("app.yaml", DEADLOCKED)]);
    let statuses = || ["lint", "verify"].map(|it| scratch.run(&format!("{it} . --nodes 3")).status);
    assert_eq!(statuses(), [1, 1]);
    let id = scratch.json("lint . --nodes 3").json()["findings"][0]["subjects"][0].clone();
    scratch.write(".ha-rules.yaml", format!("ignore: [{{subject: {id}, reason: known}}]"));
    assert_eq!(statuses(), [0, 0]);
}

const APPLICATION_SET: &str = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
spec:
  template: {metadata: {name: 'web-{{cluster}}'}}
";

#[test]
fn a_stray_character_in_a_folder_is_named() {
    for (text, cause) in [
        (DEADLOCKED.replacen("apiVersion: ", "apiVersion:\u{a0}", 1), "no-break space"),
        (DEADLOCKED.replacen("apiVersion: ", "apiVersion:\u{200b}", 1), "zero-width space"),
        (APPLICATION_SET.replacen(": ", ":\u{a0}", 1), "no-break space"),
        (APPLICATION_SET.replace("  name: web", "\tname: web"), "indented with a tab"),
        (format!("```yaml\n{DEADLOCKED}```\n"), "Markdown code fence"),
    ] {
        let ran = beside_an_app("other.yaml", &text).run("verify . --nodes 5");
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{text}: {ran:?}");
    }
}

#[test]
fn a_flux_or_argo_object_of_nearly_the_right_type_is_not_checked() {
    for (written, entries) in [
        ("apiVersion: helm.toolkit.fluxcd.io/v2, kind: Helmrelease", 1),
        ("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelase", 1),
        ("apiVersion: helm.toolkit.flux.io/v2, kind: HelmRelease", 1),
        ("apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRelease", 1),
        ("apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomisation", 1),
        ("apiVersion: argoproj.io/v1alpha1, kind: Applicationset", 1),
        ("apiVersion: helm.toolkit.fluxcd.io/v2", 1),
        ("kind: HelmRelease", 1),
        ("apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository", 0),
    ] {
        let text = format!("{{{written}, metadata: {{name: db}}, spec: {{interval: 1m}}}}");
        for flags in ["", "--render"] {
            let ran = beside_an_app("db.yaml", &text).json(&format!("lint . --nodes 5 {flags}"));
            assert_eq!(ran.unchecked(), vec!["db.yaml:1"; entries], "{written} {flags}");
        }
    }
}

#[test]
fn the_lack_of_nodes_comes_with_what_was_not_read() {
    let pool = "{apiVersion: karpenter.sh/v1, kind: Nodepool, metadata: {name: a}}";
    for command in ["simulate", "verify", "impact"] {
        let ran = beside_an_app("pool.yaml", pool).run(&format!("{command} ."));
        assert!(ran.status == 2 && ran.stderr.contains("pool.yaml:1"), "{ran:?}");
    }
}

#[test]
fn the_limit_on_nesting_is_the_one_that_is_named() {
    let lint = |levels| {
        let text = "[".repeat(levels) + "1" + &"]".repeat(levels);
        let text = format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "data": {text}}}"#);
        beside_an_app("deep.json", &text).run("lint .").stderr
    };
    assert_eq!(lint(126), "");
    assert!(lint(127).contains("limit of 127 levels"), "{}", lint(127));
}
