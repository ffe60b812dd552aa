//! `--live`, with a script in place of `kubectl`. `.ci/live` tests it against a real API server.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::run::{Ran, Scratch, command, finish, repository};

const RESOURCES: &str = "\
configmaps      cm       v1                               true   ConfigMap
nodes           no       v1                               false  Node
secrets                  v1                               true   Secret
deployments     deploy   apps/v1                          true   Deployment
canaries                 flagger.app/v1beta1              true   Canary
memberclusters  cluster  cluster.kubernetes-fleet.io/v1   false  MemberCluster
clusters                 postgresql.cnpg.io/v1            true   Cluster
clusters                 cluster.x-k8s.io/v1beta1         true   Cluster
queues                   example.com/v1                   true   Queue
";
const FORBIDDEN: &str = "Error from server (Forbidden): canaries.flagger.app is forbidden: User";

fn deployment(replicas: Value) -> Value {
    let selector = json!({"matchLabels": {"app": "web"}});
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": selector});
    let pod = json!({
        "containers": [{"name": "main", "image": "web", "env": [{"name": "A", "value": "hunter2"}]}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
    });
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {
            "replicas": replicas, "selector": selector, "strategy": {"type": "Recreate"},
            "template": {"metadata": {"labels": {"app": "web"}}, "spec": pod},
        },
    })
}

/// Two nodes, and a Deployment that needs one for each replica. `script` runs before each reply.
fn cluster(replicas: impl Into<Value>, script: &str) -> Scratch {
    let node = |name| {
        let metadata = json!({"name": name, "labels": {"kubernetes.io/hostname": name}});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
    };
    let settings = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "data": {"password": "hunter2"},
        "metadata": {"name": "settings", "namespace": "shop"},
    });
    let mut items = [node("n1"), node("n2"), settings, deployment(replicas.into())];
    items
        .iter_mut()
        .enumerate()
        .for_each(|(uid, it)| it["metadata"]["uid"] = format!("u{uid}").into());
    let scratch = Scratch::new(&[
        ("apis", r#"{"groupVersion":"cluster.kubernetes-fleet.io/v1beta1"}"#),
        ("api-resources", RESOURCES),
        ("get", &format!("{:#}", json!({"apiVersion": "v1", "kind": "List", "items": items}))),
        ("script", script),
        ("kubeconfig", "clusters: [{name: none, cluster: {server: 'https://127.0.0.1:1'}}]"),
    ]);
    // A link, since a script that was just written may still be open in another test's child.
    std::fs::create_dir(scratch.path().join("bin")).unwrap();
    symlink(repository().join("tests/live/kubectl"), scratch.path().join("bin/kubectl")).unwrap();
    scratch
}

fn run_with_fake(scratch: &Scratch, mut command: Command) -> Ran {
    let path = format!("{}/bin:{}", scratch.path().display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("KUBECONFIG", scratch.path().join("kubeconfig"));
    finish(command, b"")
}

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    run_with_fake(scratch, command(scratch.path(), arguments))
}

fn calls(scratch: &Scratch) -> String {
    std::fs::read_to_string(scratch.path().join("calls")).unwrap_or_default()
}

#[test]
fn one_get_asks_for_the_kinds_that_are_read_and_served() {
    let scratch = cluster(3, "");
    let ran = run(&scratch, "lint --live --context prod --kubeconfig kubeconfig --format json");
    assert_eq!((ran.status, ran.codes()), (1, vec!["too-few-nodes".into()]), "{ran:?}");
    let flags = "--context prod --kubeconfig kubeconfig";
    assert_eq!(
        calls(&scratch),
        format!(
            "get --raw /apis {flags}\napi-resources --no-headers {flags}\n\
             get configmaps,nodes,deployments.apps,canaries.flagger.app,\
             memberclusters.v1beta1.cluster.kubernetes-fleet.io,clusters.postgresql.cnpg.io \
             --all-namespaces -o json {flags}\n"
        )
    );
}

#[test]
fn the_kinds_of_your_own_mappings_are_asked_for() {
    let scratch = cluster(2, "");
    scratch.write(".ha-rules.yaml", "operators: [{kind: Queue.example.com}]\nrender: true");
    let ran = run(&scratch, "lint --live --format json");
    assert_eq!(ran.json()["checked"]["workloads"], 1, "{ran:?}");
    assert!(calls(&scratch).contains(",queues.example.com "));
}

#[test]
fn output_names_the_object_and_shows_none_of_its_text() {
    let scratch = cluster(3, "");
    assert!(run(&scratch, "lint --live").stdout.contains("<cluster> (deployment/shop/web)"));
    for arguments in [
        "lint --full",
        "lint --format json",
        "lint --format sarif",
        "rules --format html",
        "why web",
        "simulate --event 'fail n1' --format html",
        "verify",
    ] {
        let ran = run(&scratch, &format!("{arguments} --live"));
        assert!(ran.status < 2 && ran.stdout.contains("web"), "{arguments}: {ran:?}");
        assert!(!ran.stdout.contains("hunter2"), "{arguments}");
    }
}

#[test]
fn diff_reads_the_cluster_once_for_both_sides() {
    let scratch = cluster(2, "");
    scratch.write("old.json", deployment(2.into()).to_string());
    scratch.write("new.json", deployment(3.into()).to_string());
    let ran = run(&scratch, "diff old.json new.json --live --format json");
    assert_eq!((ran.status, ran.codes()), (1, vec!["too-few-nodes".into()]), "{ran:?}");
    assert_eq!(calls(&scratch).matches("--all-namespaces").count(), 1);
}

#[test]
fn paths_are_the_proposed_change_in_each_environment() {
    let scratch = cluster(3, "");
    scratch.write("envs/dev/web.json", deployment(1.into()).to_string());
    scratch.write("envs/prod/web.json", deployment(4.into()).to_string());
    assert_eq!(run(&scratch, "lint envs/dev --live").status, 0);
    let json = run(&scratch, "lint envs --live --allow duplicate-definition --format json").json();
    assert_eq!(json["findings"].as_array().unwrap().len(), 1, "{json}");
    assert_eq!(json["findings"][0]["environments"], json!(["envs/prod"]));
    scratch.write("empty.yaml", "");
    assert_eq!(run(&scratch, "lint empty.yaml --live").status, 2);
}

#[test]
fn a_suggested_command_reads_the_same_cluster() {
    let ran = run(&cluster(2, ""), "verify --failures 1 --live --context 'eu prod'");
    assert!(ran.stdout.contains("ha-rules simulate --live --context 'eu prod' "), "{ran:?}");
}

#[test]
fn a_forbidden_kind_is_unchecked() {
    let script = format!("[ $1 != get ] || {{ cat get; echo '{FORBIDDEN}' >&2; exit 1; }}");
    let scratch = cluster(1, &script);
    let ran = run(&scratch, "verify --live --rollouts --format json");
    assert_eq!((ran.status, ran.unchecked()), (3, vec!["canaries.flagger.app".into()]), "{ran:?}");
    assert_eq!(calls(&scratch).lines().count(), 3);
}

#[test]
fn a_kind_that_fails_is_found_even_beside_a_forbidden_one() {
    let script = format!(
        "case ${{2-}} in
           *,*) cat get; printf '{FORBIDDEN}\\nError from server: webhook\\n' >&2; exit 1;;
           canaries*) echo '{FORBIDDEN}' >&2; exit 1;;
           clusters*) echo 'Error from server: webhook' >&2; exit 1;;
           configmaps|deploy*|member*) echo '{{\"kind\": \"List\", \"items\": []}}'; exit;;
         esac"
    );
    let ran = run(&cluster(3, &script), "lint --live --format json");
    assert_eq!(ran.unchecked(), ["canaries.flagger.app", "clusters.postgresql.cnpg.io"]);
    assert_eq!(ran.codes(), ["too-few-nodes"]);
}

#[test]
fn an_api_that_is_down_is_unchecked_only_if_it_is_read() {
    // Whether kubectl fails depends on its version.
    for script in ["", "[ $1 != api-resources ] || { cat $1; exit 1; }"] {
        let scratch = cluster(2, script);
        scratch.write("apis", r#"["apps/v1", "keda.sh/v1alpha1", "metrics.k8s.io/v1beta1"]"#);
        assert_eq!(run(&scratch, "lint --live --format json").unchecked(), ["keda.sh"]);
    }
}

#[test]
fn an_object_that_cannot_be_read_is_unchecked() {
    let ran = run(&cluster("many", ""), "lint --live --format json");
    assert_eq!((ran.status, ran.unchecked()), (0, vec!["deployment/shop/web".into()]), "{ran:?}");
}

#[test]
fn a_failure_names_its_cause_and_quotes_nothing() {
    for (call, message, cause) in [
        ("apis", "error: context \"hunter2\" does not exist", "no such context"),
        ("apis", "hunter2\ngetting credentials: exec: failed", "login plugin"),
        ("apis", "hunter2", "kubectl failed"),
        ("get", "The connection to the server hunter2 was refused", "refused the connection"),
    ] {
        let script = format!("[ $1 != {call} ] || {{ echo '{message}' >&2; exit 1; }}");
        let ran = run(&cluster(2, &script), "lint --live --format json");
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
        assert!(!format!("{ran:?}").contains("hunter2"));
    }
}

#[test]
fn a_missing_kubectl_is_named() {
    let scratch = cluster(2, "");
    let mut command = command(scratch.path(), "lint --live --kubeconfig kubeconfig");
    command.env("PATH", scratch.path());
    let ran = finish(command, b"");
    assert!(ran.status == 2 && ran.stderr.contains("--live needs `kubectl`"), "{ran:?}");
}

#[test]
fn no_cluster_is_read_without_the_flag() {
    let scratch = cluster(2, "");
    for arguments in ["lint", "lint get --context prod", "lint get --kubeconfig kubeconfig"] {
        assert_eq!(run(&scratch, arguments).status, 2, "{arguments}");
    }
    assert_eq!((run(&scratch, "lint get").status, &calls(&scratch)[..]), (0, ""));
}

#[test]
fn as_a_kubectl_plugin_the_flag_is_implied() {
    let scratch = cluster(3, "");
    let plugin = scratch.path().join("bin/kubectl-ha_rules");
    symlink(env!("CARGO_BIN_EXE_ha-rules"), &plugin).unwrap();
    for (arguments, status) in [
        ("--color never lint --context prod", 1),
        ("lint --live", 1),
        ("why web", 0),
        ("explain", 0),
    ] {
        let mut command = Command::new(&plugin);
        command.args(arguments.split(' ')).current_dir(scratch.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let ran = run_with_fake(&scratch, command);
        assert_eq!(ran.status, status, "{arguments}: {ran:?}");
    }
}

#[test]
fn fixes_are_judged_on_one_dump_which_is_never_rewritten() {
    let calls = |flags: &str| {
        let scratch = cluster(3, "");
        scratch.write("app.yaml", crate::samples::unspread("name: other"));
        let ran = run(&scratch, &format!("lint app.yaml --live --format json {flags}"));
        (scratch.read("calls"), ran)
    };
    let (with_fix, ran) = calls("--fix --unsafe-fixes");
    assert_eq!(with_fix, calls("").0);
    assert_eq!(crate::fix::applied(&ran), ["replicas-not-spread"]);
    assert!(crate::fix::skipped(&ran).contains("too-few-nodes: it is in a dump"), "{ran:?}");
}
