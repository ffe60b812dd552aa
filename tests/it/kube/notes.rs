//! What the model leaves out gets a note when the input has it, and only then.

use super::*;

#[test]
fn each_thing_left_out_is_noted() {
    let with = |fields| deployment("web", "", fields);
    let cases = [
        (with("schedulerName: volcano"), "another schedulerName"),
        (with("resourceClaims: [{name: gpu}]"), "Resource claims"),
        (with("volumes: [{persistentVolumeClaim: {claimName: data}}]"), "not bound"),
        (with("priorityClassName: gold"), "PriorityClasses that are not in the input"),
        (with("runtimeClassName: kata"), "RuntimeClasses that are not in the input"),
        (with("schedulingGates: [{name: quota}]"), "scheduling gates"),
        (
            object("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {instances: 3}"),
            "an operator creates",
        ),
        (nodes(99).replace("name: n", "name: m"), "From 100 nodes up"),
        (workload("StatefulSet", "db", "", "1", ""), "force-deleted"),
        (pod("lone", "1", ""), "Gone for good"),
        (pod("far", "1", "nodeName: elsewhere"), "nodes that the input does not list"),
        (deployment("web", "replicas: 1", "") + &autoscaler("web", 3), "its own range"),
    ];
    for (input, note) in cases {
        let notes = simulate(&(nodes(1) + &input), &["fail n1"]).notes();
        assert!(notes.contains(note) && notes.lines().count() == 1, "{note}: {notes}");
    }
    assert_eq!(simulate(&(nodes(1) + &with("")), &["fail n1"]).notes(), "");
}

#[test]
fn draining_a_pod_without_a_controller_needs_force() {
    assert!(
        simulate(&(nodes(1) + &pod("lone", "1", "")), &["drain n1"]).notes().contains("--force")
    );
}
