//! Claims that get their volumes in the simulation, and what those are tied to.

use super::{apart, counts, deployment, last_step, nodes, object, on, simulate, workload};
use crate::run::Scratch;

const WAIT: &str = "volumeBindingMode: WaitForFirstConsumer";
const ZONE: &str = "topology.kubernetes.io/zone";
const MOUNT: &str = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";

fn class(provisioner: &str, rest: &str) -> String {
    object(
        "storage.k8s.io/v1",
        "StorageClass",
        "disk",
        &format!("provisioner: {provisioner}\n{rest}"),
    )
}

fn database(replicas: u32, fields: &str) -> String {
    let claim = "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 2Gi}}}}";
    let own = format!(
        "replicas: {replicas}, podManagementPolicy: Parallel, volumeClaimTemplates: [{claim}]"
    );
    workload("StatefulSet", "db", &own, "10m", fields)
}

fn claim(mode: &str) -> String {
    let spec = format!("spec: {{accessModes: [{mode}], storageClassName: disk}}");
    object("v1", "PersistentVolumeClaim", "data", &spec)
}

fn local_volume(node: &str, size: &str) -> String {
    let term = format!(
        "{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{node}]}}]}}"
    );
    let spec = format!(
        "spec: {{storageClassName: disk, accessModes: [ReadWriteOnce], capacity: {{storage: {size}}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}}}"
    );
    object("v1", "PersistentVolume", &format!("disk-{node}"), &spec)
}

/// Whether it survives the loss of a node, and of a zone.
fn verdicts(input: &str, flags: &str) -> [String; 2] {
    [String::new(), format!("--domain {ZONE}")].map(|domain| {
        let ran = on(input, &format!("verify --nodes 4 --zones 2 --failures 1 {domain} {flags}"));
        ran.json()["verdict"].as_str().unwrap().to_owned()
    })
}

#[test]
fn a_volume_is_tied_to_what_its_provisioner_implies() {
    for (provisioner, parameters, expected) in [
        ("ebs.csi.aws.com", "", ["holds", "fails"]),
        ("rancher.io/local-path", "", ["fails", "fails"]),
        ("rook-ceph.rbd.csi.ceph.com", "", ["holds", "holds"]),
        ("disk.csi.azure.com", "SKUName: Premium_ZRS", ["holds", "holds"]),
        ("pd.csi.storage.gke.io", "replication-type: regional-pd", ["holds", "holds"]),
        ("driver.longhorn.io", "dataLocality: strict-local", ["fails", "fails"]),
    ] {
        let input =
            class(provisioner, &format!("{WAIT}\nparameters: {{{parameters}}}")) + &database(2, "");
        assert_eq!(verdicts(&input, "--volumes node"), expected, "{provisioner}");
    }
}

#[test]
fn an_unknown_class_is_a_guess_until_the_flag_or_the_configuration_decides() {
    let input = database(2, "");
    assert_eq!(verdicts(&input, ""), ["unknown", "fails"]);
    assert_eq!(verdicts(&input, "--volumes zone"), ["holds", "fails"]);
    assert_eq!(verdicts(&input, "--volumes node"), ["fails", "fails"]);
    assert_eq!(verdicts(&input, "--volumes shared"), ["holds", "holds"]);
    let configured = Scratch::new(&[("in.yaml", &*input), (".ha-rules.yaml", "volumes: node")]);
    assert_eq!(configured.run("verify in.yaml --nodes 3 --failures 1").status, 1);
    let linted = on(&input, "lint --nodes 3 --zones 3");
    assert!(linted.status == 0 && linted.notes().contains("--volumes"), "{linted:?}");
}

#[test]
fn an_immediate_class_takes_no_notice_of_the_pod() {
    let db = database(1, &format!("nodeSelector: {{{ZONE}: zone1}}"));
    let verify = |mode| {
        on(&(class("ebs.csi.aws.com", mode) + &db), "verify --nodes 4 --zones 2 --failures 1")
    };
    assert_eq!(verify(WAIT).json()["verdict"], "holds");
    assert_eq!(verify("").json()["verdict"], "fails");
    assert_eq!(on(&(class("ebs.csi.aws.com", "") + &db), "lint --nodes 4 --zones 2").status, 0);
}

#[test]
fn a_claim_takes_a_free_volume_that_is_large_enough_and_keeps_it() {
    let volumes =
        local_volume("n1", "2Gi") + &local_volume("n2", "1Gi") + &local_volume("n3", "9Gi");
    let input = |replicas| {
        nodes(3) + &class("kubernetes.io/no-provisioner", WAIT) + &volumes + &database(replicas, "")
    };
    let short = simulate(&input(3), &[]);
    assert_eq!(counts(&short, "db"), [3, 2, 1]);
    assert!(short.stdout.contains("didn't find available persistent volumes to bind"));
    assert_eq!(
        counts(&simulate(&input(2), &["scale db 0", "drain n1", "scale db 2"]), "db"),
        [2, 1, 1]
    );
}

#[test]
fn allowed_topologies_narrow_the_nodes() {
    let allowed = format!(
        "{WAIT}\nallowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [zone1]}}]}}]"
    );
    let input = class("ebs.csi.aws.com", &allowed) + &database(3, &apart("db"));
    assert_eq!(counts(&on(&input, "simulate --nodes 4 --zones 2"), "db"), [3, 2, 1]);
}

#[test]
fn a_node_takes_no_more_volumes_than_its_limit() {
    let limit = |node| {
        object(
            "storage.k8s.io/v1",
            "CSINode",
            node,
            "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 2}}]}",
        )
    };
    let cluster =
        nodes(3) + &["n1", "n2", "n3"].map(limit).concat() + &class("ebs.csi.aws.com", WAIT);
    let ran = simulate(&(cluster.clone() + &database(5, "")), &["fail n1,n2"]);
    assert_eq!(counts(&ran, "db"), [5, 2, 3]);
    assert!(ran.stdout.contains("exceed max volume count"));
    let verdict = |replicas| {
        on(&(cluster.clone() + &database(replicas, "")), "verify --failures 1").json()["verdict"]
            .clone()
    };
    assert_eq!([verdict(4), verdict(5)], ["holds", "fails"]);
}

#[test]
fn a_second_node_cannot_attach_a_read_write_once_volume() {
    let input = |mode, provisioner| {
        nodes(2)
            + &class(provisioner, WAIT)
            + &claim(mode)
            + &workload("Deployment", "wiki", "", "1", MOUNT)
    };
    let disk = input("ReadWriteOnce", "ebs.csi.aws.com");
    let stuck = simulate(&disk, &["rollout wiki"]);
    assert_eq!(
        (last_step(&stuck)["outcome"].as_str(), counts(&stuck, "wiki")),
        (Some("stuck"), [1, 1, 0])
    );
    assert!(stuck.stdout.contains("Multi-Attach"));
    assert_eq!(on(&disk, "verify --rollouts").json()["verdict"], "fails");
    assert_eq!(on(&disk, "lint").codes(), ["single-writer-rollout"]);
    for shared in
        [input("ReadWriteMany", "ebs.csi.aws.com"), input("ReadWriteOnce", "nfs.csi.k8s.io")]
    {
        assert_eq!(on(&shared, "verify --rollouts").json()["verdict"], "holds");
        assert_eq!(on(&shared, "lint").codes(), [""; 0]);
    }
}

#[test]
fn an_update_that_waits_for_the_volume_of_a_running_pod_fails_at_the_start() {
    let old_pod = format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: wiki-0, labels: {{app: wiki}}, \
         ownerReferences: [{{apiVersion: apps/v1, kind: Deployment, name: wiki, controller: true}}]}}\n\
         spec: {{nodeName: n1, containers: [{{name: c, image: old}}], {MOUNT}}}\n\
         status: {{phase: Running}}\n"
    );
    let moved = format!("nodeSelector: {{kubernetes.io/hostname: n2}}, {MOUNT}");
    let input = nodes(2)
        + &class("ebs.csi.aws.com", WAIT)
        + &claim("ReadWriteOnce")
        + &old_pod
        + &deployment("wiki", "", &moved);
    let answer = on(&input, "verify --drains").json();
    let first = &answer["counterexamples"][0];
    assert_eq!(first["events"], serde_json::json!([]), "{answer}");
    assert_eq!(first["lost"], serde_json::json!(["deployment/default/wiki"]));
    assert!(first.to_string().contains("Multi-Attach"));
}

#[test]
fn a_waiting_pod_starts_when_the_volume_is_free() {
    let on_node = |name, node| {
        deployment(name, "", &format!("nodeSelector: {{kubernetes.io/hostname: {node}}}, {MOUNT}"))
    };
    let input = nodes(2)
        + &class("ebs.csi.aws.com", WAIT)
        + &claim("ReadWriteOnce")
        + &on_node("first", "n1")
        + &on_node("second", "n2");
    let running = |events: &[&str], name| counts(&simulate(&input, events), name)[1];
    let (holder, waiter) =
        if running(&[], "first") == 1 { ("first", "second") } else { ("second", "first") };
    assert_eq!(running(&[], waiter), 0);
    assert_eq!(running(&[&format!("scale {holder} 0")], waiter), 1);
}
