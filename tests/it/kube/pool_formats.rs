//! The formats that describe node pools, and bad input in them.

use serde_json::json;

use super::pools::{errors, hosts, pools, web};
use super::*;

fn nodes_checked(ran: &Ran) -> u64 {
    ran.json()["checked"]["nodes"].as_u64().unwrap()
}

#[test]
fn bad_pools_are_refused_with_their_line() {
    for (list, cause) in [
        ("{name: a, count: 1, maximum: 2}", "unknown key `maximum`"),
        ("{name: a, count: 3, max: 2}", "below the `count`"),
        ("{name: a, count: 1}, {name: a, count: 2}", "two pools named `a`"),
        ("{name: a}", "lacks `count`"),
        ("{name: A_, count: 1}", "no pool can be named"),
        ("{name: a, count: -1}", "must not be negative"),
        ("{name: a, count: 1000000}", "past the limit"),
        ("{name: a, count: 1, zones: [x, x]}", "listed twice"),
        ("{name: a, count: 1, zones: [x, y]}", "put the value in quotes"),
        ("{name: a, count: 1, size: {ram: 1Gi}}", "no resource `ram`"),
        ("{name: a, count: 1, taints: [gpu]}", "a taint such as"),
    ] {
        let ran = Scratch::new(&[("in.yaml", pools(list) + &web(1))]).run("lint in.yaml");
        let is_named = ran.stderr.contains(cause) && ran.stderr.contains("in.yaml:4");
        assert!(ran.status == 2 && is_named, "{list}: {ran:?}");
    }
}

#[test]
fn one_name_in_two_files_is_refused_unless_they_are_environments() {
    let (pool, app) = (pools("{name: a, count: 4}"), web(3));
    assert_eq!(Scratch::new(&[("a.yaml", &pool), ("b.yaml", &pool)]).run("lint .").status, 2);
    let both = pool + &app;
    let ran = Scratch::new(&[("dev/a.yaml", &both), ("prod/a.yaml", &both)]).run("lint .");
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn the_configuration_may_list_the_pools() {
    let config = "pools: [{name: a, count: 1, max: 2}]".to_owned();
    let scratch = Scratch::new(&[(".ha-rules.yaml", config), ("app.yaml", web(2))]);
    assert_eq!(hosts(&scratch.json("simulate app.yaml")), ["a-1", "a-2"]);
}

#[test]
fn the_nodes_of_a_dump_join_their_karpenter_pool() {
    let listed = nodes(2).replace("labels: {", "labels: {karpenter.sh/nodepool: a, ");
    let pool = super::pools::karpenter("a", "limits: {nodes: 3}", "");
    assert_eq!(hosts(&simulate(&(listed + &pool + &web(4)), &[])), ["a-1", "n1", "n2"]);
}

#[test]
fn eksctl_groups_have_defaults_zones_and_both_forms_of_taints() {
    let groups = "availabilityZones: [x, w]
managedNodeGroups: [{name: a, maxSize: 3}, {name: b, minSize: 1, taints: [{key: k, effect: NoSchedule}]}]
nodeGroups: [{name: c, desiredCapacity: 1, taints: {k: 'v:NoSchedule'}}]";
    let config = |more| eksctl(&format!("{groups}\n{more}"));
    let ran = simulate(&(config("") + &web(4)), &["fail topology.kubernetes.io/zone=w"]);
    assert_eq!(
        (nodes_checked(&ran), hosts(&ran)),
        (4, ["a-1", "a-3", "a-5"].map(String::from).into())
    );
    let fargate = on(&(config("fargateProfiles: [{name: all}]") + &web(9)), "lint");
    assert_eq!((fargate.status, fargate.unchecked()), (0, vec!["clusterconfig/shop".to_owned()]));
}

#[test]
fn kind_taints_its_control_plane_unless_it_is_alone() {
    let kind =
        |nodes| format!("apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: [{nodes}]\n");
    assert_eq!(hosts(&simulate(&(kind("") + &web(2)), &[])), ["kind-control-plane"]);
    let three = kind("{role: control-plane}, {role: worker}, {role: worker, labels: {disk: ssd}}");
    assert_eq!(hosts(&simulate(&(three.clone() + &web(3)), &[])), ["kind-worker", "kind-worker2"]);
    let picky = deployment("web", "", "nodeSelector: {disk: ssd}");
    assert_eq!(hosts(&simulate(&(three.clone() + &picky), &[])), ["kind-worker2"]);
    assert_eq!(errors(&(three + &nodes(1) + &picky)), ["unschedulable"]);
}

#[test]
fn kind_nodes_get_the_labels_and_taints_of_kubeadm_patches() {
    let hosts_with = |role, kind, registration: &str, rules| {
        let patch =
            json!([format!("kind: {kind}Configuration\nnodeRegistration: {{{registration}}}")]);
        let nodes = ["control-plane", "worker"].map(|it| {
            json!({"role": it, "kubeadmConfigPatches": if it == role { patch.clone() } else { json!([]) }})
        });
        let cluster =
            json!({"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster", "nodes": nodes});
        let web = deployment("web", "replicas: 2", &format!("{}, {rules}", apart("web")));
        hosts(&simulate(&format!("---\n{cluster}\n{web}"), &[])).join(" ")
    };
    let both = "kind-control-plane kind-worker";
    assert_eq!(hosts_with("control-plane", "Init", "taints: []", ""), both);
    let tainted = "kubeletExtraArgs: {register-with-taints: 'a=b:NoSchedule'}";
    assert_eq!(hosts_with("worker", "Join", tainted, ""), "");
    assert_eq!(hosts_with("worker", "Init", tainted, ""), "kind-worker");
    let labelled = "kubeletExtraArgs: [{name: node-labels, value: 'a=b,c=d'}]";
    let selector = "nodeSelector: {c: d, beta.kubernetes.io/os: linux}";
    assert_eq!(hosts_with("worker", "Join", labelled, selector), "kind-worker");
}

fn eksctl(rest: &str) -> String {
    object("eksctl.io/v1alpha5", "ClusterConfig", "shop", rest)
}

#[test]
fn no_error_rests_on_what_eksctl_fills_in() {
    let spot = deployment("web", "", "nodeSelector: {node-lifecycle: spot}");
    assert_eq!(errors(&(eksctl("nodeGroups: [{name: a}]") + &spot)), [""; 0]);
    let empty = eksctl("managedNodeGroups: [{name: a, desiredCapacity: 0}]");
    assert_eq!(hosts(&simulate(&(empty + &web(2)), &[])), ["a-1"]);

    let rule = "{key: topology.ebs.csi.aws.com/zone, operator: In, values: [x]}";
    let affinity = format!("{{required: {{nodeSelectorTerms: [{{matchExpressions: [{rule}]}}]}}}}");
    let input = eksctl("nodeGroups: [{name: a}]")
        + &object("v1", "PersistentVolume", "v", &format!("spec: {{nodeAffinity: {affinity}}}"))
        + &object("v1", "PersistentVolumeClaim", "c", "spec: {volumeName: v}")
        + &deployment("web", "", "volumes: [{name: c, persistentVolumeClaim: {claimName: c}}]");
    assert_eq!(errors(&input), [""; 0]);
}

#[test]
fn an_eksctl_group_in_a_local_zone_or_with_efa_lacks_the_zones_of_its_cluster() {
    let verdict = |group: &str| {
        let config =
            eksctl(&format!("availabilityZones: [x, w]\nnodeGroups: [{{name: a, {group}}}]"));
        let web = deployment("web", "", "nodeSelector: {topology.kubernetes.io/zone: x}");
        on(&(config + &web), "verify --rollouts").json()["verdict"].clone()
    };
    assert_eq!(
        ["", "localZones: [v]", "efaEnabled: true"].map(verdict),
        ["holds", "fails", "unknown"]
    );
}

#[test]
fn a_karpenter_pool_with_a_limit_of_0_gives_no_node_even_to_a_pod_without_requests() {
    let input = nodes(1)
        + &super::pools::karpenter("a", "limits: {cpu: 0}", "")
        + &workload("Deployment", "web", "replicas: 2", "0", &apart("web"));
    assert_eq!(hosts(&simulate(&input, &[])), ["n1"]);
}

/// The values of a resource may have its `after_unknown`.
pub fn plan(resources: &[(&str, Value)]) -> String {
    let resource = |(kind, values): &(&str, Value)| json!({"address": kind, "mode": "managed", "type": kind, "values": values});
    let change = |(kind, values): &(&str, Value)| json!({"address": kind, "change": values});
    let changes: Vec<_> = resources.iter().map(change).collect();
    let resources: Vec<_> = resources.iter().map(resource).collect();
    let planned = json!({"root_module": {"resources": resources}});
    json!({"format_version": "1.2", "planned_values": planned, "resource_changes": changes})
        .to_string()
}

#[test]
fn a_plan_whose_pools_are_not_all_the_nodes_of_one_cluster_is_not_checked() {
    let eks = |cluster, unknown: Value| {
        let scaling = json!([{"desired_size": 1, "max_size": 1}]);
        let values = json!({"node_group_name": "a", "cluster_name": cluster, "scaling_config": scaling, "after_unknown": unknown});
        ("aws_eks_node_group", values)
    };
    let group = || eks("prod", json!({"scaling_config": [{}], "labels": {}, "id": true}));
    let own_nodes = json!({"tag": [{"key": "kubernetes.io/cluster/prod"}]});
    let provisioning = json!({"location": "a-1", "initial_node_count": 1, "cluster_autoscaling": [{"enabled": true}]});
    let lint = |resources: &[(&str, Value)]| {
        Scratch::new(&[("plan.json", plan(resources)), ("app.yaml", web(4))]).json("lint .")
    };
    assert_eq!(lint(&[group()]).status, 1);
    for resources in [
        vec![group(), ("aws_eks_fargate_profile", json!({}))],
        vec![group(), ("aws_eks_cluster", json!({"compute_config": [{"enabled": true}]}))],
        vec![group(), ("aws_autoscaling_group", own_nodes)],
        vec![group(), eks("test", json!({}))],
        vec![eks("prod", json!({"labels": {"tier": true}}))],
        vec![eks("prod", json!({"taint": [{"value": true}]}))],
        vec![("google_container_cluster", provisioning)],
        vec![("google_container_node_pool", json!({"name": "a", "node_count": 1}))],
        vec![("azurerm_kubernetes_cluster", json!({"default_node_pool": [{"name": "a"}]}))],
    ] {
        let (ran, last) = (lint(&resources), resources.last().unwrap().0);
        assert_eq!((ran.status, ran.unchecked()), (0, vec![last.to_owned()]), "{resources:?}");
    }
}

/// How many nodes the plan starts with, and how many pods they can keep apart.
fn planned(resources: &[(&str, Value)]) -> (u64, u64) {
    let scratch = Scratch::new(&[("plan.json", plan(resources)), ("app.yaml", web(20))]);
    assert!(!scratch.run("lint .").stdout.contains("hunter2"));
    let ran = scratch.json("simulate .");
    (nodes_checked(&ran), counts(&ran, "web")[1])
}

#[test]
fn a_terraform_plan_gives_the_pools_of_three_clouds() {
    let eks = |name, taint| {
        let scaling = json!([{"desired_size": 2, "max_size": 5, "min_size": 1}]);
        let values = json!({"node_group_name": name, "scaling_config": scaling, "taint": taint, "tags": {"key": "hunter2"}});
        ("aws_eks_node_group", values)
    };
    let tainted = eks("b", json!([{"key": "gpu", "value": null, "effect": "NO_SCHEDULE"}]));
    assert_eq!(planned(&[eks("a", json!([])), tainted]), (4, 5));

    let gke = |scaling| {
        let zones = ["europe-west1-b", "europe-west1-c"];
        (
            "google_container_node_pool",
            json!({"name": "a", "node_count": 1, "node_locations": zones, "autoscaling": [scaling]}),
        )
    };
    assert_eq!(planned(&[gke(json!({"max_node_count": 3, "total_max_node_count": 0}))]), (2, 6));
    assert_eq!(planned(&[gke(json!({"total_max_node_count": 3}))]), (2, 3));
    assert_eq!(planned(&[gke(json!({"total_max_node_count": 1}))]), (1, 1));
    let regional = json!({"location": "europe-west1", "initial_node_count": 2});
    assert_eq!(planned(&[("google_container_cluster", regional)]), (6, 6));

    let system = json!({"name": "system", "node_count": 1, "only_critical_addons_enabled": true});
    let cluster = (
        "azurerm_kubernetes_cluster",
        json!({"location": "West Europe", "default_node_pool": [system]}),
    );
    let user = json!({"name": "user", "auto_scaling_enabled": true, "min_count": 2, "max_count": 4, "zones": ["1", "2"]});
    assert_eq!(planned(&[cluster, ("azurerm_kubernetes_cluster_node_pool", user)]), (3, 4));
}
