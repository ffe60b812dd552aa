//! Decides which text of an input file may be shown: what a label is about, and keys.
//!
//! Any other value could be a secret, so it becomes `…`.

use std::ops::Range;

use crate::report::escape::is_unprintable;

const HIDDEN: &str = "…";
/// Shown where it touches other text that is shown.
const PUNCTUATION: &str = "\"':, []{}";
/// The lines that make up a Proxmox rule, all of which is used.
const RULE_LINES: [&str; 5] =
    ["node-affinity: ", "resource-affinity: ", "\taffinity ", "\tresources ", "\tnodes "];

/// A run of a file's text as it is shown.
pub(super) struct Shown {
    pub text: String,
    /// For each character of the run and for its end: the offset in the file, and that in `text`.
    offsets: Vec<(usize, usize)>,
}

impl Shown {
    pub fn new(file: &str, run: Range<usize>, labels: &[Range<usize>]) -> Self {
        let mut allowed: Vec<_> = labels.iter().map(|it| with_own_value(file, &run, it)).collect();
        for range in &mut allowed {
            let before = file.get(run.start..range.start).unwrap_or_default();
            range.start -= before.len() - before.trim_end_matches([',', ' ', '"', '[', '{']).len();
        }
        let mut start = run.start;
        for line in file[run.clone()].split_inclusive('\n') {
            if start == 0 || file[..start].ends_with('\n') {
                allowed.push(
                    start..start + if is_context(line) { line.len() } else { key_length(line) },
                );
            }
            allowed.push(start + line.trim_end().len()..start + line.len());
            start += line.len();
        }
        let (mut text, mut offsets, mut is_hiding) = (String::new(), Vec::new(), false);
        for (index, c) in file[run.clone()].char_indices() {
            let at = run.start + index;
            offsets.push((at, text.len()));
            let is_allowed = allowed.iter().any(|range| range.contains(&at));
            let is_shown = is_allowed || !is_hiding && PUNCTUATION.contains(c);
            match c {
                _ if !is_shown => text += if is_hiding { "" } else { HIDDEN },
                '\r' => {}
                _ if is_unprintable(c) && !"\n\t".contains(c) => text.push('\u{fffd}'),
                _ => text.push(c),
            }
            is_hiding = !is_shown;
        }
        offsets.push((run.end, text.len()));
        Self { text, offsets }
    }

    /// Where an offset of the file is in the shown text.
    pub fn offset(&self, in_file: usize) -> usize {
        let index = self.offsets.partition_point(|(at, _)| *at < in_file);
        self.offsets.get(index).map_or(self.text.len(), |(_, shown)| *shown)
    }
}

/// Whether all of a line may be shown without a label: a key with no value, or part of a rule.
pub(super) fn is_context(line: &str) -> bool {
    let is_bare_key = line.trim_end().ends_with(':') && key_length(line) >= line.trim_end().len();
    is_bare_key || RULE_LINES.iter().any(|start| line.starts_with(start))
}

/// The length of a line's indentation and first key.
fn key_length(line: &str) -> usize {
    let mut content = line.trim_start();
    while let Some(item) = content.strip_prefix("- ") {
        content = item.trim_start();
    }
    let rest =
        content.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "\"-_./".contains(c));
    let after_key = match rest.strip_prefix(':') {
        Some(value) if value.is_empty() || value.starts_with(char::is_whitespace) => value,
        // Proxmox indents with a tab, and has no colon.
        _ if line.starts_with('\t') && rest.starts_with(' ') => rest,
        _ => content,
    };
    line.len() - after_key.len()
}

/// A label on part of a value, such as one name in a list, is about all of that value.
fn with_own_value(file: &str, run: &Range<usize>, label: &Range<usize>) -> Range<usize> {
    let Some(before) = file.get(run.start..label.start) else { return label.clone() };
    let start = before.rfind('\n').map_or(run.start, |index| run.start + index + 1);
    let line = file[start..run.end].lines().next().unwrap_or_default();
    let key = key_length(line);
    let value = line[key..].split(" #").next().unwrap_or_default();
    let is_whole_line = start == 0 || file[..start].ends_with('\n');
    let has_key = line[..key].contains(char::is_alphanumeric);
    let is_one_value = is_whole_line && has_key && !value.contains('{') && !value.contains(": ");
    match is_one_value && !label.is_empty() && label.start >= start + key {
        true => start..label.end.max(start + key + value.len()),
        false => label.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, label: &str) -> String {
        let start = text.find(label).unwrap();
        Shown::new(text, 0..text.len(), std::slice::from_ref(&(start..start + label.len()))).text
    }

    #[test]
    fn only_keys_and_what_is_labelled_are_shown() {
        assert_eq!(shown("a: pw\n- pw\nb: 3 # pw", "b: 3"), "a: …\n- …\nb: 3 …");
        assert_eq!(shown("typo: pw", "typo"), "typo: …");
        assert_eq!(shown("x: {a: pw, b: 3, c: pw}", "b: 3"), "x: {…, b: 3, …");
        assert_eq!(shown("\tnodes n1,n2,n3\n\tother pw", "n2"), "\tnodes n1,n2,n3\n\tother …");
        assert_eq!(shown("user:pw\nb: 3", "b"), "…\nb: …");
    }
}
