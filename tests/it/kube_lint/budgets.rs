//! The checks of disruption budgets.

use super::*;

const BLOCKED: &[&str] = &["warning drain-blocked guard web"];
const MISSED: &[&str] = &["warning budget-selects-nothing guard web"];

fn budget(metadata: &str, limit: &str, labels: &str) -> String {
    let spec = format!("spec: {{selector: {{matchLabels: {{{labels}}}}}, {limit}}}");
    object("policy/v1", "PodDisruptionBudget", metadata, &spec)
}

fn guarded(replicas: u32, limit: &str) -> String {
    deployment("web", &format!("replicas: {replicas}"), "") + &budget("guard", limit, "app: web")
}

#[test]
fn percentages_round_up_both_ways() {
    for limit in [
        "minAvailable: 3",
        "minAvailable: 4",
        "minAvailable: 67%",
        "maxUnavailable: 0",
        "maxUnavailable: 0%",
        "",
    ] {
        finds(&guarded(3, limit), "", BLOCKED);
    }
    for limit in ["minAvailable: 2", "minAvailable: 66%", "maxUnavailable: 1%", "minAvailable: 0"] {
        finds(&guarded(3, limit), "", &[]);
    }
    finds(&guarded(0, "minAvailable: 1"), "", &[]);
}

#[test]
fn an_autoscaled_workload_is_judged_at_its_minimum() {
    finds(&(guarded(5, "minAvailable: 2") + &autoscaler("web", 2, 9)), "", BLOCKED);
    finds(&(guarded(1, "minAvailable: 2") + &autoscaler("web", 3, 9)), "", &[]);
}

#[test]
fn all_selected_workloads_count_and_drains_pass_over_daemon_sets() {
    let two = deployment("a", "", "") + &deployment("b", "", "");
    finds(&(two + &budget("guard", "minAvailable: 1", "")), "", &[]);
    let daemon = workload("DaemonSet", "web", "", "1", "");
    finds(&(daemon + &budget("guard", "maxUnavailable: 0", "app: web")), "--nodes 3", &[]);
    let bare = pod("web, labels: {app: web}", "1", "");
    finds(&(bare + &budget("guard", "maxUnavailable: 1", "app: web")), "", BLOCKED);
}

#[test]
fn an_operators_budget_is_a_note() {
    let owned = "guard, ownerReferences: [{kind: Cluster, name: db, controller: true}]";
    let input = deployment("web", "", "") + &budget(owned, "minAvailable: 1", "app: web");
    assert!(finds(&input, "", &[]).notes().contains("their operators"));
}

#[test]
fn two_budgets_over_many_workloads_are_one_finding() {
    let budgets = budget("all", "maxUnavailable: 1", "") + &budget("too", "maxUnavailable: 1", "");
    let input = deployment("a", "", "") + &deployment("b", "", "") + &budgets;
    finds(&input, "", &["error budgets-overlap all too"]);
    finds(&(deployment("a, namespace: other", "", "") + &budgets), "", &[]);
}

#[test]
fn only_a_near_miss_is_a_finding() {
    let web = deployment("web, namespace: shop, labels: {tier: front}", "", "");
    let with = |metadata, labels| web.clone() + &budget(metadata, "maxUnavailable: 1", labels);
    for labels in ["app: Web", "app: wbe", "app.kubernetes.io/name: web", "tier: front"] {
        finds(&with("guard, namespace: shop", labels), "", MISSED);
    }
    finds(&with("guard, namespace: test", "app: web"), "", MISSED);
    finds(
        &with("web-pdb, namespace: shop", "app: x"),
        "",
        &["warning budget-selects-nothing web-pdb web"],
    );
    for (metadata, labels) in [
        ("guard, namespace: shop", "app: kafka"),
        ("guard, namespace: shop", "app: web2"),
        ("guard", "app: web"),
    ] {
        assert!(finds(&with(metadata, labels), "", &[]).notes().contains("select no pod"));
    }
}
