//! Writes rules as a `rules.cfg`, laid out as Proxmox lays it out.

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::declared::{Rule, RuleKind};

const ENCODED_IN_COMMENTS: &AsciiSet = &CONTROLS.add(b'%').add(b':');

pub fn rules_cfg<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> String {
    rules.into_iter().map(section).join("\n")
}

fn section(rule: &Rule) -> String {
    let (nodes, affinity) = match &rule.kind {
        RuleKind::Together => (None, Some("positive")),
        RuleKind::Apart => (None, Some("negative")),
        RuleKind::Nodes(nodes) => (Some(nodes), nodes.negative.then_some("negative")),
    };
    let comment = rule.comment.as_deref().map(str::trim).filter(|comment| !comment.is_empty());
    let properties = [
        ("affinity", affinity.map(String::from)),
        ("comment", comment.map(|it| utf8_percent_encode(it, ENCODED_IN_COMMENTS).to_string())),
        ("disable", rule.disabled.then(|| "1".to_owned())),
        ("nodes", nodes.map(|rule| rule.nodes.iter().join(","))),
        ("resources", Some(rule.resources.iter().map(|resource| &resource.text).join(","))),
        ("strict", nodes.filter(|rule| rule.strict).map(|_| "1".to_owned())),
    ];
    let mut lines =
        properties.into_iter().filter_map(|(key, value)| Some(format!("\t{key} {}\n", value?)));
    format!("{}: {}\n{}", rule.type_name(), rule.name.text, lines.join(""))
}
