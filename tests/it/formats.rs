//! Where findings go, and that users' text stays text there.

use serde_json::json;

use crate::run::{Scratch, command, finish, repository, run};
use crate::samples::{DEADLOCKED, lonely_rule, unspread};

#[test]
fn short_lines_begin_with_the_place() {
    let ran = Scratch::new(&[("rules.cfg", lonely_rule("one"))]).run("lint . --format short");
    assert!(ran.stdout.starts_with("rules.cfg:2:"), "{ran:?}");
    assert!(ran.stdout.contains(": error: ") && ran.stdout.ends_with(" [too-few-resources]\n"));
    assert_eq!(ran.stdout.lines().count(), 1);
}

#[test]
fn sarif_has_the_lines_of_the_json_and_fingerprints_that_survive_a_move() {
    let scratch = Scratch::new(&[("my app.yaml", DEADLOCKED)]);
    let sarif = || scratch.run("lint . --nodes 3 --allow no-failover --format sarif").json();
    let (log, plain) = (sarif(), scratch.json("lint . --nodes 3 --allow no-failover").json());
    let (result, finding) = (&log["runs"][0]["results"][0], &plain["findings"][0]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(result["ruleId"], "rollout-deadlock");
    assert_eq!(place["artifactLocation"]["uri"], "my%20app.yaml");
    assert_eq!(place["region"]["startLine"], finding["locations"][0]["line"]);
    let related = &result["relatedLocations"][0]["physicalLocation"]["region"];
    assert_eq!(related["startLine"], finding["locations"][1]["line"]);

    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
    assert!(rule["help"]["markdown"].as_str().unwrap().starts_with("## rollout-deadlock"));

    scratch.write("my app.yaml", format!("# moved\n\n{DEADLOCKED}"));
    let moved = &sarif()["runs"][0]["results"][0];
    assert_ne!(moved["locations"], result["locations"]);
    assert_eq!(moved["partialFingerprints"], result["partialFingerprints"]);
}

#[test]
fn github_gets_paths_as_the_repository_has_them() {
    let scratch = Scratch::new(&[("app.yaml", DEADLOCKED)]);
    for (format, path) in [("github", "file=app.yaml,"), ("sarif", "\"uri\": \"app.yaml\"")] {
        let ran = scratch.run(&format!("lint ./app.yaml --nodes 3 --format {format}"));
        assert!(ran.stdout.contains(path), "{ran:?}");
    }
}

#[test]
fn a_finding_in_helm_output_names_its_template() {
    let rendered =
        unspread("name: web").replace("---\n", "---\n# Source: web/templates/app.yaml\n");
    let lint = |format: &str| {
        let arguments = format!("lint - --nodes 3 --format {format}");
        finish(command(repository(), &arguments), rendered.as_bytes()).stdout
    };
    for format in ["text", "json", "sarif", "github", "short"] {
        assert!(lint(format).contains("web/templates/app.yaml"), "{format}");
    }
}

#[cfg(unix)]
#[test]
fn text_from_the_input_cannot_forge_a_line_or_reach_the_terminal() {
    let key = r#""\e[2J\x9b\n::error::forged\u202e""#;
    let web = unspread(&format!("name: web, annotations: {{{key}: a, {key}: b}}"));
    let scratch = Scratch::new(&[("a,b:\n::error::forged\u{1b}.yaml", web)]);
    for format in ["text", "json", "sarif", "github", "short"] {
        let ran = scratch.run(&format!("lint . --nodes 3 --format {format}"));
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains("duplicate-definition"), "{printed}");
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{format}");
        assert!(
            !printed.lines().any(|line| line.trim_start().starts_with("::error::")),
            "{format}"
        );
    }
    let annotations = scratch.run("lint . --nodes 3 --format github").stdout;
    assert!(annotations.starts_with("::warning file=a%2Cb%3A\\n%3A%3Aerror"), "{annotations}");
}

#[test]
fn no_wrapped_word_becomes_a_command_to_a_ci_runner() {
    let name = format!("name: '{}##[error]x ##vso[task.complete]x'", "::error::x ".repeat(30));
    let scratch = Scratch::new(&[("web.yaml", unspread(&name))]);
    for format in ["text", "short"] {
        let ran = scratch.run(&format!("lint . --nodes 3 --format {format}"));
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains("task.complete"), "{printed}");
        assert!(!printed.contains("##[") && !printed.contains("##vso["), "{printed}");
        assert!(!printed.lines().any(|line| line.trim_start().starts_with("::")), "{printed}");
    }
}

#[test]
fn an_input_error_is_annotated_with_its_help() {
    let typo = unspread("name: web").replace("Deployment", "Deploymnet");
    let ran = Scratch::new(&[("web.yaml", typo)]).run("lint . --format github");
    assert!(ran.stdout.starts_with("::error file=web.yaml,line=3,"), "{ran:?}");
    assert!(ran.status == 2 && ran.stdout.contains("%0AHelp: did you mean `Deployment`?"));
}

#[test]
fn a_name_cannot_break_out_of_a_dot_string() {
    let rules = "resource-affinity: apart\n\tresources vm:a\"]--\\,vm:b\n\taffinity negative\n";
    let dot = Scratch::new(&[("rules.cfg", rules)]).run("rules . --nodes 3 --format dot").stdout;
    assert!(dot.contains(r#""vm:a\"]--\\" -- "vm:b""#), "{dot}");
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let coloured = |flags: &str, variables: &[&str]| {
        let mut lint = command(repository(), &format!("lint fixtures/tour/app.yaml {flags}"));
        lint.envs(variables.iter().map(|name| (name, "1")));
        finish(lint, b"").stdout.contains('\u{1b}')
    };
    assert!(!coloured("", &[]) && coloured("--color always", &[]));
    assert!(coloured("", &["CLICOLOR_FORCE"]) && !coloured("", &["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = command(repository(), "explain --format markdown").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_failure_is_json_too() {
    let ran = run(repository(), "simulate missing.yaml --format json");
    let message = "cannot read missing.yaml: no such file or folder";
    assert_eq!((ran.status, &ran.json()["errors"][0]["message"]), (2, &json!(message)));
}

#[test]
fn the_tool_describes_itself() {
    let printed = |arguments: &str| run(repository(), arguments).stdout;
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(printed(&format!("completions {shell}")).contains("write-baseline"), "{shell}");
    }
    for part in [".TH ha-rules 1", "write\\-baseline", "undrain NODES"] {
        assert!(printed("man").contains(part), "{part}");
    }
    for modelled in ["Proxmox", "Kubernetes 1.34", "Flagger", "KubeFleet"] {
        assert!(printed("--version").contains(modelled));
    }
    let codes = &run(repository(), "schema config").json()["definitions"]["Code"]["enum"];
    assert!(codes.as_array().unwrap().contains(&json!("no-failover")));
}

#[test]
fn the_examples_in_the_help_use_flags_that_exist() {
    for subcommand in ["", "lint", "rules", "simulate", "why", "verify", "explain", "schema"] {
        let help = run(repository(), &format!("{subcommand} --help")).stdout;
        let parts = help.split("Example").nth(1).unwrap().split(['\n', '|', '>']).map(str::trim);
        for example in parts.filter(|part| part.starts_with("ha-rules ")) {
            assert_eq!(run(repository(), &format!("{example} --help")).status, 0, "{example}");
        }
    }
}

#[test]
fn sarif_keeps_the_most_serious_findings_that_github_takes() {
    // Each stray key is a warning, and the one error comes last.
    let keys: String = (0..25_001).map(|nth| format!("\tstray{nth} 1\n")).collect();
    let rules =
        format!("node-affinity: pin\n\tnodes a\n\tresources vm:1\n{keys}\n{}", lonely_rule("one"));
    let ran = Scratch::new(&[("rules.cfg", rules)]).run("lint . --format sarif");
    let run = &ran.json()["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[24_999]["level"]), (25_000, &json!("error")));
    let notification = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    for text in [notification.as_str().unwrap(), &ran.stderr] {
        assert!(text.contains("leaves out 2 warnings."), "{text}");
    }
}

#[test]
fn sarif_gives_a_location_to_a_finding_that_has_none() {
    let plan = "apiVersion: ha-rules/v1\nqdeviceVotes: 0\nresources: ['vm:100']\n";
    let log = Scratch::new(&[("plan.yaml", plan)]).run("lint . --nodes 2 --format sarif").json();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], ".");
}

#[test]
fn a_proxmox_fix_keeps_its_tabs_in_an_annotation() {
    let lint = "lint fixtures/kube-on-proxmox/pve fixtures/kube-on-proxmox/kube --format github";
    assert!(run(repository(), lint).stdout.contains("%0A    \taffinity negative%0A"));
}
