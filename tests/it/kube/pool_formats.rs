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
    let config =
        |more| object("eksctl.io/v1alpha5", "ClusterConfig", "shop", &format!("{groups}\n{more}"));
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

/// How many nodes the plan starts with, and how many pods they can keep apart.
fn planned(resources: &[(&str, Value)]) -> (u64, u64) {
    let resource = |(kind, values): &(&str, Value)| json!({"address": format!("{kind}.this"), "mode": "managed", "type": kind, "values": values});
    let resources: Vec<_> = resources.iter().map(resource).collect();
    let plan = json!({"format_version": "1.2", "planned_values": {"root_module": {"resources": resources}}});
    let scratch = Scratch::new(&[("plan.json", plan.to_string()), ("app.yaml", web(20))]);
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
