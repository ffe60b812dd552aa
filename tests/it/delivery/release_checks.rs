//! What `lint` finds around a release: PDBs, claims, selectors, and webhooks on the cluster itself.

use super::*;

fn pdb(name: &str, labels: &str) -> String {
    let spec = format!("spec: {{maxUnavailable: 1, selector: {{matchLabels: {{{labels}}}}}}}");
    object("policy/v1", "PodDisruptionBudget", name, &spec)
}

#[test]
fn a_pdb_on_the_target_alone_is_moved_to_the_primary() {
    const CODE: &str = "budget-selects-nothing";
    let input = deployment("web", "", "") + &canary("web", "") + &pdb("a", "app: web");
    let found = findings(&input, CODE);
    assert!(found[0]["fix"]["text"].as_str().unwrap().contains("app: web-primary"), "{found:?}");
    assert_eq!(fixes_mend(&input), 1);
    assert_eq!(findings(&(input + &pdb("b", "app: web-primary")), CODE).len(), 0);
}

#[test]
fn a_selector_for_the_pods_of_an_update_is_no_mistake() {
    let strategy = "canary: {canaryMetadata: {labels: {role: canary}}}";
    let input = rollout(1, strategy, &apart("web").replace("app: web", "role: canary"))
        + &pdb("web", "role: canary");
    assert_eq!(on(&input, "lint").codes(), [""; 0]);
}

#[test]
fn recreate_is_no_fix_where_a_release_runs_two_versions() {
    let mount = "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]";
    let claim =
        object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce]}");
    let released = |own| deployment("web", own, mount) + &canary("web", "");
    for input in
        [released(""), released("strategy: {type: Recreate}"), rollout(1, "blueGreen: {}", mount)]
    {
        let found = findings(&(nodes(3) + &input + &claim), "single-writer-rollout");
        assert!(found.len() == 1 && found[0]["fix"].is_null(), "{input}{found:?}");
    }
    let in_turn = rollout(1, "canary: {maxSurge: 0, maxUnavailable: 1}", mount);
    assert_eq!(findings(&(in_turn + &claim), "single-writer-rollout").len(), 0);
}

#[test]
fn a_deadlock_names_the_hash_that_a_rollout_lacks_or_a_threshold_out_of_reach() {
    let rule =
        apart("web").replace("topologyKey", "matchLabelKeys: [pod-template-hash], topologyKey");
    let found = findings(&(nodes(2) + &rollout(2, "blueGreen: {}", &rule)), "rollout-deadlock");
    assert!(found[0]["details"].to_string().contains("rollouts-pod-template-hash"), "{found:?}");
    let strategy =
        "canary: {replicaProgressThreshold: {type: Pods, value: 2}, steps: [{setWeight: 25}]}";
    assert_eq!(findings(&(nodes(3) + &rollout(4, strategy, "")), "rollout-deadlock").len(), 1);
}

#[test]
fn a_webhook_on_nodes_or_leases_blocks_the_cluster_unless_it_leaves_them_out() {
    let hook = |group: &str, resource, fields| {
        webhook("gate", resource, fields)
            .replace("[CREATE]", "[UPDATE]")
            .replace("['']", &format!("['{group}']"))
    };
    let count = |input: String| findings(&input, "webhook-blocks-cluster").len();
    let leases = |fields| hook("coordination.k8s.io", "leases", fields);
    let only_shop = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}";
    assert_eq!(
        [count(leases("")), count(hook("", "nodes", only_shop)), count(hook("*", "*", ""))],
        [1; 3]
    );
    assert_eq!(fixes_mend(&leases("")), 1);
    let harmless = [
        leases(only_shop),
        leases("failurePolicy: Ignore"),
        leases("objectSelector: {matchLabels: {a: b}}"),
        hook("apps", "*", ""),
    ];
    assert_eq!(harmless.map(count), [0; 4]);
}
