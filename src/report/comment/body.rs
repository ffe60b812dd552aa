//! Markdown that stays under GitHub's limit, and in which text from the input stays text.

use itertools::Itertools;

use crate::finding::Notes;
use crate::report::escape::{printable, without_commands};
use crate::report::notes;

/// GitHub refuses a comment of more than 65,536 characters. The rest is for a workflow's own lines.
const MOST_BYTES: usize = 60_000;
/// What is always in view stops here, which leaves room for what was not checked and the details.
const MOST_TABLE_BYTES: usize = 30_000;
const MOST_ROWS: usize = 25;
const MOST_CELL_CHARACTERS: usize = 300;
const MOST_UNCHECKED: usize = 5;

pub struct Body(String);

impl Body {
    pub fn new(command: &str, summary: &str) -> Self {
        Self(format!("### ha-rules {command}: {}\n", prose(summary.trim_end_matches('.'))))
    }

    pub fn paragraph(&mut self, text: &str) {
        if self.0.len() < MOST_TABLE_BYTES {
            self.0 += &format!("\n{}\n", prose(text));
        }
    }

    /// Nothing without rows. Columns that are empty are left out.
    pub fn table<H: AsRef<str>>(
        &mut self,
        title: &str,
        header: &[H],
        rows: impl Iterator<Item = Vec<String>>,
    ) {
        let mut rest = rows;
        let rows = rest.by_ref().take(MOST_ROWS).collect_vec();
        if rows.is_empty() || self.0.len() > MOST_TABLE_BYTES + 1000 {
            return;
        }
        let columns = (0..header.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty()));
        let columns = columns.collect_vec();
        let line = |cell: &dyn Fn(usize) -> String| {
            format!("| {} |\n", columns.iter().map(|&at| cell(at)).join(" | "))
        };
        self.0 += &format!("\n**{}**\n\n", prose(title));
        self.0 += &line(&|at| header[at].as_ref().to_owned());
        self.0 += &line(&|_| "---".to_owned());
        let mut left_out = rest.count();
        for row in &rows {
            // A backslash before the escaped bar would undo it.
            let line = line(&|at| prose(&row[at]).replace("\\|", "\\ |").replace('|', "\\|"));
            if self.0.len() + line.len() < MOST_TABLE_BYTES {
                self.0 += &line
            } else {
                left_out += 1
            }
        }
        if left_out > 0 {
            self.0 += &format!("\nAnd {left_out} more.\n");
        }
    }

    /// Adds what was not checked, and folds `details`, the report for a terminal, under it.
    pub fn finish(mut self, notes: &Notes, details: &str) -> String {
        let groups = notes::by_reason(notes.unchecked());
        if !groups.is_empty() {
            self.0 += "\n**Not checked**\n\n";
        }
        for group in groups.iter().take(MOST_UNCHECKED) {
            self.0 += &format!("- {}\n", prose(&group.sentence()));
        }
        if groups.len() > MOST_UNCHECKED {
            self.0 += &format!("- And {} more.\n", groups.len() - MOST_UNCHECKED);
        }
        self.0.extend(notes::coverage(notes).map(|text| format!("\n{}\n", prose(&text))));

        let room = MOST_BYTES.saturating_sub(self.0.len() + 300);
        let mut shown = details;
        // A long run of backticks needs a fence as long, which takes room too.
        while shown.len() + 2 * fence(shown, 3).len() > room && !shown.is_empty() {
            let end = shown.floor_char_boundary((shown.len() * 9 / 10).min(room));
            shown = &shown[..shown[..end].rfind('\n').map_or(0, |at| at + 1)];
        }
        let fence = fence(shown, 3);
        self.0 +=
            &format!("\n<details><summary>Details</summary>\n\n{fence}text\n{shown}{fence}\n");
        if shown.len() < details.len() {
            self.0 += "\nThe rest does not fit in a comment. `--format text` shows it.\n";
        }
        without_commands(self.0 + "\n</details>\n")
    }
}

/// Longer than any run of backticks in `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A backslash does not keep GitHub from making a mention, link or emoji of a word, but a code span
/// does. So every word that is not plain goes into one, as does what the text has in backticks.
fn prose(text: &str) -> String {
    let text = printable(text);
    let text = match text.char_indices().nth(MOST_CELL_CHARACTERS) {
        Some((end, _)) => format!("{} …", &text[..end]),
        None => text.into_owned(),
    };
    let (mut rest, mut words) = (text.trim_start(), Vec::new());
    while !rest.is_empty() {
        let quoted = rest.strip_prefix('`').and_then(|it| it.find('`')).map_or(0, |end| end + 2);
        let end = rest[quoted..].find(' ').map_or(rest.len(), |at| quoted + at);
        words.push(word(&rest[..end]));
        rest = rest[end..].trim_start();
    }
    words.join(" ")
}

fn word(text: &str) -> String {
    let (open, rest) = text.strip_prefix('(').map_or(("", text), |rest| ("(", rest));
    let core = rest.trim_end_matches([',', '.', ':', ';', '?', ')']);
    let close = &rest[core.len()..];
    let is_word =
        core.split(['-', '\'']).all(|it| !it.is_empty() && it.chars().all(char::is_alphabetic));
    let is_number = core.len() < 7 && core.chars().all(|c| c.is_ascii_digit());
    if is_word || is_number || core == "…" {
        return text.to_owned();
    }
    let unquoted = core.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
    let core = unquoted.filter(|it| !it.trim().is_empty() && !it.contains('`')).unwrap_or(core);
    let (fence, pad) = (fence(core, 1), if core.contains('`') { " " } else { "" });
    format!("{open}{fence}{pad}{core}{pad}{fence}{close}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_stay_outside_code_spans() {
        for (text, expected) in [
            ("after `fail n1`, web-api has 2 (of 3).", "after `fail n1`, web-api has 2 (of 3)."),
            ("deployment/web: ask @admin, see #12", "`deployment/web`: ask `@admin`, see `#12`"),
            ("[a](http://b) <img src=x> :tada:", "`[a](http://b`) `<img` `src=x>` `:tada`:"),
            ("a`b ``c` ` **d**", "`` a`b `` ``` ``c` ``` `` ` `` `**d**`"),
            ("www.example.com\n/merge", "`www.example.com\\n/merge`"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }
}
