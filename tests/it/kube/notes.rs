//! What the model leaves out gets a note when the input has it, and only then.

use super::*;

#[test]
fn each_thing_left_out_is_noted() {
    let with = |fields| deployment("web", "", fields);
    let cases = [
        (
            with("volumes: [{persistentVolumeClaim: {claimName: data}}]"),
            "PersistentVolumeClaim is not in the input",
        ),
        (with("priorityClassName: gold"), "PriorityClasses that are not in the input"),
        (with("runtimeClassName: kata"), "RuntimeClasses that are not in the input"),
        (nodes(99).replace("name: n", "name: m"), "From 100 nodes up"),
        (workload("StatefulSet", "db", "", "1", ""), "assumed to be removed"),
        (pod("lone", "1", ""), "No controller in the input replaces"),
        (pod("far", "1", "nodeName: elsewhere"), "nodes that the input does not list"),
        (
            deployment("web", "replicas: 1", "") + &autoscaler("web", 3),
            "outside the autoscaler's range",
        ),
    ];
    for (input, note) in cases {
        let notes = simulate(&(nodes(2) + &input), &["fail n1", "recover n1", "fail n2"]).notes();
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
