//! What cannot be rendered is named with its cause, and nothing is judged in its place.

use super::{RELEASE, crowded, deployment, flux, lint, with_chart};
use crate::run::Scratch;

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_whose_release_cannot_be_read_is_not_judged_by_its_defaults() {
    let (broken, misspelt) =
        (format!("{RELEASE}\tvalues: {{}}"), RELEASE.replace("HelmRelease", "Helmrelease"));
    let entry = flux("apps", "./apps", "");
    let failing = "resources: [web.yaml, absent.yaml]";
    for files in [
        &[("web.yaml", &broken[..])][..],
        &[("web.yaml", &misspelt)],
        &[
            ("clusters/prod/apps.yaml", &entry),
            ("apps/web.yaml", RELEASE),
            ("apps/kustomization.yaml", failing),
        ],
    ] {
        let scratch = with_chart(files);
        scratch.write("chart/values.yaml", "app: {count: 6}");
        let ran = lint(&scratch);
        assert!(crowded(&ran).is_empty() && ran.notes().contains("Skipped charts"), "{ran:?}");
        assert!(ran.status == 2 || !ran.unchecked().is_empty(), "{ran:?}");
        scratch.write("other/Chart.yaml", "{apiVersion: v2, name: other, version: 1.0.0}");
        scratch.write("other/templates/a.yaml", deployment("other", "6"));
        assert_eq!(crowded(&lint(&scratch)).len(), 1);
    }
}

#[test]
fn a_values_file_that_cannot_be_read_comes_with_the_cause() {
    for (values, cause) in [
        ("tier:\u{a0}large\ncount: 4\n", "U+00A0 no-break space"),
        ("count:\u{a0}4\n", "not a mapping"),
        ("```yaml\ncount: 4\n```\n", "Markdown code fence"),
    ] {
        let ran = lint(&with_chart(&[("chart/values-prod.yaml", values)]));
        assert!(ran.stdout.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_limit_is_named_with_its_value() {
    let deep = format!("chart/{}a.yaml", "a/".repeat(45));
    let ran = lint(&with_chart(&[(&deep, "")]));
    assert!(ran.stdout.contains("the limit of 40 levels of folders"), "{ran:?}");
}

#[test]
fn only_json_names_the_lone_environment_of_plain_files() {
    let scratch = Scratch::new(&[
        ("a/web.yaml", deployment("web", "2")),
        ("b/web.yaml", deployment("web", "4")),
    ]);
    for command in ["lint b", "lint b --fix --dry-run", "verify b", "impact b", "diff a b"] {
        let ran = scratch.run(&format!("{command} --render --nodes 3"));
        let output = ran.stdout.clone() + &ran.stderr;
        assert!(output.contains("web") && !output.contains(" files"), "{ran:?}");
    }
    assert_eq!(crowded(&scratch.json("lint b --render --nodes 3")), ["b/web.yaml:5 in [files]"]);
}
