//! `size` as users run it.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::run::Scratch;

const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
    [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}},";

/// `rules` are keys of the pod's spec, each followed by a comma.
pub fn web(replicas: u32, cpu: u32, rules: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{replicas: {replicas},
         selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}},
         spec: {{{rules} containers: [{{name: c, image: i, resources: {{requests: {{cpu: {cpu}}}}}}}]}}}}}}}}\n"
    )
}

/// With 4 cores. `labels` are each followed by a comma.
pub fn node(name: &str, labels: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{{labels} kubernetes.io/hostname: {name}}}}},
         status: {{allocatable: {{cpu: 4, memory: 8Gi, pods: 110}}}}}}\n"
    )
}

fn size(text: &str, flags: &str) -> (i32, Value) {
    let ran = Scratch::new(&[("in.yaml", text)]).json(&format!("size in.yaml {flags}"));
    (ran.status, ran.json())
}

#[test]
fn stand_ins_need_no_number_and_the_rule_that_binds_is_named() {
    let (status, answer) = size(&web(3, 1, APART), "--failures 1");
    assert_eq!((status, &answer["needed"], &answer["now"]), (0, &json!(4), &Value::Null));
    assert_eq!((&answer["proved"], &answer["binds"]["nodes"]), (&json!(true), &json!(3)));
    assert_eq!(answer["binds"]["locations"][0]["line"], 4);
    let (_, answer) = size(&web(10, 1, ""), "--failures 2 --node-size cpu=4 --nodes 9");
    assert_eq!((&answer["needed"], &answer["now"]), (&json!(5), &json!(9)));
    assert_eq!(answer["binds"]["cause"], "no node can take the pod, because of a lack of cpu");
}

#[test]
fn listed_nodes_are_left_out_or_copied_and_the_control_plane_stays() {
    let nodes =
        node("a", "") + &node("b", "") + &node("c", "node-role.kubernetes.io/control-plane: '',");
    let (_, fewer) = size(&(nodes.clone() + &web(2, 2, "")), "--failures 1");
    assert_eq!((&fewer["needed"], &fewer["left_out"]), (&json!(2), &json!(["b"])));
    let (_, more) = size(&(nodes + &web(8, 2, "")), "--failures 1");
    assert_eq!((&more["needed"], &more["copied"]), (&json!(5), &json!(["a", "a"])));
}

#[test]
fn the_pods_of_a_node_that_is_left_out_need_another() {
    let pod = |(number, node): (usize, &str)| {
        format!(
            "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: web-{number}, uid: u{number}, ownerReferences:
             [{{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}}]}},
             spec: {{nodeName: {node}, containers: [{{name: c, image: i, resources: {{requests: {{cpu: 2}}}}}}]}}}}\n"
        )
    };
    let names = ["a", "b", "c", "d", "e"];
    let dump = names.map(|it| node(it, "")).concat()
        + &names.into_iter().enumerate().map(pod).collect::<String>();
    assert_eq!(size(&dump, "--failures 1").1["needed"], 4);
}

#[test]
fn a_pool_is_sized_beside_the_others() {
    let pools = "{apiVersion: ha-rules/v1, kind: NodePools, pools: [{name: base, count: 2}, {name: extra, count: 7}]}\n";
    let input = pools.to_owned() + &web(3, 1, APART);
    let (_, answer) = size(&input, "--pool extra --failures 1");
    assert_eq!(
        (&answer["needed"], &answer["now"], &answer["pool"]),
        (&json!(2), &json!(7), &json!("extra"))
    );
    assert_eq!(size(&input, "--pool base --failures 1").1["needed"], 0);
    let (status, refusal) = size(&input, "--pool extar");
    assert_eq!((status, &refusal["errors"][0]["help"]), (2, &json!("did you mean `extra`?")));
}

#[test]
fn a_question_that_fits_no_number_is_refused() {
    for (flags, cause) in [
        ("--pool general", "there is no pool `general`"),
        ("--domain rack", "has the label `rack`"),
        ("--event 'drain nowhere'", "there is no node `nowhere`"),
    ] {
        let (status, answer) = size(&web(2, 1, ""), flags);
        assert!(
            status == 2 && answer["errors"][0]["message"].as_str().unwrap().contains(cause),
            "{answer}"
        );
    }
}

#[test]
fn no_number_helps_a_pdb_that_allows_no_eviction() {
    let pdb = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
               spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}}\n";
    let (status, answer) = size(&(pdb.to_owned() + &web(2, 1, "")), "--drains");
    assert_eq!((status, &answer["needed"]), (1, &Value::Null));
    assert_eq!(answer["binds"]["cause"], "poddisruptionbudget/default/web allows no eviction");
}

/// Of four nodes in three zones, one zone has half the votes.
#[test]
fn more_nodes_are_not_always_safer() {
    let scratch = Scratch::new(&[("resources.cfg", "vm: 101\n\tstate started\n")]);
    let flags =
        "resources.cfg --nodes 4 --zones 3 --failures 1 --domain topology.kubernetes.io/zone";
    assert_eq!(scratch.run(&format!("verify {flags}")).status, 1);
    let answer = scratch.json(&format!("size {flags}")).json();
    assert_eq!(answer["needed"], 3);
    assert!(
        answer["details"].to_string().contains("with the 4 there are now, it fails"),
        "{answer}"
    );
}

#[test]
fn what_was_not_checked_or_only_sampled_is_no_proof() {
    let (status, answer) = size(&web(2, 1, "nodeSelector: {disk: ssd},"), "--failures 1");
    assert_eq!((status, &answer["needed"], &answer["proved"]), (3, &json!(2), &json!(false)));
    let (status, answer) = size(&web(2, 1, ""), "--failures 1 --ties sampled");
    assert_eq!((status, &answer["proved"]), (0, &json!(false)));
}

#[test]
fn a_number_at_which_proxmox_drops_a_rule_will_not_do() {
    let rules =
        "resource-affinity: apart\n\tresources vm:1,vm:2,vm:3,vm:4,vm:5\n\taffinity negative\n";
    let scratch = Scratch::new(&[("rules.cfg", rules)]);
    assert_eq!(scratch.json("size rules.cfg --nodes 3 --failures 1").json()["needed"], 6);
}

#[test]
fn proxmox_stand_ins_get_the_names_that_rules_ask_for() {
    let rules = "node-affinity: pin\n\tresources vm:1\n\tnodes ash,elm\n\tstrict 1\n";
    assert_eq!(Scratch::new(&[("rules.cfg", rules)]).json("size rules.cfg").json()["needed"], 3);
}

#[test]
fn on_proxmox_it_equals_trying_every_number_in_turn() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let guest = |id| json!({"id": format!("vm:{id}"), "cpus": 2, "memory": format!("{}GiB", rng.u8(4..30))});
        let guests: Vec<_> = (101..104 + seed).map(guest).collect();
        let plan = |nodes: usize| {
            let node = |at| json!({"name": format!("pve{at}"), "cpus": 16, "memory": "64GiB"});
            let nodes: Vec<_> = (1..=nodes).map(node).collect();
            let plan = json!({"apiVersion": "ha-rules/v1", "scheduler": "static", "nodes": nodes, "resources": guests});
            Scratch::new(&[("plan.yaml", plan.to_string())])
        };
        let expected = (1..=9).find(|&nodes| plan(nodes).run("verify plan.yaml").status != 1);
        assert_eq!(plan(9).json("size plan.yaml").json()["needed"], json!(expected), "seed {seed}");
    }
}

#[test]
fn folders_that_are_environments_are_sized_one_at_a_time() {
    let scratch =
        Scratch::new(&[("dev/a.yaml", web(6, 1, APART)), ("prod/a.yaml", web(2, 1, APART))]);
    let ran = scratch.run("size .");
    assert!(ran.status == 2 && ran.stderr.contains("--env"), "{ran:?}");
    assert_eq!(scratch.json("size . --env dev").json()["needed"], 7);
    let notes = scratch.json("lint .").notes();
    assert!(notes.contains("In dev: Ignoring CPU and memory, you need 6 nodes"), "{notes}");
    assert!(notes.lines().any(|it| it.starts_with("The input lists no nodes")), "{notes}");
}

#[test]
fn an_upgrade_that_holds_with_a_surge_may_also_hold_without() {
    let ran =
        Scratch::new(&[("a.yaml", web(2, 1, APART))]).run("verify . --nodes 3 --upgrade --surge 1");
    assert!(ran.stdout.contains("It also gets through in place"), "{ran:?}");
}
