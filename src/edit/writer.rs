//! Turns one edit of a YAML or JSON document into replacements, in the document's own style.

use itertools::Itertools;

use super::layout::{Layout, Member, Style};
use super::path::Step;
use super::refusal::Refusal;
use super::replacement::{Replacement, column, indentation, line_end, remove_lines};
use super::value::{Indent, Value, list_item};
use crate::words::{quoted, yaml_string};

/// In the order of the text.
type Replacements = Result<Vec<Replacement>, Refusal>;

pub(super) struct Writer<'a> {
    pub text: &'a str,
    pub root: Layout<'a>,
    /// The text in which an alias could name one of its anchors.
    pub document: &'a str,
    pub is_json: bool,
    pub line_break: &'a str,
}

/// A value as it can be written.
pub(super) struct Content {
    /// What follows the key's colon on its line.
    head: String,
    /// Further lines, indented from the key.
    body: Vec<String>,
    /// Inside brackets or braces, if it can stand there.
    flow: Option<String>,
}

impl<'a> Writer<'a> {
    pub fn content(&self, value: &Value) -> Content {
        let flow = value.one_line(self.string());
        let (head, body) = match value.fits_one_line() {
            true => (format!(" {flow}"), Vec::new()),
            false => {
                let indent = self.indent();
                (String::new(), indented(value.yaml_lines(indent), indent.before(value)))
            }
        };
        Content { head, body, flow: Some(flow) }
    }

    /// The value at `path` as it is written, with its comments.
    pub fn written(&self, path: &[Step]) -> Result<Content, Refusal> {
        let (parent, member) = self.find_whole(path)?;
        let end = if parent.style == Style::Flow { member.end() } else { self.line_end(member) };
        let mut lines = self.text[member.after_mark..end].lines();
        let head = lines.next().unwrap_or_default();
        let head =
            if head.starts_with(' ') || head.is_empty() { head } else { &format!(" {head}") };
        let margin = " ".repeat(column(self.text, member.start));
        let body = lines.map(|line| line.strip_prefix(&margin).unwrap_or(line).to_owned());
        let flow = (member.value.style != Style::Block).then(|| self.source(member).to_owned());
        Ok(Content { head: head.to_owned(), body: body.collect(), flow })
    }

    pub fn set(&self, path: &[Step], content: Content) -> Replacements {
        let way = self.find(path)?;
        let node = way.last().map_or(&self.root, |(_, member)| &member.value);
        let wrap =
            |steps: &[Step], content| steps.iter().rev().try_fold(content, |c, s| self.wrap(s, c));
        match (&path[way.len()..], way.last()) {
            (missing, Some((parent, member))) if missing.is_empty() || node.members.is_empty() => {
                self.replace(parent, member, wrap(missing, content)?)
            }
            ([Step::Key(key), inner @ ..], _) => {
                let Content { head, body, flow } = wrap(inner, content)?;
                let key = self.string()(key);
                let lines = [vec![format!("{key}:{head}")], body].concat();
                self.add(node, &lines, flow.map(|flow| format!("{key}: {flow}")))
            }
            _ => Err(Refusal::NotFound),
        }
    }

    pub fn append(&self, path: &[Step], item: &Value) -> Replacements {
        let way = self.find(path)?;
        match way
            .last()
            .filter(|(_, list)| way.len() == path.len() && !list.value.members.is_empty())
        {
            Some((_, list)) => {
                let lines = list_item(item.yaml_lines(self.indent()));
                self.add(&list.value, &lines, Some(item.one_line(self.string())))
            }
            None => self.set(path, self.content(&Value::List(vec![item.clone()]))),
        }
    }

    pub fn rename(&self, path: &[Step], key: &str) -> Replacements {
        let (_, member) = self.find_whole(path)?;
        let old = member.key.ok_or(Refusal::NotFound)?;
        let new = requoted(old, self.string()(key));
        Ok(vec![Replacement::new(member.start..member.start + old.len(), new)])
    }

    pub fn remove(&self, path: &[Step]) -> Replacements {
        let (parent, member) = self.find_whole(path)?;
        let before = parent.members.iter().rfind(|other| other.start < member.start);
        let after = parent.members.iter().find(|other| other.start > member.start);
        let has_own_line = indentation(self.text, member.start).is_some();
        Ok(vec![match (before, after) {
            (None, None) => {
                let empty =
                    if member.key.is_some() { Value::Map(vec![]) } else { Value::List(vec![]) };
                return self.set(&path[..path.len() - 1], self.content(&empty));
            }
            _ if parent.style == Style::Block && has_own_line => {
                remove_lines(self.text, member.start..member.end())
            }
            (_, Some(after)) => Replacement::new(member.start..after.start, ""),
            (Some(before), None) => Replacement::new(before.end()..member.end(), ""),
        }])
    }

    /// Each member on the way to `path` with its parent, as far as they are written.
    fn find(&self, path: &[Step]) -> Result<Vec<(&Layout<'a>, &Member<'a>)>, Refusal> {
        let (mut way, mut node) = (Vec::new(), &self.root);
        for step in path {
            let member = match step {
                Step::Key(key) => node.members.iter().rfind(|member| member.has_key(key)),
                Step::Index(index) => node.members.get(*index),
                Step::Item { .. } => None,
            };
            let Some(member) = member else { break };
            way.push((node, member));
            node = &member.value;
        }
        let mut nodes = way.iter().map(|(_, member)| &member.value).chain([&self.root]);
        if nodes.any(|node| self.is_shared(node)) { Err(Refusal::Shared) } else { Ok(way) }
    }

    fn find_whole(&self, path: &[Step]) -> Result<(&Layout<'a>, &Member<'a>), Refusal> {
        let mut way = self.find(path)?;
        let is_whole = way.len() == path.len();
        way.pop().filter(|_| is_whole).ok_or(Refusal::NotFound)
    }

    /// Whether all of `path` is written here, and none of it comes from a `<<`.
    pub fn is_written(&self, path: &[Step]) -> bool {
        self.find_whole(path).is_ok()
    }

    /// From the key at `path` to the end of its value's last line.
    pub fn lines_of(&self, path: &[Step]) -> &'a str {
        self.find_whole(path).map_or("", |(_, it)| &self.text[it.start..self.line_end(it)])
    }

    fn is_shared(&self, node: &Layout) -> bool {
        let is_used = |anchor: &str| {
            let mut uses =
                self.document.split('*').skip(1).filter_map(|it| it.strip_prefix(anchor));
            uses.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c)))
        };
        node.style == Style::Alias || node.anchor.is_some_and(is_used)
    }

    /// Whether an alias names anything inside of the value at `path`.
    pub fn holds_shared(&self, path: &[Step]) -> bool {
        let mut nodes = Vec::from_iter(self.find_whole(path).ok().map(|(_, member)| &member.value));
        while let Some(node) = nodes.pop() {
            if node.style != Style::Alias && self.is_shared(node) {
                return true;
            }
            nodes.extend(node.members.iter().map(|member| &member.value));
        }
        false
    }

    fn replace(&self, parent: &Layout, member: &Member, content: Content) -> Replacements {
        let old = &member.value;
        let is_inline = old.style != Style::Block && content.body.is_empty();
        if is_inline
            || parent.style == Style::Flow
            || old.style == Style::Flow && !old.members.is_empty()
        {
            let new = requoted(self.source(member), content.flow.ok_or(Refusal::Unsupported)?);
            let space = if old.range.is_empty() { " " } else { "" };
            return Ok(vec![Replacement::new(old.range.clone(), format!("{space}{new}"))]);
        }
        let Content { head, body, .. } = content;
        let mut margin = column(self.text, member.start);
        if member.key.is_none() {
            // An item's first line goes beside its dash.
            margin = column(self.text, old.range.start);
            let indent = body.first().map_or(0, |it| it.len() - it.trim_start_matches(' ').len());
            let lines = body.iter().map(|line| line.get(indent..).unwrap_or_default());
            let new = self.lines(margin, &lines.collect_vec()) + &head;
            return Ok(vec![Replacement::new(old.range.clone(), new.trim_start())]);
        }
        // A comment on the key's line stays there.
        let first_end = line_end(self.text, member.after_mark);
        let on_first = if old.range.start < first_end {
            member.end().min(first_end)
        } else {
            member.after_mark
        };
        // So do those above the value.
        let above = self.text.get(first_end..old.range.start).unwrap_or_default();
        let last_comment = above.rfind('#').map(|at| line_end(self.text, first_end + at));
        let start = last_comment.unwrap_or(first_end);
        Ok(vec![
            Replacement::new(member.after_mark..on_first, head),
            Replacement::new(start..self.line_end(member), self.lines(margin, &body)),
        ])
    }

    /// Adds a last member.
    fn add(&self, node: &Layout, lines: &[String], flow: Option<String>) -> Replacements {
        let last = node.members.last().ok_or(Refusal::Unsupported)?;
        if node.style == Style::Block {
            let margin = column(self.text, last.start);
            let new = self.lines(margin, lines);
            if last.key.is_some() && self.ends_text_with_block_scalar(last) {
                // A line break after it would become part of its value.
                let new = format!("{}{}{:margin$}", new.trim_start(), self.line_break, "");
                return Ok(vec![Replacement::insert(last.start, new)]);
            }
            return Ok(vec![Replacement::insert(self.line_end(last), new)]);
        }
        let gap = indentation(self.text, last.start).map(|it| format!("{}{it}", self.line_break));
        let (gap, flow) = (gap.as_deref().unwrap_or(" "), flow.ok_or(Refusal::Unsupported)?);
        Ok(vec![Replacement::insert(last.end(), format!(",{gap}{flow}"))])
    }

    fn ends_text_with_block_scalar(&self, member: &Member) -> bool {
        let innermost = std::iter::successors(Some(member), |it| it.value.members.last()).last();
        member.end() == self.text.len()
            && innermost.is_some_and(|it| self.source(it).starts_with(['|', '>']))
    }

    /// A mapping whose one key has `content`.
    fn wrap(&self, step: &Step, content: Content) -> Result<Content, Refusal> {
        let Step::Key(key) = step else { return Err(Refusal::NotFound) };
        let (key, Content { head, body, flow }) = (self.string()(key), content);
        let body = indented([vec![format!("{key}:{head}")], body].concat(), self.indent().mapping);
        Ok(Content { head: String::new(), body, flow: flow.map(|it| format!("{{{key}: {it}}}")) })
    }

    fn source(&self, member: &Member) -> &'a str {
        &self.text[member.value.range.clone()]
    }

    fn line_end(&self, member: &Member) -> usize {
        line_end(self.text, member.end())
    }

    fn string(&self) -> fn(&str) -> String {
        if self.is_json { quoted } else { yaml_string }
    }

    /// Each line after a line break, at `margin`.
    fn lines(&self, margin: usize, lines: &[impl AsRef<str>]) -> String {
        let line = |line: &str| {
            let margin = if line.is_empty() { 0 } else { margin };
            format!("{}{}{line}", self.line_break, " ".repeat(margin))
        };
        lines.iter().map(|it| line(it.as_ref())).collect()
    }

    /// As the document indents its first inner mapping, and its first list.
    fn indent(&self) -> Indent {
        let (mut mapping, mut list) = (None, None);
        let mut members = self.root.members.iter().rev().collect_vec();
        while let Some(member) = members.pop() {
            let is_block = member.value.style == Style::Block && member.key.is_some();
            if let Some(first) = member.value.members.first().filter(|_| is_block) {
                let spaces =
                    column(self.text, first.start).saturating_sub(column(self.text, member.start));
                if first.key.is_some() { &mut mapping } else { &mut list }.get_or_insert(spaces);
            }
            members.extend(member.value.members.iter().rev());
        }
        let mapping = mapping.unwrap_or(Indent::USUAL.mapping).max(1);
        Indent { mapping, list: list.unwrap_or(mapping) }
    }
}

fn indented(lines: Vec<String>, spaces: usize) -> Vec<String> {
    let margin = " ".repeat(spaces);
    lines.into_iter().map(|it| if it.is_empty() { it } else { format!("{margin}{it}") }).collect()
}

/// New text in the quotes that the old had.
fn requoted(old: &str, new: String) -> String {
    let inner = new.trim_matches('"');
    let is_text = new.starts_with('"') || yaml_string(&new) == new;
    match old.chars().next() {
        Some(quote @ ('"' | '\'')) if is_text && !inner.contains(['\\', '\'']) => {
            format!("{quote}{inner}{quote}")
        }
        _ => new,
    }
}
