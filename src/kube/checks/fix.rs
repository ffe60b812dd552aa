//! Writes fixes: YAML, from an object's root down, to be merged into that object.
//!
//! Mappings are merged and `null` removes a key, but a `selector` or `labelSelector` replaces the old
//! one whole. A list item is merged into the one with the same `name` or `topologyKey`, or else added.
//! `tests/it/kube_lint/fixes.rs` does that to each check's bad example, and sees the finding go.

use itertools::Itertools;

use crate::finding::Finding;
use crate::meta::{ObjectName, Operator, Requirement, Selector};

/// Where a workload's pod spec is.
pub const POD: &str = "spec.template.spec";

pub trait Patch {
    /// Offers to merge `yaml` into `target` at `path`, such as `spec.strategy`.
    fn patch(self, target: &ObjectName, path: &str, yaml: &str) -> Self;
}

impl Patch for Finding {
    fn patch(self, target: &ObjectName, path: &str, yaml: &str) -> Self {
        self.fix(Some(target.to_string()), under(path, yaml))
    }
}

/// `yaml` beneath the keys of `path`.
pub fn under(path: &str, yaml: &str) -> String {
    path.rsplit('.').filter(|key| !key.is_empty()).fold(yaml.to_owned(), |inner, key| {
        format!("{key}:\n{}", inner.lines().map(|line| format!("  {line}")).join("\n"))
    })
}

/// Text from the input as a YAML string, quoted unless it surely needs no quotes.
pub fn string(text: &str) -> String {
    const NOT_STRINGS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !NOT_STRINGS.contains(&&*text.to_lowercase());
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    if plain { text.to_owned() } else { format!("\"{}\"", text.chars().map(escaped).join("")) }
}

/// A selector, on one line.
pub fn selector(selector: &Selector) -> String {
    let (labels, expressions): (Vec<&Requirement>, Vec<_>) = (selector.requirements.iter())
        .map(|rule| &rule.value)
        .partition(|rule| rule.operator == Operator::In && rule.values.len() == 1);
    let values = |rule: &Requirement| rule.values.iter().map(|value| string(value)).join(", ");
    let label = |rule: &Requirement| format!("{}: {}", string(&rule.key), values(rule));
    let expression = |rule: &Requirement| {
        let (key, operator) = (string(&rule.key), rule.operator);
        format!("{{key: {key}, operator: {operator:?}, values: [{}]}}", values(rule))
    };
    let labels = labels.into_iter().unique().map(label).join(", ");
    let expressions = expressions.into_iter().map(expression).join(", ");
    let parts = [
        (!labels.is_empty()).then(|| format!("matchLabels: {{{labels}}}")),
        (!expressions.is_empty()).then(|| format!("matchExpressions: [{expressions}]")),
    ];
    format!("{{{}}}", parts.into_iter().flatten().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_yaml_would_misread_is_quoted() {
        let written = ["web", "a.io/b", "true", "No", "1", "", "a: \"b\"\n"].map(string);
        let expected =
            ["web", "a.io/b", "\"true\"", "\"No\"", "\"1\"", "\"\"", r#""a: \"b\"\u000a""#];
        assert_eq!(written, expected);
    }
}
