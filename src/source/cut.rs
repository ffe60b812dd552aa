//! Cuts a file into documents and list items, so that a dump is never held as one tree.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::marks::begins_as_json;
use super::span::range_in;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Yaml,
    Json,
}

/// A document, and where its top-level `items` lie if it has any.
#[derive(Clone)]
pub(super) struct Cut {
    pub whole: Range<usize>,
    pub items: Vec<Range<usize>>,
    /// The `kind` and `apiVersion` beside the items.
    pub header: Header,
    /// Which of [`LIST_KEYS`] it has.
    keys: [bool; 4],
    /// It starts at a repeated top-level key, not at a `---`.
    is_appended: bool,
}

const LIST_KEYS: [&str; 4] = ["apiVersion:", "kind:", "metadata:", "items:"];

#[derive(Clone, Default)]
pub(super) struct Header {
    pub kind: String,
    pub api_version: String,
}

impl Cut {
    pub fn is_list(&self) -> bool {
        self.header.kind.ends_with("List") && !self.items.is_empty()
    }

    fn new(start: usize) -> Self {
        let (items, header, keys, is_appended) = Default::default();
        Self { whole: start..start, items, header, keys, is_appended }
    }
}

/// Text that begins as JSON and is none may be YAML in flow style.
pub(super) fn cut(text: &str) -> (Syntax, Vec<Cut>) {
    let as_json = begins_as_json(text).then(|| cut_json(text).ok()).flatten();
    as_json.map_or_else(|| (Syntax::Yaml, cut_yaml(text)), |cuts| (Syntax::Json, cuts))
}

/// Where the YAML cutter is with respect to a top-level `items:`.
#[derive(Clone, Copy)]
enum Items {
    Outside,
    Opened,
    Indented(usize),
}

/// Cuts at each `---` and each item of a top-level `items:`. It reads lines, not YAML: a wrong
/// cut leaves a piece that does not parse, and that document is then read whole.
fn cut_yaml(text: &str) -> Vec<Cut> {
    let (mut cuts, mut current) = (Vec::new(), Cut::new(0));
    let (mut items, mut after_directive) = (Items::Outside, false);
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        // Joining files that Windows saved leaves a byte-order mark at the start of a document.
        let unmarked = line.strip_prefix('\u{feff}').filter(|rest| {
            starts_word(rest, "---") || matches!(&text[current.whole.clone()], "---\n" | "---\r\n")
        });
        let line = unmarked.unwrap_or(line);
        let start = end - line.len();
        if unmarked.is_some() && !starts_word(line, "---") {
            current = Cut::new(start);
        }
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        if starts_word(line, "---") && !std::mem::take(&mut after_directive) {
            cuts.push(std::mem::replace(&mut current, Cut::new(start)));
            items = Items::Outside;
        }
        if let Some(key) = LIST_KEYS.iter().position(|key| starts_word(line, key)) {
            if current.keys[key] {
                let appended = Cut { is_appended: true, ..Cut::new(start) };
                cuts.push(std::mem::replace(&mut current, appended));
            }
            current.keys[key] = true;
        }
        current.whole.end = end;
        after_directive |= line.starts_with("%YAML") || line.starts_with("%TAG");
        let is_blank = content.starts_with(['#', '\r', '\n']);
        items = match items {
            Items::Opened if starts_word(content, "-") => {
                current.items.push(start..end);
                Items::Indented(indent)
            }
            Items::Indented(level) if indent == level && starts_word(content, "-") => {
                current.items.push(start..end);
                items
            }
            Items::Indented(_) if is_blank || indent > 0 => {
                current.items.last_mut().into_iter().for_each(|item| item.end = end);
                items
            }
            _ if is_blank => items,
            _ if indent == 0 => read_top_level_line(line, &mut current),
            _ => Items::Outside,
        };
    }
    cuts.push(current);
    join_unless_lists(cuts)
}

/// `kubectl get ... >> file` appends a List with no `---`. Elsewhere a repeated key is just that.
fn join_unless_lists(cuts: Vec<Cut>) -> Vec<Cut> {
    let (mut joined, mut cuts) = (Vec::new(), cuts.into_iter().peekable());
    while let Some(first) = cuts.next() {
        let appended: Vec<Cut> =
            std::iter::from_fn(|| cuts.next_if(|cut| cut.is_appended)).collect();
        let has_list = appended.iter().chain([&first]).any(|cut| cut.header.kind.ends_with("List"));
        match appended.last() {
            Some(last) if !has_list => {
                joined.push(Cut { whole: first.whole.start..last.whole.end, ..Cut::new(0) });
            }
            _ => joined.extend([first].into_iter().chain(appended)),
        }
    }
    joined
}

fn read_top_level_line(line: &str, cut: &mut Cut) -> Items {
    let Some((key, value)) = line.split_once(':') else { return Items::Outside };
    let value = value.trim().trim_matches(['"', '\'']);
    match key {
        "kind" => value.clone_into(&mut cut.header.kind),
        "apiVersion" => value.clone_into(&mut cut.header.api_version),
        "items" if value.is_empty() => return Items::Opened,
        _ => {}
    }
    Items::Outside
}

fn starts_word(line: &str, word: &str) -> bool {
    line.strip_prefix(word).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

/// What cutting needs of a JSON object.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonList<'a> {
    kind: Option<String>,
    api_version: Option<String>,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

/// Cuts a stream of JSON values, and each at its top-level `items`.
pub(super) fn cut_json(text: &str) -> Result<Vec<Cut>, serde_json::Error> {
    let (mut cuts, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n']);
        let list = rest.starts_with('{').then(|| first_value::<JsonList>(rest)).flatten();
        let other = || first_value(rest).map(|(IgnoredAny, length)| (JsonList::default(), length));
        let Some((list, length)) = list.or_else(other) else { break };
        let start = text.len() - rest.len();
        let place = |item: &&RawValue| range_in(text, item.get()).unwrap_or_default();
        let [kind, api_version] = [list.kind, list.api_version].map(Option::unwrap_or_default);
        cuts.push(Cut {
            whole: start..start + length,
            items: list.items.iter().map(place).collect(),
            header: Header { kind, api_version },
            ..Cut::new(0)
        });
        rest = &rest[length..];
    }
    if !rest.is_empty() {
        // From the start, so that the error has its line in the file.
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.try_for_each(|value| value.map(drop))?;
    }
    Ok(cuts)
}

/// The value that the text begins with, and its length.
fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}
