//! The rules as a Graphviz graph.

use itertools::Itertools;

use super::escape::printable;
use crate::answer::{Origin, Rule, RuleKind, RuleSet};

pub fn rules(set: &RuleSet) -> String {
    let statements = set.rules.iter().flat_map(statements).unique();
    let body: String = statements.map(|statement| format!("  {statement};\n")).collect();
    format!("graph rules {{\n  node [shape=box, style=rounded];\n  edge [fontsize=10];\n{body}}}\n")
}

fn statements(rule: &Rule) -> Vec<String> {
    let line = if rule.origin == Origin::Implicit { "dashed" } else { "solid" };
    let (colour, meaning) = match &rule.kind {
        RuleKind::Together { .. } => ("darkgreen", "together"),
        RuleKind::Apart { .. } => ("red", "apart"),
        RuleKind::Nodes { negative: true, .. } => ("red", "off"),
        RuleKind::Nodes { strict: true, .. } => ("blue", "only on"),
        RuleKind::Nodes { .. } => ("blue", "preferably on"),
    };
    let style = format!("color={colour}, style={line}");
    let label = format!("\"{}\\n{meaning}\"", escaped(&rule.id));
    let edge = |from: &str, to: &str, more: &str| format!("{from} -- {to} [{style}{more}]");
    let members = rule.members.iter().map(|member| quoted(member)).collect_vec();
    let nodes = match (&rule.kind, &members[..]) {
        (RuleKind::Nodes { nodes, .. }, _) => &nodes[..],
        (_, [only]) => return vec![edge(only, only, &format!(", label={label}"))],
        (_, [one, other]) => return vec![edge(one, other, &format!(", label={label}"))],
        _ => &[],
    };
    // A hub for the rule keeps a large set from becoming a line for every pair.
    let hub = quoted(&format!("rule {}", rule.id));
    let mut statements = vec![format!("{hub} [shape=ellipse, {style}, label={label}]")];
    statements.extend(members.iter().map(|member| edge(member, &hub, "")));
    for (name, priority) in nodes {
        let node = quoted(&format!("node {name}"));
        statements.push(format!("{node} [shape=box3d, style=solid, label={}]", quoted(name)));
        let weight = if *priority == 0 { String::new() } else { format!(", label=\"{priority}\"") };
        statements.push(edge(&hub, &node, &weight));
    }
    statements
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"")
}
