//! What must hold of the HTML pages without a browser. `tests/browser` drives them in one.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::run::{Scratch, repository, run};

const SHOP: &str = "simulate fixtures/pve-web-shop --event 'fail pve1' --event 'drain pve2'";
const RULES: &str = "rules fixtures/pve-inferred-rules/rules.cfg --nodes 4";
const VERIFY: &str = "verify fixtures/pve-no-spare-node";

fn page(command: &str) -> String {
    let ran = run(repository(), &format!("{command} --format html"));
    assert_eq!(ran.stderr, "");
    ran.stdout
}

/// Every stretch of `text` from an `open` to the next `close`.
fn between<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    text.split(open).skip(1).map(|rest| rest.split_once(close).unwrap().0).collect()
}

/// The markup of each node that shows without the script.
fn visible_nodes(page: &str) -> Vec<&str> {
    let nodes = between(page, "<article class=\"node ", "</article>");
    nodes.into_iter().filter(|node| !node.contains(" hidden><header>")).collect()
}

#[test]
fn the_policy_admits_the_one_style_and_script_and_nothing_else() {
    for page in [SHOP, RULES, VERIFY].map(page) {
        let digest = |tag: &str| {
            let [text] = between(&page, &format!("<{tag}>"), &format!("</{tag}>"))[..] else {
                panic!("not exactly one {tag}");
            };
            BASE64_STANDARD.encode(Sha256::digest(text))
        };
        let (style, script) = (digest("style"), digest("script"));
        let policy = format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
             base-uri 'none'; form-action 'none'"
        );
        assert_eq!(between(&page, "Content-Security-Policy\" content=\"", "\""), [policy]);
        for loader in [" src=", "<link", "url(", "@import", "://", " style="] {
            assert!(!page.contains(loader), "{loader}");
        }
    }
}

#[test]
fn text_from_the_input_stays_text() {
    let markup = "</script><img src=x onerror=\"alert('x')\">";
    let rules = format!(
        "resource-affinity: apart\n\tresources vm:1,vm:2\n\taffinity negative\n\
         \tcomment {markup}\u{202e}\u{1b}\n"
    );
    let scratch = Scratch::new(&[("rules.cfg", rules)]);
    for command in ["simulate", "rules", "verify"] {
        let page = scratch.run(&format!("{command} rules.cfg --nodes 2 --format html")).stdout;
        let shown = "&#60;/script&#62;&#60;img src=x onerror=&#34;alert(&#39;x&#39;)&#34;&#62;";
        assert!(page.contains(&format!("{shown}\\u{{202e}}\\u{{1b}}")), "{command}");
        assert!(!page.contains("<img"), "{command}");
        assert_eq!(page.matches("</script>").count(), 1, "{command}");
    }
}

#[test]
fn without_the_script_the_page_shows_the_end_state() {
    let (page, json) = (page(SHOP), run(repository(), &format!("{SHOP} --format json")).json());
    let mut shown = Vec::new();
    for node in visible_nodes(&page) {
        let name = between(node, "<h4>", "</h4>")[0];
        assert!(node.starts_with(json["nodes"][name]["status"].as_str().unwrap()), "{name}");
        let chips = between(node, "<button", "<b>").into_iter();
        let present = chips.filter(|chip| !chip.contains(" left\""));
        shown.extend(present.map(|chip| (between(chip, "data-id=\"", "\"")[0], name)));
    }
    let units = json["units"].as_object().unwrap().iter();
    let mut placed: Vec<_> = units.map(|(id, u)| (&id[..], u["node"].as_str().unwrap())).collect();
    shown.sort();
    placed.sort();
    assert_eq!(shown, placed);
    assert_eq!(visible_nodes(&page).len(), 3);
}

#[test]
fn a_page_is_the_same_each_time_and_keeps_the_exit_status() {
    let command = "simulate fixtures/pve-no-spare-node --event 'fail pve1' --format html";
    let ran = run(repository(), command);
    assert_eq!(ran.status, 1);
    assert_eq!(between(&ran.stdout, "<h1 class=\"bad\">", "</h1>"), ["2 guests are not placed"]);
    assert_eq!(ran, run(repository(), command));
}

#[test]
fn a_huge_cluster_is_summarised_unless_all_is_asked_for() {
    let guests: String = (100..12_100).map(|id| format!("vm: {id}\n\tstate started\n\n")).collect();
    let scratch = Scratch::new(&[("resources.cfg", guests)]);
    let command = "simulate resources.cfg --nodes 5 --event 'fail node1' --format html";
    let summary = scratch.run(command).stdout;
    assert!(summary.len() < 2_000_000);
    assert!(summary.contains("It draws all 5 nodes, with at most 12 guests on each."));
    assert!(visible_nodes(&summary)[1].contains("and 2988 more"));

    let whole = scratch.run(&format!("{command} --full")).stdout;
    assert!(!whole.contains("This page is a summary"));
    assert_eq!(visible_nodes(&whole)[1].matches("<button").count(), 3000);
}

#[test]
fn a_crowded_hub_shows_first_what_a_step_changed() {
    let clusters = (0..100).map(|at| {
        format!(
            "---\napiVersion: cluster.kubernetes-fleet.io/v1beta1\nkind: MemberCluster\n\
             metadata: {{name: m{at}}}\nspec: {{identity: {{kind: User, name: agent}}}}\n"
        )
    });
    let placements = (100..200).map(|at| {
        format!(
            "---\napiVersion: placement.kubernetes-fleet.io/v1beta1\n\
             kind: ClusterResourcePlacement\nmetadata: {{name: p{at}}}\nspec:\n  \
             resourceSelectors: [{{group: '', version: v1, kind: Namespace, name: p{at}}}]\n"
        )
    });
    let scratch = Scratch::new(&[("hub.yaml", clusters.chain(placements).collect::<String>())]);
    let page = scratch.run("simulate hub.yaml --event 'delete crp/p150' --format html").stdout;
    let cluster = visible_nodes(&page)[0];
    assert!(cluster.contains("99 placements") && cluster.contains("and 88 more"), "{cluster}");
    let chips = between(cluster, "<button", "</button>");
    assert!(chips[0].contains("p150") && chips[0].contains("gone"), "{cluster}");
    assert!(chips.len() == 12 && chips[11].contains("p110"), "{cluster}");
}

#[test]
fn many_counterexamples_are_summarised_unless_all_are_asked_for() {
    let pinned =
        |n| format!("node-affinity: pin{n}\n\tresources vm:{n}\n\tnodes node{n}\n\tstrict 1\n\n");
    let scratch = Scratch::new(&[("rules.cfg", (100..140).map(pinned).collect::<String>())]);
    let command = "verify rules.cfg --nodes 140 --failures 1 --format html";
    let drawn = |page: &str| page.matches("<div class=\"player\">").count();
    let summary = scratch.run(command).stdout;
    assert!(summary.len() < 2_000_000);
    assert!(summary.contains("It lists 40 of the 40 counterexamples and draws 30,"));
    assert_eq!(drawn(&summary), 30);
    assert_eq!(drawn(&scratch.run(&format!("{command} --full")).stdout), 40);
}

#[test]
fn guests_are_shown_with_their_names() {
    let plan = "apiVersion: ha-rules/v1\nnodes: [a, b]\n\
        resources: [{id: 'vm:100', name: <mail>, node: a}]\n\
        rules: [{id: pin, type: node-affinity, nodes: [a], strict: true, resources: ['vm:100']}]";
    let scratch = Scratch::new(&[("plan.yaml", plan)]);
    for command in ["simulate", "verify", "impact", "rules"] {
        let page = scratch.run(&format!("{command} . --format html")).stdout;
        assert!(page.contains("<b>vm:100 (&#60;mail&#62;)</b>"), "{command}");
    }
    assert!(scratch.run("rules .").stdout.contains("vm:100 (<mail>) strictly on a"));
    assert_eq!(scratch.json("rules .").json()["names"]["vm:100"], "<mail>");
}
