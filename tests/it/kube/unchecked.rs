//! What is not checked, and the guesses on which `verify` gives no verdict.

use super::*;

fn unchecked(ran: &Ran) -> Vec<String> {
    let entries = ran.json()["unchecked"].as_array().unwrap_or_else(|| panic!("{ran:?}")).clone();
    entries.iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_field_that_is_not_modelled_makes_its_workload_one_entry() {
    let gang =
        deployment("web", "", "").replace("{labels: {", "{labels: {kueue.x-k8s.io/queue-name: q, ");
    let fields = [
        "schedulerName: volcano",
        "schedulingGates: [{name: quota}]",
        "resourceClaims: [{name: gpu}], schedulerName: volcano",
        "workloadRef: {name: gang}",
        "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}]",
    ];
    for web in fields.map(|fields| deployment("web", "", fields)).into_iter().chain([gang]) {
        let input = nodes(2) + &web + &deployment("api", "", "");
        let linted = on(&input, "lint");
        assert_eq!(unchecked(&linted), ["deployment/default/web"], "{web}");
        assert_eq!(linted.json()["checked"]["workloads"], 1);
        assert_eq!(on(&input, "verify").status, 3, "{web}");
    }
}

#[test]
fn an_object_is_an_entry_only_if_it_may_make_pods_that_the_input_lacks() {
    let entries = |objects: &str| unchecked(&on(&(deployment("web", "", "") + objects), "lint"));
    let database = object("db.example.org/v1", "Cluster", "db", "spec: {instances: 3}");
    assert_eq!(entries(&database), ["cluster.db.example.org/default/db"]);
    assert_eq!(entries(&object("mq.example.org/v1", "Broker", "mq", "")).len(), 1);
    assert_eq!(entries(&object("v1", "ReplicationController", "old", "")).len(), 1);
    let its_pod =
        pod("db-1, ownerReferences: [{kind: Cluster, name: db, controller: true}]", "1", "");
    for objects in [
        database + &its_pod,
        object("cert-manager.io/v1", "Certificate", "web", ""),
        object("networking.k8s.io/v1", "Ingress", "web", ""),
        object("monitoring.coreos.com/v1", "ServiceMonitor", "web", ""),
    ] {
        assert_eq!(entries(&objects), [""; 0], "{objects}");
    }
}

#[test]
fn a_guess_is_an_entry_to_verify_and_not_to_lint() {
    let (api, web) = (deployment("api", "", ""), "deployment/default/web");
    let reported = nodes(2).replace("status: {", "status: {nodeInfo: {kubeletVersion: v1.34.3}, ");
    let of_job = "once, ownerReferences: [{kind: Job, name: once, controller: true}]";
    let cases = [
        (deployment("web", "", "nodeSelector: {disk: ssd}"), "--nodes 2", web),
        (deployment("web", "", &required("podAffinity", "db")), "--nodes 2", web),
        (nodes(2) + &pod("far", "1", "nodeName: elsewhere"), "", "pod/default/far"),
        (nodes(2) + &object("v1", "Node", "n3", ""), "", "node/n3"),
        (nodes(2) + &pod(of_job, "1", "nodeName: n1"), "", "job/default/once"),
        (reported, "", "namespace/kube-system"),
    ];
    for (input, flags, id) in cases {
        let input = input + &api;
        let verified = on(&input, &format!("verify {flags}"));
        assert_eq!((unchecked(&verified), verified.status), (vec![id.to_owned()], 3), "{input}");
        assert_eq!(unchecked(&on(&input, &format!("lint {flags}"))), [""; 0], "{input}");
    }
}

#[test]
fn a_storage_quota_is_an_entry_if_a_claim_is_still_to_be_made() {
    let db =
        workload("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}}]", "1", "");
    let claim = object("v1", "PersistentVolumeClaim", "data-db-0, uid: c", "spec: {}");
    for key in [
        "requests.storage",
        "persistentvolumeclaims",
        "ssd.storageclass.storage.k8s.io/requests.storage",
    ] {
        let quota = object("v1", "ResourceQuota", "team", &format!("spec: {{hard: {{{key}: 1}}}}"));
        let lint = |more: &str| on(&(quota.clone() + more), "lint");
        assert_eq!(unchecked(&lint(&db)), ["resourcequota/default/team"]);
        assert_eq!(unchecked(&lint(&deployment("web", "", ""))), [""; 0]);
        let dumped = lint(&(db.clone() + &claim));
        assert!(unchecked(&dumped).is_empty() && dumped.notes().contains("Quotas on storage"));
    }
}

#[test]
fn verify_lists_what_an_applied_file_leaves_unchecked() {
    let window = "rollbackWindow: {revisions: 3}, strategy: {canary: {}}";
    let rollout =
        workload("Rollout", "api", window, "1", "").replace("apps/v1", "argoproj.io/v1alpha1");
    let input = nodes(3) + &rollout;
    assert_eq!(on(&input, "verify").status, 0);
    for (change, id) in [
        (deployment("web", "", "schedulerName: volcano"), "deployment/default/web"),
        (rollout.replace("image: app", "image: older"), "rollout/default/api"),
    ] {
        let scratch = Scratch::new(&[("in.yaml", &input), ("change.yaml", &change)]);
        let ran = scratch.json("verify in.yaml --event 'apply change.yaml'");
        assert_eq!((ran.status, unchecked(&ran)), (3, vec![id.to_owned()]));
    }
}
