//! `rules` on Kubernetes.

use super::*;

/// Each rule as `origin affinity name...`.
fn rules(input: &str) -> Vec<String> {
    let json = on(input, "rules").json();
    let line = |rule: &Value| {
        let members = rule["resources"].as_array().unwrap().iter();
        let names = members.map(|id| id.as_str().unwrap().rsplit('/').next().unwrap());
        let head = ["origin", "affinity"].map(|key| rule[key].as_str().unwrap());
        head.into_iter().chain(names).collect::<Vec<_>>().join(" ")
    };
    json["rules"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_chain_is_merged_and_inherits_what_its_end_avoids() {
    let input = [
        ("web", beside("cache")),
        ("cache", beside("db")),
        ("db", apart("batch")),
        ("batch", apart("batch")),
    ];
    let expected = [
        "declared positive web cache",
        "declared positive cache db",
        "declared negative db batch",
        "declared negative batch",
        "merged positive web cache db",
        "implicit negative web batch",
        "implicit negative cache batch",
    ];
    let mut found = rules(&input.map(|(name, fields)| deployment(name, "", &fields)).concat());
    found.sort_by_key(|rule| expected.iter().position(|other| other == rule));
    assert_eq!(found, expected);
}

#[test]
fn two_that_need_one_workload_are_together_only_if_it_has_one_pod() {
    let users = deployment("a", "", &beside("db")) + &deployment("b", "", &beside("db"));
    let merged = |db: &str| {
        rules(&(users.clone() + &deployment("db", db, "")))
            .contains(&"merged positive a b db".to_owned())
    };
    assert_eq!((merged("replicas: 1"), merged("replicas: 2")), (true, false));
}

#[test]
fn avoiding_several_does_not_part_them_from_each_other() {
    let everyone = apart("x").replace("{matchLabels: {app: x}}", "{}");
    let input =
        deployment("a", "", &everyone) + &deployment("b", "", "") + &deployment("c", "", "");
    assert_eq!(
        rules(&input),
        ["declared negative a", "declared negative a b", "declared negative a c"]
    );
    let all = ["a", "b", "c"].map(|name| deployment(name, "", &everyone)).concat();
    assert_eq!(rules(&all), ["declared negative a b c"]);
}
