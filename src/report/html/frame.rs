//! What every page shares: its heading, style, script, security policy and notes.

use std::path::PathBuf;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::finding::Notes;
use crate::report::escape::printable;
use crate::source::{InputError, Result, Sources};
use crate::words;

const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/unit.css"),
    include_str!("style/player.css"),
    include_str!("style/board.css"),
    include_str!("style/rules.css"),
    include_str!("style/verify.css"),
    include_str!("style/impact.css"),
);
const SCRIPT: &str = include_str!("page.js");

/// What a page needs besides the result that it draws.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub sources: &'a Sources,
    pub notes: &'a Notes,
    /// The input, as the command line names it.
    pub paths: &'a [PathBuf],
    /// The input has the cluster of `--live` too.
    pub is_live: bool,
    /// Draw everything, however large the page becomes.
    pub full: bool,
}

impl Context<'_> {
    pub(super) fn input(&self) -> String {
        match (self.is_live, words::paths(self.paths)) {
            (false, paths) => paths,
            (true, _) if self.paths.is_empty() => "the cluster".to_owned(),
            (true, paths) => format!("the cluster with {paths}"),
        }
    }

    /// How much to draw, where `most` keeps the page small.
    pub(super) fn limit(&self, most: usize) -> usize {
        if self.full { usize::MAX } else { most }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    /// Nothing is wrong yet.
    Neutral,
    Good,
    Doubtful,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Tone::Neutral => "neutral",
            Tone::Good => "good",
            Tone::Doubtful => "doubtful",
            Tone::Bad => "bad",
        }
    }
}

/// A style or script, with the digest by which the content security policy admits it alone.
pub(super) struct Inline {
    pub text: String,
    pub digest: String,
}

impl Inline {
    fn new(source: &str) -> Self {
        // A browser hashes the text after turning CRLF, which a Windows checkout has, into LF.
        let text = source.replace("\r\n", "\n");
        Self { digest: BASE64_STANDARD.encode(Sha256::digest(&text)), text }
    }
}

pub(super) struct Frame<'a> {
    pub command: &'static str,
    pub tone: Tone,
    pub headline: String,
    pub context: Context<'a>,
    pub style: Inline,
    pub script: Inline,
}

impl<'a> Frame<'a> {
    pub fn new(command: &'static str, tone: Tone, headline: String, context: Context<'a>) -> Self {
        let (style, script) = (Inline::new(STYLE), Inline::new(SCRIPT));
        Self { command, tone, headline, context, style, script }
    }
}

/// Escaping leaves control characters and the marks that reorder text, so they are spelt out here.
pub(super) fn render(page: &impl Template) -> Result<String> {
    let html = page.render().map_err(|e| InputError::new(format!("cannot draw the page: {e}")))?;
    let mut safe = String::with_capacity(html.len());
    for line in html.lines() {
        // A CI runner would obey `##[` anywhere in its log, and `::` at the start of a line.
        let line = printable(line).replace("##[", "&#35;#[").replace("##vso[", "&#35;#vso[");
        let is_command = line.trim_start().starts_with("::");
        safe.push_str(&if is_command { line.replacen(':', "&#58;", 1) } else { line });
        safe.push('\n');
    }
    Ok(safe)
}

/// A message cut at its backticks, each part with whether it stands between a pair of them.
pub(super) fn code_spans(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let paired = text.matches('`').count() / 2 * 2;
    [false, true].into_iter().cycle().zip(text.splitn(paired + 1, '`'))
}

/// The start of a list, and how many items that leaves out.
#[derive(Debug, PartialEq)]
pub(super) struct Capped<T> {
    pub shown: Vec<T>,
    pub omitted: usize,
}

impl<T> Default for Capped<T> {
    fn default() -> Self {
        Self { shown: Vec::new(), omitted: 0 }
    }
}

impl<T> Capped<T> {
    pub fn new(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        let mut items = items.into_iter();
        Self { shown: items.by_ref().take(most).collect(), omitted: items.count() }
    }

    pub fn total(&self) -> usize {
        self.shown.len() + self.omitted
    }
}
