//! Tells what must never be shown in an excerpt.

use crate::source::{self, Node, Sources, Span};

fn is_secret_kind(kind: &str) -> bool {
    matches!(kind, "Secret" | "ConfigMap")
}

pub fn are_in(root: &Node) -> bool {
    root.get("kind").and_then(Node::as_str).is_some_and(is_secret_kind)
}

/// For text that does not parse, in which it cannot be told where a secret ends.
pub fn may_be_in(text: &str) -> bool {
    source::declared_kinds(text).any(is_secret_kind) || text.contains("\"terraform_version\"")
}

pub fn erase(secrets: Vec<Span>, sources: &mut Sources) {
    secrets.into_iter().for_each(|secret| sources.file_mut(secret.file).erase(secret));
}
