//! Where each key and value of a YAML or JSON document is written.
//!
//! It reads only text that the real parser has accepted, and what is built on it is parsed again
//! and compared. So rare syntax that it misreads ends in a refusal, never in a wrong file.

use std::ops::Range;

use super::replacement::{column, line_end};

#[derive(Debug)]
pub(super) struct Layout<'a> {
    /// Without its anchor and tag. Empty, and just after its `:` or `-`, if nothing is written.
    pub range: Range<usize>,
    pub anchor: Option<&'a str>,
    pub style: Style,
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Scalar,
    Alias,
    Block,
    /// In brackets or braces.
    Flow,
}

/// An entry of a mapping, or an item of a list.
#[derive(Debug)]
pub(super) struct Member<'a> {
    pub start: usize,
    /// With its quotes.
    pub key: Option<&'a str>,
    /// Just after the `:` or `-`.
    pub after_mark: usize,
    pub value: Layout<'a>,
}

impl Member<'_> {
    pub fn end(&self) -> usize {
        self.value.range.end
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.key.is_some_and(|written| written.trim_matches(['"', '\'']) == key)
    }
}

impl Layout<'_> {
    /// The lines of this value in `text`, if it is written with `|`.
    pub fn literal_lines(&self, text: &str) -> Option<Range<usize>> {
        let written = Some(&text[self.range.clone()]).filter(|it| it.starts_with('|'))?;
        Some(self.range.start + written.find('\n')? + 1..self.range.end)
    }

    /// The innermost value that `offset` is in.
    pub fn value_at(&self, offset: usize) -> &Self {
        let member = self.members.iter().find(|it| it.value.range.contains(&offset));
        member.map_or(self, |it| it.value.value_at(offset))
    }
}

pub(super) fn scan(text: &str) -> Option<Layout<'_>> {
    let mut scanner = Scanner { text, at: 0, depth: 0 };
    scanner.skip_blanks();
    while scanner.rest().starts_with('%') {
        scanner.at = line_end(text, scanner.at);
        scanner.skip_blanks();
    }
    if scanner.is_at("---") {
        scanner.at += 3;
    }
    scanner.value(Within::Block { least_column: 0, under_key: false })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    /// A line that starts before `least_column` ends the value.
    Block {
        least_column: usize,
        under_key: bool,
    },
    Flow,
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn is_at(&self, mark: &str) -> bool {
        self.rest().strip_prefix(mark).is_some_and(|it| it.is_empty() || it.starts_with(BLANKS))
    }

    fn is_at_end(&self) -> bool {
        self.rest().is_empty() || self.is_at("...") && column(self.text, self.at) == 0
    }

    /// Past white space and comments.
    fn skip_blanks(&mut self) {
        loop {
            self.at = self.text.len() - self.rest().trim_start_matches(BLANKS).len();
            if !self.rest().starts_with('#') {
                return;
            }
            self.at = line_end(self.text, self.at);
        }
    }

    fn word(&mut self) -> &'a str {
        let word = self.rest().split(|c| BLANKS.contains(&c) || ",]}".contains(c)).next();
        self.at += word.map_or(0, str::len);
        word.unwrap_or_default()
    }

    fn value(&mut self, within: Within) -> Option<Layout<'a>> {
        let (mut anchor, mut end) = (None, self.at);
        loop {
            self.skip_blanks();
            if self.is_past(within, end) {
                self.at = end;
                return Some(Layout {
                    range: end..end,
                    anchor,
                    style: Style::Scalar,
                    members: vec![],
                });
            }
            if !self.rest().starts_with(['&', '!']) {
                break;
            }
            anchor = self.word().strip_prefix('&').or(anchor);
            end = self.at;
        }
        self.depth += 1;
        if self.depth > crate::source::limits::NESTING {
            return None;
        }
        let start = self.at;
        let (style, members) = match self.rest().chars().next()? {
            '[' | '{' => (Style::Flow, self.flow_members()?),
            _ if within != Within::Flow && (self.is_at("-") || self.is_at_key()) => {
                (Style::Block, self.block_members()?)
            }
            first => {
                self.scalar(within)?;
                (if first == '*' { Style::Alias } else { Style::Scalar }, Vec::new())
            }
        };
        self.depth -= 1;
        Some(Layout { range: start..self.at, anchor, style, members })
    }

    /// Whether what follows `since` belongs to something else.
    fn is_past(&self, within: Within, since: usize) -> bool {
        let Within::Block { least_column, under_key } = within else {
            return self.rest().starts_with([',', ']', '}']);
        };
        // A list may be as little indented as its key.
        let slack = usize::from(under_key && self.is_at("-"));
        self.is_at_end()
            || self.text[since..self.at].contains('\n')
                && column(self.text, self.at) + slack < least_column
    }

    fn is_at_key(&mut self) -> bool {
        let start = self.at;
        let found = self.key(false).is_some();
        self.at = start;
        found
    }

    /// Goes past a key and its colon.
    fn key(&mut self, in_flow: bool) -> Option<&'a str> {
        let start = self.at;
        self.token(in_flow)?;
        let key = &self.text[start..self.at];
        self.at = self.text.len() - self.rest().trim_start_matches([' ', '\t']).len();
        self.rest().starts_with(':').then(|| self.at += 1)?;
        Some(key)
    }

    /// Goes past quoted text, or what one line has of plain text.
    fn token(&mut self, in_flow: bool) -> Option<()> {
        let bytes = self.rest().as_bytes();
        let mut end = 0;
        if let quote @ (b'"' | b'\'') = *bytes.first()? {
            loop {
                end += 1;
                match (*bytes.get(end)?, bytes.get(end + 1)) {
                    (b'\\', _) if quote == b'"' => end += 1,
                    (b'\'', Some(b'\'')) if quote == b'\'' => end += 1,
                    (byte, _) if byte == quote => break,
                    _ => {}
                }
            }
            self.at += end + 1;
            return Some(());
        }
        let ends_at = |index: usize| match (bytes[index], bytes.get(index + 1)) {
            (b'\r' | b'\n', _) | (b' ' | b'\t', Some(b'#')) => true,
            (b':', next) => next.is_none_or(u8::is_ascii_whitespace),
            (byte, _) => in_flow && b",[]{}".contains(&byte),
        };
        end = (0..bytes.len()).find(|&index| ends_at(index)).unwrap_or(bytes.len());
        self.at += self.rest()[..end].trim_end_matches(BLANKS).len();
        Some(())
    }

    fn scalar(&mut self, within: Within) -> Option<()> {
        let is_literal = self.rest().starts_with(['|', '>']);
        let is_quoted = self.rest().starts_with(['"', '\'']);
        self.token(within == Within::Flow)?;
        let (Within::Block { least_column, .. }, false) = (within, is_quoted) else {
            return Some(());
        };
        // Its further lines are those that are indented more than its key.
        let mut start = line_end(self.text, self.at);
        for line in self.text[start..].split_inclusive('\n') {
            let content = line.trim_matches(BLANKS);
            let indent = line.len() - line.trim_start_matches(' ').len();
            if !content.is_empty() {
                if indent < least_column || !is_literal && content.starts_with('#') {
                    break;
                }
                self.at = line_end(self.text, start);
            }
            start += line.len();
        }
        Some(())
    }

    fn block_members(&mut self) -> Option<Vec<Member<'a>>> {
        let (own_column, is_list) = (column(self.text, self.at), self.is_at("-"));
        let mut members = Vec::new();
        loop {
            let start = self.at;
            let key = if is_list { None } else { Some(self.key(false)?) };
            self.at += usize::from(is_list);
            let after_mark = self.at;
            let value =
                self.value(Within::Block { least_column: own_column + 1, under_key: !is_list })?;
            members.push(Member { start, key, after_mark, value });
            let end = self.at;
            self.skip_blanks();
            if self.is_at_end()
                || column(self.text, self.at) != own_column
                || self.is_at("-") != is_list
            {
                self.at = end;
                return Some(members);
            }
        }
    }

    fn flow_members(&mut self) -> Option<Vec<Member<'a>>> {
        let is_list = self.rest().starts_with('[');
        let mut members = Vec::new();
        self.at += 1;
        loop {
            self.skip_blanks();
            if self.rest().starts_with([']', '}']) {
                self.at += 1;
                return Some(members);
            }
            let start = self.at;
            let key = if is_list { None } else { Some(self.key(true)?) };
            let after_mark = self.at;
            members.push(Member { start, key, after_mark, value: self.value(Within::Flow)? });
            self.skip_blanks();
            match self.rest().chars().next()? {
                ',' => self.at += 1,
                ']' | '}' => {}
                _ => return None,
            }
        }
    }
}
