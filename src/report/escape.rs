//! Keeps text from the input from acting on a terminal or a CI runner, or starting a line of its own.

use std::borrow::Cow;

use itertools::Itertools;

use crate::words::invisible_name;

/// Control characters, line separators, the marks that reorder text, and what cannot be seen.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || invisible_name(c).is_some()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with anything unprintable spelt out: `\n`, `\u{1b}`.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match invisible_name(c) {
            Some(name) => escaped += &format!("<{name}>"),
            None if is_unprintable(c) => escaped.extend(c.escape_default()),
            None => escaped.push(c),
        }
    }
    escaped.into()
}

/// For a line that is to be pasted: Proxmox indents with tabs.
pub(super) fn printable_with_tabs(line: &str) -> String {
    line.split('\t').map(printable).join("\t")
}

/// Breaks up what a CI runner would take for a command in its log: `::` at the start of a line,
/// where wrapping can bring any word, and `##[` or `##vso[` anywhere.
pub(super) fn without_commands(text: String) -> String {
    if !text.contains("::") && !text.contains("##") {
        return text;
    }
    let defuse = |line: &str| {
        let line = line.replace("##[", "#\\#[").replace("##vso[", "#\\#vso[");
        if line.trim_start().starts_with("::") { line.replacen("::", ":\\:", 1) } else { line }
    };
    text.split_inclusive('\n').map(defuse).collect()
}
