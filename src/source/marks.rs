//! What can be told of YAML or JSON that need not parse.

use crate::words;

/// What may stand around a colon. Invisible characters are often why the text does not parse.
fn is_padding(c: char) -> bool {
    matches!(c, '"' | '\'' | ' ' | '\t') || words::invisible_name(c).is_some()
}

/// The first word after each `key:` in `text`.
pub fn declared<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(key).filter_map(|(start, key)| {
        let value = text[start + key.len()..].trim_start_matches(is_padding).strip_prefix(':')?;
        value.trim_start_matches(is_padding).split(|c: char| !c.is_alphanumeric()).next()
    })
}

pub fn declared_kinds(text: &str) -> impl Iterator<Item = &str> {
    declared(text, "kind")
}

pub fn begins_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Tells a manifest from a script, a Jenkinsfile or a log that has one inside.
pub fn begins_as_manifest(text: &str) -> bool {
    // The last is what `helm template` prints first for a chart from a registry.
    const OPENINGS: [&str; 6] = ["---", "apiVersion:", "kind:", "metadata:", "items:", "Pulled: "];
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    begins_as_json(text)
        || first.is_some_and(|line| OPENINGS.iter().any(|opening| line.starts_with(opening)))
}
