//! `services` in the configuration.

use serde_json::json;

use super::{Guest, finding, grade, guest, prose, proxmox};
use crate::run::Scratch;

/// Three guests with the tag `galera` on these nodes, of four, and `app` on the last.
fn galera(hosts: [&str; 3], is_under_ha: bool, services: &str) -> Scratch {
    let member = |(at, host)| Guest {
        options: "tags: prod;Galera\n".into(),
        ..guest(301 + at, &format!("db{}", at + 1), host, is_under_ha)
    };
    let mut guests: Vec<_> = hosts.into_iter().enumerate().map(member).collect();
    guests.push(guest(100, "app", "pve4", true));
    let scratch = proxmox(4, &guests);
    scratch.write("pve/user.cfg", "user:root@pam:1:0::::::\npool:db:Databases:301,302,303::\n");
    scratch.write(".ha-rules.yaml", format!("version: 1\nservices:\n{services}"));
    scratch
}

const BY_TAG: &str = "  - {name: galera, tag: galera, needs: majority}\n";
const CROWDED: [&str; 3] = ["pve1", "pve1", "pve2"];
const APART: [&str; 3] = ["pve1", "pve2", "pve3"];

#[test]
fn a_tag_a_pool_and_members_select_the_same_guests() {
    for selector in ["tag: galera", "pool: db", "members: [301, 'vm:302', db3]"] {
        let services = format!("  - {{name: galera, {selector}, needs: majority}}\n");
        let node = |hosts, is_under_ha| {
            grade(
                &galera(hosts, is_under_ha, &services).json("impact pve"),
                "service/galera",
                "node",
            )
        };
        let grades =
            [node(CROWDED, false), node(CROWDED, true), node(APART, false), node(APART, true)];
        assert_eq!(grades, ["down", "interrupted", "degraded", "ok"], "{selector}");
    }
}

#[test]
fn verify_does_not_prove_around_guests_outside_ha() {
    let verify = galera(CROWDED, false, BY_TAG).json("verify pve --require available").json();
    assert_eq!(verify["counterexamples"][0]["events"], json!(["fail pve1"]));
    assert_eq!(verify["counterexamples"][0]["lost"], json!(["service/galera"]));
}

#[test]
fn the_rule_that_lint_offers_ends_the_warning() {
    let scratch = galera(APART, true, BY_TAG);
    let offered = finding(&scratch.json("lint pve"), "quorum-at-risk").to_string();
    let command = "ha-manager rules add resource-affinity keep-apart-galera --affinity negative --resources vm:301,vm:302,vm:303";
    assert!(offered.contains(command), "{offered}");
    let rule = "resource-affinity: keep-apart-galera\n\taffinity negative\n\tresources vm:301,vm:302,vm:303\n";
    scratch.write("pve/ha/rules.cfg", rule);
    assert_eq!(scratch.json("lint pve").codes(), [""; 0]);
}

#[test]
fn guests_outside_ha_count_where_they_are() {
    assert_eq!(galera(APART, false, BY_TAG).json("lint pve").codes(), [""; 0]);
    assert_eq!(galera(CROWDED, false, BY_TAG).json("lint pve").codes(), ["quorum-at-risk"]);
}

#[test]
fn a_service_is_down_with_one_that_it_depends_on() {
    let services =
        format!("{BY_TAG}  - {{name: shop, members: app, depends-on: [galera, mail]}}\n");
    let impact = galera(CROWDED, false, &services).json("impact pve");
    assert_eq!(grade(&impact, "service/shop", "node"), "down");
    assert_eq!(impact.unchecked(), ["mail"]);
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    for (service, message) in [
        ("{name: db, tag: galerra}", "did you mean `galera`?"),
        ("{name: db, pool: none}", "the service `db` matches no guest"),
        ("{name: db, members: [301, 399]}", "`399` matches no guest"),
        ("{name: db, tag: a, pool: b}", "exactly one of"),
        ("{name: db, tag: galera, needs: most}", "`most` is not a value"),
    ] {
        let ran = galera(APART, true, &format!("  - {service}\n")).run("impact pve");
        let text = prose(&ran.stderr);
        assert!(
            ran.status == 2 && text.contains(message) && text.contains(".ha-rules.yaml:3"),
            "{ran:?}"
        );
    }
}

#[test]
fn the_missing_rule_is_added_to_a_plan_that_has_none() {
    let plan =
        "apiVersion: ha-rules/v1\nnodes: [a, b, c, d]\nresources: ['vm:1', 'vm:2', 'vm:3']\n";
    let config = "services: [{name: db, members: [1, 2, 3], needs: majority}]";
    let scratch = Scratch::new(&[("plan.yaml", plan), (".ha-rules.yaml", config)]);
    scratch.run("lint plan.yaml --fix");
    let rules = scratch.json("rules plan.yaml").json();
    assert_eq!(rules["rules"][0]["id"], "keep-apart-db", "{rules}");
}

#[test]
fn the_missing_rule_is_added_to_a_plan_whose_guests_must_then_move() {
    let plan = "apiVersion: ha-rules/v1\nnodes: [a, b, c, d]\n\
        resources: [{id: 'vm:1', node: a}, {id: 'vm:2', node: a}, {id: 'vm:3', node: b}]\n";
    let config = "services: [{name: db, members: [1, 2, 3], needs: majority}]";
    let scratch = Scratch::new(&[("plan.yaml", plan), (".ha-rules.yaml", config)]);
    scratch.run("lint plan.yaml --fix");
    let rules = scratch.json("rules plan.yaml").json();
    assert_eq!(rules["rules"][0]["id"], "keep-apart-db", "{rules}");
}
