//! The fields of a Canary, and changes that start no release.

use super::*;

const RELEASE: &str = "rollout canary/release";

fn both(ran: &Ran) -> [u64; 2] {
    ["web", "web-primary"].map(|name| counts(ran, name)[1])
}

#[test]
fn a_suspended_canary_creates_and_scales_nothing() {
    let web = nodes(2) + &deployment("web", "replicas: 2", "");
    let suspended = canary("web", "suspend: true");
    let ran = simulate(&(web.clone() + &suspended), &[]);
    assert_eq!(
        (ran.json()["workloads"].as_object().unwrap().len(), counts(&ran, "web")),
        (1, [2, 2, 0])
    );
    assert_eq!(both(&simulate(&(web.clone() + &suspended), &[&canary("web", "")])), [0, 2]);
    let next = changed(&deployment("web", "replicas: 3", ""));
    assert_eq!(both(&simulate(&(web + &canary("web", "")), &[&suspended, &next])), [3, 2]);
}

#[test]
fn replicas_alone_start_no_release_and_the_target_keeps_them() {
    let more = deployment("web", "replicas: 4", "");
    let manifests = nodes(2) + &deployment("web", "replicas: 2", "") + &canary("web", "");
    assert_eq!(both(&simulate(&manifests, &[&more])), [4, 2]);
    let dump = nodes(2)
        + &deployment("web, uid: a", "replicas: 0", "")
        + &deployment("web-primary, uid: b", "replicas: 2", "")
        + &canary("web", "")
        + "status: {phase: Succeeded}\n";
    let ran = simulate(&(dump.clone() + &more), &[]);
    assert_eq!(both(&ran), [4, 2]);
    assert!(ran.notes().contains("starts no release"), "{ran:?}");
    assert_eq!(both(&simulate(&(dump + &deployment("web", "", "")), &[])), [0, 2]);
}

#[test]
fn a_promotion_resets_the_primary_until_its_own_autoscaler_acts() {
    let web = deployment("web", "replicas: 1", "");
    let input = nodes(2) + &web + &canary("web", "") + &autoscaler("web-primary", 3);
    assert_eq!(both(&simulate(&input, &[])), [0, 3]);
    assert_eq!(both(&simulate(&input, &[RELEASE])), [0, 3]);
    let released = simulate(&input, &[&changed(&web)]);
    assert_eq!(both(&released), [0, 3]);
    assert!(released.notes().contains("each promotion resets"), "{released:?}");
    assert_eq!(both(&simulate(&input, &[&changed(&deployment("web", "replicas: 4", ""))])), [0, 4]);
}

#[test]
fn deleting_a_canary_leaves_nothing_unless_it_reverts() {
    let after = |fields| {
        let input = nodes(2) + &deployment("web", "replicas: 2", "") + &canary("web", fields);
        counts(&simulate(&input, &["delete canary/release"]), "web")[1]
    };
    assert_eq!([after(""), after("revertOnDeletion: true")], [0, 2]);
}

#[test]
fn an_unknown_field_is_unchecked() {
    let ran = on(&(deployment("web", "", "") + &canary("web", "warmReplicas: 1")), "lint");
    assert_eq!(ran.json()["unchecked"][0]["id"], "canary/default/release");
}
