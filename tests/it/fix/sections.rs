//! Proxmox's files.

use super::{fixed, skipped};
use crate::run::Scratch;

const RULES: &str = "\
# why
node-affinity: aa
\tnodes node1,node2
\tresources vm:101

node-affinity: bb
\tresources vm:102,vm:103
\tnodes node2,node3
";

#[test]
fn what_proxmox_would_misread_is_written_as_it_was_meant() {
    for (right, wrong, flags) in [
        ("101\n\n", "101\n", ""),
        ("101\n\n", "101\n \t\n", ""),
        ("\nnode-affinity: bb", "\n  node-affinity: bb", ""),
        ("\tresources vm:101", "resources vm:101", ""),
        ("\tresources vm:101", "\n\tresources vm:101", ""),
        ("node-affinity: bb", "node-afinity: bb", ""),
        ("\tnodes node2", "\tnodse node2", ""),
        ("\tresources vm:101\n", "\tresources vm:101\n\tresources vm:101\n", ""),
        ("vm:102,vm:103", "vm:102\n\tresources vm:103", "--unsafe-fixes"),
    ] {
        let (after, ran) =
            fixed("rules.cfg", &RULES.replace(right, wrong), &format!("--nodes 3 {flags}"));
        assert_eq!(after, RULES, "{wrong:?}: {ran:?}");
    }
    let options = "keyboard: de\ncrs: ha=static,ha-rebalance-on-start=1\n";
    assert_eq!(fixed("datacenter.cfg", &options.replace("static", "statik"), "").0, options);
}

#[test]
fn lines_under_a_header_that_is_commented_out_join_no_other_section() {
    for line in ["strict 1", "nodes node1", "nodes node2,node3"] {
        let text = format!("{RULES}\n# node-affinity: old\n\t{line}\n");
        assert_eq!(fixed("rules.cfg", &text, "--nodes 3 --unsafe-fixes").0, text);
    }
}

#[test]
fn line_ends_are_left_to_a_command() {
    for (line_end, command) in [("\r\n", "dos2unix rules.cfg"), ("\r", "mac2unix rules.cfg")] {
        let text = RULES.replace('\n', line_end);
        let (after, ran) = fixed("rules.cfg", &text, "--nodes 3 --unsafe-fixes");
        assert!(after == text && skipped(&ran).contains("a command for you"), "{ran:?}");
        assert_eq!(ran.json()["findings"][0]["fix"]["text"], command);
    }
}

#[test]
fn a_new_rule_is_added_after_the_last() {
    let scratch = Scratch::new(&[
        (".ha-rules.yaml", "services: [{name: db, members: [201, 202, 203], needs: majority}]"),
        ("resources.cfg", "vm: 101\n\nvm: 102\n\nvm: 103\n\nvm: 201\n\nvm: 202\n\nvm: 203\n"),
        ("rules.cfg", RULES),
    ]);
    assert_eq!(scratch.json("lint . --nodes 4 --fix").codes(), [""; 0]);
    let new =
        "resource-affinity: keep-apart-db\n\taffinity negative\n\tresources vm:201,vm:202,vm:203\n";
    assert_eq!(scratch.read("rules.cfg"), format!("{RULES}\n{new}"));
}

#[test]
fn removing_a_rule_never_takes_the_lines_of_one_that_is_commented_out() {
    let lonely = "resource-affinity: lonely\n\tresources vm:104\n\taffinity negative\n";
    let rest = "\n#node-affinity: old\n\tnodes node1\n";
    let (after, _) =
        fixed("rules.cfg", &format!("{RULES}\n{lonely}{rest}"), "--nodes 3 --unsafe-fixes");
    assert!(after.starts_with(RULES) && after.ends_with(rest), "{after}");
}
