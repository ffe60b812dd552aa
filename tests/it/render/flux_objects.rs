//! The fields of Flux's objects mean what they mean to its controllers.

use super::{RELEASE, crowded, deployment, flux, lint, with_chart};
use crate::run::Scratch;

const ENCRYPTED: &str = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]";
const FEWER: &str = "[{op: replace, path: /spec/replicas, value: 2}]";

fn crowded_app(more: &str) -> Scratch {
    Scratch::new(&[
        ("clusters/prod/apps.yaml", flux("apps", "./apps", more)),
        ("apps/web.yaml", deployment("web", "4")),
        ("apps/db.yaml", deployment("db", "1")),
    ])
}

fn assert_is_sound(scratch: &Scratch) {
    let ran = lint(scratch);
    assert!(crowded(&ran).is_empty() && ran.unchecked().is_empty(), "{ran:?}");
}

#[test]
fn without_rendering_an_error_in_what_flux_patches_is_a_warning() {
    let patches = format!("  patches: [{{target: {{name: web}}, patch: '{FEWER}'}}]");
    let status = |more| crowded_app(more).run("lint . --nodes 3").status;
    assert_eq!([status(&patches[..]), status("")], [0, 1]);
}

#[test]
#[ignore = "needs kustomize"]
fn common_metadata_and_the_patches_of_beta_versions_are_applied() {
    let merge =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}";
    for more in [
        "  commonMetadata: {annotations: {ha-rules/ignore: 'too-few-nodes: more will come'}}"
            .into(),
        format!("  patchesStrategicMerge: [{merge}]"),
        format!("  patchesJson6902: [{{target: {{name: web}}, patch: {FEWER}}}]"),
    ] {
        assert_is_sound(&crowded_app(&more));
    }
}

#[test]
#[ignore = "needs kustomize"]
fn the_last_pattern_of_the_ignore_files_and_the_source_decides() {
    let scratch = crowded_app("");
    scratch.write(".sourceignore", "web.yaml");
    assert_is_sound(&scratch);
    scratch.write("apps/.sourceignore", "!web.yaml");
    assert_eq!(crowded(&lint(&scratch)).len(), 1);
    scratch.write(
        "clusters/prod/source.yaml",
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
         metadata: {name: flux-system, namespace: flux-system}\nspec: {ignore: /apps/web.yaml}",
    );
    assert_is_sound(&scratch);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn what_sops_has_encrypted_is_unknown_wherever_it_lies() {
    let from_secret = "  valuesFrom: [{kind: Secret, name: values}]";
    let generator = "namespace: shop\nresources: [web.yaml]\n\
                     generatorOptions: {disableNameSuffixHash: true}\n\
                     secretGenerator: [{name: values, files: [values.yaml=secret.txt]}]";
    let by_path = "  valuesFrom: [{kind: Secret, name: values, targetPath: app.count}]";
    for (more, secret) in [
        (from_secret.to_owned(), format!("app: {{count: '{ENCRYPTED}'}}")),
        (from_secret.to_owned(), format!("{{data: '{ENCRYPTED}', sops: {{version: 3}}}}")),
        (by_path.to_owned(), ENCRYPTED.to_owned()),
        (format!("  values: {{app: {{count: '{ENCRYPTED}'}}}}"), String::new()),
    ] {
        let scratch = with_chart(&[
            ("clusters/prod/apps.yaml", &flux("apps", "./apps", "")),
            ("apps/kustomization.yaml", generator),
            ("apps/secret.txt", &secret),
            ("apps/web.yaml", &format!("{RELEASE}{more}\n")),
        ]);
        scratch.write("chart/templates/web.yaml", deployment("web", "{{ int .Values.app.count }}"));
        assert_eq!(lint(&scratch).unchecked(), ["helmrelease/shop/web"], "{more} {secret}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn optional_values_are_unknown_if_a_controller_will_make_their_secret() {
    let scratch = with_chart(&[
        ("clusters/prod/apps.yaml", &flux("apps", "./apps", "")),
        (
            "apps/web.yaml",
            &format!("{RELEASE}  valuesFrom: [{{kind: Secret, name: a, optional: true}}]"),
        ),
    ]);
    assert_is_sound(&scratch);
    scratch.write(
        "apps/secret.yaml",
        "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\n\
         metadata: {name: b, namespace: shop}\nspec: {target: {name: a}}",
    );
    assert_eq!(lint(&scratch).unchecked(), ["helmrelease/shop/web"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn only_the_first_document_of_values_counts() {
    let values = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\n\
                  data: {values.yaml: \"a: 1\\n---\\napp: {count: 4}\"}";
    assert_is_sound(&with_chart(&[
        ("values.yaml", values),
        ("web.yaml", &format!("{RELEASE}  valuesFrom: [{{kind: ConfigMap, name: a}}]")),
    ]));
}

#[test]
#[ignore = "needs kustomize"]
fn an_artifact_is_followed_only_where_it_is_one_whole_folder() {
    let run = |rest: &str| {
        let generator = format!(
            "apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {{name: apps, namespace: flux-system}}
spec:
  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}]
  artifacts: [{{name: apps, copy: [{{from: '@repo/apps/**', to: '@artifact/a/'{rest}}}]}}]
{}",
            flux("apps", "./a", "")
                .replace("GitRepository, name: flux-system", "ExternalArtifact, name: apps")
        );
        let scratch = crowded_app("");
        scratch.write("clusters/prod/apps.yaml", generator);
        scratch.write("fewer/web.txt", "spec: {replicas: 2}");
        let ran = lint(&scratch);
        (crowded(&ran).iter().any(|it| it.ends_with("[prod]")), ran.unchecked().len())
    };
    for rest in ["", ", exclude: ['*.md']", "}, {from: '@repo/fewer/**', to: '@artifact/b/'"] {
        assert_eq!(run(rest), (true, 0), "{rest}");
    }
    for rest in [
        ", exclude: [web.yaml]",
        "}, {from: '@repo/fewer/web.txt', to: '@artifact/a/web.yaml', strategy: Merge",
        "}, {from: '@repo/fewer/**', to: '@artifact/a/'",
    ] {
        assert_eq!(run(rest), (false, 1), "{rest}");
    }
}
