//! Which rule `lint`, `verify` and `why` name as the cause, and when they name none.

use super::*;

fn apart_by_host_and_zone() -> String {
    let term =
        |key| format!("\n{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: web}}}}}}");
    let terms =
        format!("requiredDuringSchedulingIgnoredDuringExecution: [{},{}]", term(HOST), term(ZONE));
    deployment(
        "web",
        "replicas: 3",
        &format!("affinity: {{podAntiAffinity: {{{}}}}}", terms.replace('\n', "\n      ")),
    )
}

fn line_of(input: &str, text: &str) -> usize {
    1 + input.lines().position(|line| line.contains(text)).unwrap()
}

fn lines(locations: &Value) -> Vec<usize> {
    locations.as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap() as usize).collect()
}

#[test]
fn of_two_rules_the_cause_is_the_one_whose_removal_helps() {
    let input = apart_by_host_and_zone();
    let (by_host, by_zone) = (line_of(&input, HOST), line_of(&input, ZONE));
    let ran = on(&input, &format!("verify --nodes 6 --zones 3 --failures 1 --domain {ZONE}"));
    let examples = ran.json()["counterexamples"].as_array().unwrap().clone();
    assert_eq!(examples.len(), 3);
    for loss in examples.iter().map(|example| &example["losses"][0]) {
        assert_eq!(lines(&loss["locations"]), [by_zone]);
        assert!(loss["cause"].as_str().unwrap().contains("zone"), "{loss}");
    }
    let finding =
        &findings(&finds(&input, "--nodes 6 --zones 3", &["error rollout-deadlock web"]))[0];
    let blamed = lines(&finding["locations"]);
    assert!(blamed.contains(&by_zone) && !blamed.contains(&by_host), "{finding}");
    assert!(finding["help"].as_str().unwrap().ends_with("keep a spare zone"), "{finding}");
}

#[test]
fn verify_and_why_claim_nothing_that_lint_declines_to_judge() {
    let selecting = |pool, other| format!("nodeSelector: {{pool: {pool}}}, {}", apart(other));
    let absent_partner = deployment("web", "replicas: 1", &beside("elsewhere"));
    let other_pools = deployment("db", "replicas: 2", &selecting("a", "db"))
        + &deployment("web", "replicas: 1", &selecting("b", "db"));
    for input in [absent_partner, other_pools] {
        assert!(!lint(&input, "--nodes 2").codes().contains(&"unsatisfiable".to_owned()));
        let first = &on(&input, "verify --nodes 2").json()["counterexamples"][0];
        assert_ne!(first["losses"][0]["placement"], "impossible", "{input}");
        assert!(!on(&input, "why web --nodes 2").stdout.contains("No placement exists"), "{input}");
    }
    let too_many = deployment("web", "replicas: 3", &apart("web"));
    assert!(on(&too_many, "verify --nodes 2").stdout.contains("\"impossible\""));
}

#[test]
fn workloads_that_share_an_anchor_are_each_reported() {
    let input = "apiVersion: v1\nkind: List\nitems:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: east}
  spec: &spec
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: web, image: web}]
        topologySpreadConstraints:
          - {topologyKey: kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: west}, spec: *spec}
";
    assert_eq!(
        brief(&on(input, "lint")),
        ["warning misplaced-field east", "warning misplaced-field west"]
    );
    let misses = brief(&on(&input.replace("kubernetes.io/zone", HOST), "lint"));
    assert_eq!(
        misses,
        ["warning selector-misses-own-pods east", "warning selector-misses-own-pods west"]
    );
}

#[test]
fn a_missing_spare_node_is_shown_once_and_counted_for_each() {
    let spec = format!("replicas: 3, {RECREATE}");
    let input = ["a", "b", "c"]
        .map(|name| workload("Deployment", name, &spec, "1m", &apart(name)))
        .concat();
    let scratch = Scratch::new(&[("in.yaml", &input[..])]);
    let drawn = |flags| {
        let text = scratch.run(&format!("lint in.yaml --nodes 3 {flags}")).stdout;
        assert!(text.contains("3 warnings") && text.contains("deployment/default/c"), "{text}");
        text.matches("warning[no-failover]").count()
    };
    assert_eq!((drawn(""), drawn("--full")), (1, 3));
    assert_eq!(findings(&scratch.json("lint in.yaml --nodes 3")).len(), 3);
}

#[test]
fn one_large_autoscaler_leaves_the_others_checked() {
    let large = deployment("batch", "replicas: 1", "") + &autoscaler("batch", 1, 5000);
    let small = deployment("web", "replicas: 2", &apart("web")) + &autoscaler("web", 2, 3);
    let ran = finds(&(large + &small), "--nodes 3", &["warning rollout-deadlock web"]);
    assert!(ran.stdout.contains("too large to simulate"), "{}", ran.stdout);
}

fn pdb(limit: &str, labels: &str) -> String {
    let spec = format!("spec: {{{limit}, selector: {{matchLabels: {{{labels}}}}}}}");
    object("policy/v1", "PodDisruptionBudget", "guard", &spec)
}

#[test]
fn a_pdb_over_one_ordinal_blocks_a_drain() {
    let db = workload("StatefulSet", "db", "replicas: 3", "1m", &apart("db"));
    for (limit, blocks) in
        [("minAvailable: 1", true), ("maxUnavailable: 1", true), ("maxUnavailable: 3", false)]
    {
        let input = db.clone() + &pdb(limit, "statefulset.kubernetes.io/pod-name: db-0");
        finds(&input, "--nodes 4", &["warning drain-blocked guard db"][..usize::from(blocks)]);
        assert_eq!(on(&input, "verify --nodes 4 --drains").json()["verdict"] == "fails", blocks);
    }
}

#[test]
fn a_replacement_without_a_node_blocks_a_drain() {
    let web = workload("Deployment", "web", &format!("replicas: 4, {RECREATE}"), "2", "");
    let input = web + &pdb("maxUnavailable: 1", "app: web");
    let ran = finds(&input, "--nodes 2 --node-size cpu=4", &["warning drain-blocked guard web"]);
    assert!(message(&ran).ends_with("because of a lack of cpu"), "{}", message(&ran));
    finds(&input, "--nodes 3 --node-size cpu=4", &[]);
}

#[test]
fn why_tells_what_the_dump_says_of_a_pod() {
    let summary = |fields: &str, status: &str| {
        let spec = format!(
            "spec: {{{fields}containers: [{{name: app, image: app}}]}}\nstatus: {{phase: Pending, {status}}}"
        );
        on(&(nodes(2) + &object("v1", "Pod", "p, uid: u", &spec)), "why p").json()["summary"]
            .to_string()
    };
    let refused = "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: 0/2 nodes have a GPU}]";
    assert!(summary("", refused).contains("0/2 nodes have a GPU"));
    let pulling = "containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff, message: private}}}]";
    let said = summary("nodeName: n1, ", pulling);
    assert!(said.contains("app waits for its image") && !said.contains("private"), "{said}");
}

#[test]
fn one_pod_of_a_job_is_checked_and_takes_no_capacity() {
    let job = |cpu| {
        let container = format!("{{name: a, image: a, resources: {{requests: {{cpu: {cpu}}}}}}}");
        object(
            "batch/v1",
            "Job",
            "migrate",
            &format!("spec: {{template: {{spec: {{containers: [{container}]}}}}}}"),
        )
    };
    finds(&job(5), "--nodes 1 --node-size cpu=4", &["error unschedulable migrate"]);
    let web = workload("Deployment", "web", RECREATE, "3", "");
    finds(&(job(4) + &web), "--nodes 1 --node-size cpu=4", &[]);
}

#[test]
fn a_bound_pod_that_lost_its_partner_makes_no_other_pod_impossible() {
    let alone = pod("debug", "100m", &format!("nodeName: n1, {}", beside("gone")));
    let report = workload("Deployment", "report", RECREATE, "3", "");
    let input = nodes(2) + &dumped(2, "1600m", "") + &alone + &report;
    assert!(finds(&input, "", &[]).notes().contains("a placement exists"));
}

#[test]
fn a_remedy_of_verify_is_the_fix_of_lint() {
    let input = deployment("web", "replicas: 3", &apart("web"));
    let fix = &findings(&finds(&input, "--nodes 3", &["error rollout-deadlock web"]))[0]["fix"];
    let verified = on(&input, "verify --nodes 3 --rollouts").json();
    assert_eq!(&verified["claims"][0]["remedies"][0]["fix"], fix, "{verified:#}");
}

#[test]
fn only_a_toleration_of_the_cordon_is_reported_and_not_for_a_daemon_set() {
    let all = "tolerations: [{operator: Exists}]";
    finds(&deployment("web", "", all), "", &["warning tolerates-cordon web"]);
    finds(&workload("DaemonSet", "agent", "", "1m", all), "", &[]);
    finds(&deployment("web", "", "tolerations: [{operator: Exists, effect: NoExecute}]"), "", &[]);
}
