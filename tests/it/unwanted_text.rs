//! Text that no output may show, and text that does not belong in the input.

use crate::run::Scratch;

const SECRET: &str = "hunter2";
const RULE: &str = "resource-affinity: apart\n\taffinity negative\n\tresources vm:1,vm:2\n";

/// A Deployment whose pod spec ends in `rest`.
fn web(rest: &str) -> String {
    format!(
        "\
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    token: {SECRET}
  name: web
spec:
  replicas: 2 # {SECRET}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: app
{rest}"
    )
}

/// The exit status, and both streams.
fn lint(name: &str, text: &str, format: &str) -> (i32, String) {
    let ran =
        Scratch::new(&[(name, text)]).run(&format!("lint {name} --nodes 3 --format {format}"));
    (ran.status, ran.stdout + &ran.stderr)
}

#[test]
fn no_format_shows_a_value_that_is_not_used() {
    let env = format!("        env:\n        - name: A\n          value: {SECRET}\n");
    let flow = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: p}}, spec: {{containers: [{{name: a, args: [{SECRET}]}}], nodeSelecter: {{a: {SECRET}}}}}}}"
    );
    for (name, text) in [
        ("typo.yaml", web(&format!("{env}      nodeSelecter: {SECRET}\n"))),
        ("twice.yaml", web(&format!("{env}          value: {SECRET}\n"))),
        ("syntax.yaml", web(&format!("{env}         resources: {{}}\n"))),
        ("depth.yaml", web(&format!("        args:\n      - --password={SECRET}\n"))),
        ("tag.yaml", web(&format!("        image: !!int {SECRET}\n"))),
        ("flow.yaml", flow),
        ("cut.yaml", format!("apiVersion: v1\ndata:\n  a: {SECRET}\n  b: \"{SECRET}")),
        ("main.tf", format!("p \"x\" {{\n  token = \"{SECRET}\"\n  a = b ? c : d\n}}\n")),
        ("rules.cfg", format!("password {SECRET}\n{RULE}\tpassword {SECRET}\ntoken {SECRET}\n")),
    ] {
        for format in ["text", "short", "json", "sarif", "github", "markdown", "gitlab"] {
            let (_, output) = lint(name, &text, format);
            assert!(output.contains(name) && !output.contains(SECRET), "{output}");
        }
    }
}

#[test]
fn text_that_does_not_belong_is_named() {
    let web = web("");
    let ssh = "Warning: Permanently added 'pve1' (ED25519) to the list of known hosts.\n";
    for (name, text, cause) in [
        ("a.yaml", format!("WARNING: insecure. Location: here\n---\n{web}"), "another program's"),
        ("a.json", "Warning: old\n{\n\"kind\": \"List\"\n}\n".into(), "another program's"),
        (
            "a.yaml",
            format!("{web}Error from server (Forbidden): no pdbs\n"),
            "(Forbidden): no pdbs",
        ),
        ("rules.cfg", format!("{ssh}{RULE}"), "another program's"),
        ("a.yaml", web.replace("kind", "\u{1b}[36mkind\u{1b}[0m"), "colour codes"),
        ("a.yaml", web.replace("\n  selector", "\n\u{a0}\u{a0}selector"), "U+00A0 no-break space"),
        ("a.yaml", web.replace("replicas", "replicas\u{200b}"), "U+200B zero-width space"),
        ("rules.cfg", RULE.replace("vm:2", "vm:2\u{200b}"), "U+200B zero-width space"),
        ("a.yaml", web.replace("\n  selector", "\n\tselector"), "indented with a tab"),
        ("a.json", "{\n  // why\n  \"kind\": \"List\"\n}\n".into(), "it has a comment"),
        ("a.json", "{\n  \"a\": 1, // why\n  \"kind\": \"List\"\n}\n".into(), "it has a comment"),
        ("main.tf", "p \"x\" {\n  a = b ? c : d\n}\n".into(), "terraform show -json"),
    ] {
        let (_, output) = lint(name, &text, "json");
        assert!(output.contains(cause), "{text}{output}");
    }
}

#[test]
fn no_format_passes_a_command_to_a_ci_runner() {
    let rules =
        format!("{RULE}\tcomment a%0A::error::b ##[error]c\n\t##[error]d\n\tx##[error]e 1\n");
    let folder = Scratch::new(&[("rules.cfg", rules)]);
    for command in ["lint --format json", "lint --format sarif", "rules --format html"] {
        let output = folder.run(&format!("{command} rules.cfg --nodes 3")).stdout;
        assert!(output.contains("[error]") && !output.contains("##["), "{output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{output}");
    }
}

#[test]
fn github_s_limits_are_kept() {
    let lonely =
        |n| format!("resource-affinity: r{n}\n\taffinity positive\n\tresources vm:{n}\n\n");
    let rules: String = (101..113).map(lonely).collect();
    let (_, log) = lint("rules.cfg", &rules, "github");
    assert!(log.starts_with("::error title=ha-rules::12 errors"), "{log}");
    assert_eq!(log.lines().filter(|line| line.starts_with("rules.cfg:")).count(), 12);

    let sarif = Scratch::new(&[("rules.cfg", rules)]).run("lint rules.cfg --format sarif").json();
    let run = &sarif["runs"][0];
    assert!(run["results"][0]["partialFingerprints"]["primaryLocationLineHash"].is_string());
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].as_str().unwrap().chars().count() <= 1024);
    }
}
