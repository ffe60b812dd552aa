//! `--format markdown` and `--format gitlab`.

use itertools::Itertools;

use crate::run::{Scratch, repository, run};
use crate::samples::{DEADLOCKED, FIXED, lonely_rule, unspread};

#[test]
fn a_comment_has_the_result_first_and_the_text_report_folded() {
    let shop = repository().join("fixtures/shop");
    for (command, first_row) in [
        ("lint .", "| warning |"),
        ("impact .", "| `statefulset/shop/postgres` | 1 of 1 | interrupted | down |"),
        ("verify . --drains", "| `drain "),
    ] {
        let (text, comment) = (
            run(&shop, command),
            run(&shop, &format!("{command} --format markdown --color always")),
        );
        let (shown, folded) = comment.stdout.split_once("<details>").unwrap();
        assert!(shown.starts_with("### ha-rules ") && comment.status == text.status, "{comment:?}");
        assert!(
            shown.lines().filter(|it| it.starts_with('|')).nth(2).unwrap().starts_with(first_row),
            "{shown}"
        );
        assert!(folded.contains(&text.stdout), "{folded}");
    }
}

#[test]
fn a_comment_stays_under_github_s_limit_with_errors_first() {
    let many = (0..400).map(|at| unspread(&format!("name: {}{at}", "w".repeat(200)))).join("");
    let scratch = Scratch::new(&[("a.yaml", many), ("z.yaml", DEADLOCKED.to_owned())]);
    let comment = scratch.run("lint . --nodes 3 --full --format markdown").stdout;
    assert!((50_000..65_536).contains(&comment.len()), "{}", comment.len());
    assert!(
        comment.find("| error |") < comment.find("| warning |")
            && comment.contains("\nAnd 377 more.\n")
    );
    assert!(comment.ends_with(
        "```\n\nThe rest does not fit in a comment. `--format text` shows it.\n\n</details>\n"
    ));
}

#[test]
fn names_stay_text_in_a_comment() {
    let scratch = Scratch::new(&[("@team ```` [x](y) <b>#1.cfg", lonely_rule("alone"))]);
    let comment = scratch.run("lint . --format markdown").stdout;
    assert!(comment.contains("| `@team` ````` ```` ````` `[x](y`) `<b>#1.cfg:"), "{comment}");
    assert!(comment.contains("\n`````text\n"), "{comment}");
}

#[test]
fn a_code_quality_report_keeps_its_fingerprints_when_lines_move() {
    let scratch = Scratch::new(&[("old/app.yaml", FIXED), ("app.yaml", DEADLOCKED)]);
    let report = |arguments| scratch.run(&format!("{arguments} --nodes 3 --format gitlab")).json();
    let issues = report("lint ./app.yaml");
    let issue = issues
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["check_name"] == "rollout-deadlock")
        .unwrap();
    assert!(issue["severity"] == "critical" && issue["description"].is_string());
    assert!(
        issue["location"]["path"] == "app.yaml" && issue["location"]["lines"]["begin"].is_u64()
    );
    scratch.write("app.yaml", format!("# moved\n{DEADLOCKED}"));
    let changes = report("diff old app.yaml");
    assert_eq!(changes[0]["check_name"], "worse-impact");
    assert_eq!(changes[1]["fingerprint"], issue["fingerprint"]);
    scratch.write(".git/HEAD", "");
    let below = run(&scratch.path().join("old"), "lint app.yaml --nodes 3 --format gitlab").json();
    assert_eq!(below[0]["location"]["path"], "old/app.yaml");
    scratch.write("app.yaml", format!("{FIXED}  - ["));
    assert_eq!(report("lint app.yaml")[0]["severity"], "blocker");
}
