//! The options of Applications and ApplicationSets mean what they mean to Argo CD.

use super::{crowded, deployment, lint, with_chart};
use crate::run::Scratch;

fn application(source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: shop}}
spec:
  destination: {{name: prod, namespace: sales}}
  source: {{repoURL: 'https://git.invalid/ours', {source}}}
"
    )
}

/// How many Deployments have too many replicas, once all was checked.
fn crowded_with(scratch: &Scratch, source: &str) -> usize {
    scratch.write("shop.yaml", application(source));
    let ran = lint(scratch);
    assert!(ran.unchecked().is_empty(), "{source}: {ran:?}");
    crowded(&ran).len()
}

fn fewer_replicas() -> Scratch {
    Scratch::new(&[
        ("app/web.yaml", &deployment("web", "4")[..]),
        ("app/kustomization.yaml", "resources: [web.yaml]\nreplicas: [{name: web, count: 2}]"),
    ])
}

#[test]
#[ignore = "needs kustomize"]
fn a_block_that_sets_nothing_does_not_pick_the_tool() {
    for (block, expected) in [
        ("directory: {recurse: false, jsonnet: {}}", 0),
        ("helm: {}", 0),
        ("directory: {recurse: true}", 1),
        ("kustomize: {components: [../absent], ignoreMissingComponents: true}", 0),
    ] {
        assert_eq!(crowded_with(&fewer_replicas(), &format!("path: app, {block}")), expected);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn common_labels_and_annotations_reach_their_places() {
    let web = deployment("web", "4");
    let web = web
        .replace("labelSelector: {matchLabels: {app: web", "labelSelector: {matchLabels: {a: shop");
    let scratch = Scratch::new(&[
        ("app/web.yaml", &web[..]),
        ("app/kustomization.yaml", "resources: [web.yaml]"),
    ]);
    let labels = "commonLabels: {a: $ARGOCD_APP_NAME}";
    for (options, expected) in [
        ("", 1),
        ("labelWithoutSelector: true", 0),
        ("labelWithoutSelector: true, labelIncludeTemplates: true", 1),
        ("commonAnnotations: {ha-rules/ignore: 'too-few-nodes: more will come'}", 0),
    ] {
        let source = format!("path: app, kustomize: {{{labels}, {options}}}");
        assert_eq!(crowded_with(&scratch, &source), expected, "{options}");
    }
}

#[test]
fn a_directory_has_the_files_that_argo_cd_takes() {
    let (web, marked) = (deployment("web", "4"), "# +argocd:skip-file-rendering\n");
    for (file, head, options, expected) in [
        ("app/web.yaml", marked, "", 0),
        ("app/web.yaml", "", "exclude: '**/web.yaml'", 1),
        ("app/old/web.yaml", "", "recurse: true, exclude: '**/web.yaml'", 0),
        ("app/web.txt", "", "", 0),
        ("app/web.txt", "", "disableExtensionFilter: true", 1),
    ] {
        let scratch =
            Scratch::new(&[(file, format!("{head}{web}")), ("app/db.yaml", deployment("db", "1"))]);
        scratch.write(".ha-rules.yaml", "exclude: ['*.txt']");
        let source = format!("path: app, directory: {{{options}}}");
        assert_eq!(crowded_with(&scratch, &source), expected, "{file} {options}");
    }
}

#[test]
#[ignore = "needs helm"]
fn helm_options_give_the_values_that_argo_cd_gives() {
    let scratch = with_chart(&[
        ("chart/more/sales.yaml", "app: {count: 4}"),
        ("chart/more/z.yaml", "app: {count: 2}"),
        ("chart/count", "4"),
    ]);
    for options in [
        "valueFiles: ['more/$ARGOCD_APP_NAMESPACE.yaml'], ignoreMissingValueFiles: true",
        "valueFiles: [more/z.yaml, 'more/*.yaml']",
        "fileParameters: [{name: app.count, path: count}]",
        "parameters: [{name: app.count, value: '4${UNSET}'}]",
    ] {
        let source = format!("path: chart, helm: {{{options}}}");
        assert_eq!(crowded_with(&scratch, &source), 1, "{options}");
    }
    scratch.write("shop.yaml", application("path: chart, helm: {valueFiles: ['more/x*']}"));
    assert_eq!(lint(&scratch).unchecked(), ["application/default/shop"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_sees_the_version_and_the_apis_that_the_application_names() {
    let scratch = with_chart(&[]);
    for (test, options) in [
        (r#"eq .Capabilities.KubeVersion.Minor "30""#, "kubeVersion: 1.30.0"),
        (r#".Capabilities.APIVersions.Has "a.example/v1""#, "apiVersions: [a.example/v1]"),
    ] {
        let replicas = format!("{{{{ if {test} }}}}4{{{{ else }}}}2{{{{ end }}}}");
        scratch.write("chart/templates/web.yaml", deployment("web", &replicas));
        assert_eq!(crowded_with(&scratch, &format!("path: chart, helm: {{{options}}}")), 1);
    }
}

fn set(generator: &str, url: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: apps}}
spec:
  generators: [{generator}]
  template:
    metadata: {{name: '{{{{path.basename}}}}'}}
    spec:
      destination: {{name: prod}}
      source: {{repoURL: '{url}', path: '{{{{path}}}}', directory: {{'{{{{option}}}}': true}}}}
"
    )
}

#[test]
fn generators_fill_the_template_as_argo_cd_does() {
    for (generator, expected) in [
        ("git: {repoURL: x, directories: [{path: 'apps/**'}]}", 0),
        ("list: {elements: [{path: apps/web, option: recurse}]}", 1),
        ("list: {elements: [{path: apps/web}], template: {spec: {source: {path: ''}}}}", 0),
    ] {
        let ran = lint(&Scratch::new(&[
            ("set.yaml", set(generator, "x")),
            ("apps/web/web.yaml", deployment("web", "1")),
            ("apps/web/old/db.yaml", deployment("db", "4")),
        ]));
        let in_prod = crowded(&ran).iter().filter(|it| it.ends_with("[prod]")).count();
        assert!(ran.unchecked().is_empty() && in_prod == expected, "{generator}: {ran:?}");
    }
}

#[test]
fn only_the_remotes_are_this_repository() {
    let config = "[remote \"origin\"]\n\turl = https://git.invalid/ours\n\
                  [submodule \"lib\"]\n\turl = https://git.invalid/lib\n";
    let foreign = application("path: app").replace("/ours", "/lib");
    let own = set("list: {elements: [{path: app}]}", "https://git.invalid/ours");
    let checkout = [(".git/config", config)];
    let worktree = [
        (".git", "gitdir: main/.git/worktrees/a\n"),
        ("main/.git/worktrees/a/commondir", "../..\n"),
        ("main/.git/config", config),
    ];
    for git in [&checkout[..], &worktree] {
        let scratch = Scratch::new(git);
        scratch.write("app/web.yaml", deployment("web", "1"));
        scratch.write("shop.yaml", &foreign);
        scratch.write("set.yaml", &own);
        assert_eq!(lint(&scratch).unchecked(), ["application/default/shop"]);
    }
}

#[test]
fn without_rendering_an_error_in_what_an_application_patches_is_a_warning() {
    let scratch = fewer_replicas();
    scratch.write("app/kustomization.yaml", "resources: [web.yaml]");
    for (options, status) in [("replicas: [{name: web, count: 2}]", 0), ("images: [a=b]", 1)] {
        scratch.write("shop.yaml", application(&format!("path: app, kustomize: {{{options}}}")));
        assert_eq!(scratch.run("lint . --nodes 3").status, status, "{options}");
    }
}
