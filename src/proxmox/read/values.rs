//! The values that several formats share: booleans, names, and lists of resources and nodes.

use crate::edit::{Fix, LineChange, Safety, Target};
use crate::proxmox::declared::{ListedNode, Text};
use crate::source::{InputError, Node, Result, SourceFile, Span, Value};
use crate::words;

/// The part of a value that Proxmox rejects.
#[derive(Debug)]
pub struct Invalid<'a> {
    pub part: &'a str,
    /// What that part is: "an unknown key", "not a resource".
    pub what: &'static str,
    pub help: String,
    /// The value that was surely meant.
    pub meant: Option<String>,
}

impl<'a> Invalid<'a> {
    pub fn new(part: &'a str, what: &'static str, help: impl Into<String>) -> Self {
        let is_comment = part.starts_with('#') || part.contains(" #");
        let help =
            if is_comment { "move the comment to a line of its own".into() } else { help.into() };
        Self { part, what, help, meant: None }
    }

    /// Writes what was meant in place of the part, which is a slice of `file`.
    pub fn correction(&self, subject: &str, file: &SourceFile) -> Option<Fix> {
        let change = LineChange::Replace(self.meant.clone()?);
        let edit = Target::section(subject, file.span_of(self.part)).change_line(change);
        Some(Fix::new(Safety::Safe, [edit]))
    }

    /// In a format that is not Proxmox's own, nothing is discarded silently.
    pub fn at(self, span: Span) -> InputError {
        InputError::at(span, format!("`{}` is {}", words::excerpt(self.part), self.what))
            .help(self.help)
    }
}

type Parsed<'a, T> = Result<T, Invalid<'a>>;

pub fn boolean(value: &str) -> Parsed<'_, bool> {
    match value {
        "" | "1" => Ok(true),
        "0" => Ok(false),
        _ => Err(Invalid {
            meant: switch(value).ok().map(|on| u8::from(on).to_string()),
            ..not_boolean(value)
        }),
    }
}

/// A boolean inside a list of options, where Proxmox takes words too.
pub fn switch(value: &str) -> Parsed<'_, bool> {
    match value.to_ascii_lowercase().as_str() {
        "1" | "yes" | "on" | "true" => Ok(true),
        "0" | "no" | "off" | "false" => Ok(false),
        _ => Err(not_boolean(value)),
    }
}

fn not_boolean(value: &str) -> Invalid<'_> {
    Invalid::new(value, "neither 0 nor 1", "write 1 for yes and 0 for no")
}

pub fn count(value: &str) -> Parsed<'_, u32> {
    value
        .parse()
        .map_err(|_| Invalid::new(value, "not a whole number", "write a number, such as 1"))
}

pub fn word<'a, T: Copy>(value: &'a str, choices: &[(&str, T)]) -> Parsed<'a, T> {
    let chosen = choices.iter().find(|(name, _)| *name == value).map(|(_, meaning)| *meaning);
    let names = || choices.iter().map(|(name, _)| *name);
    chosen.ok_or_else(|| Invalid {
        meant: words::closest(value, names()).map(String::from),
        ..Invalid::new(value, "not a value of this key", words::suggest(value, names()))
    })
}

/// The name of a rule or group.
pub fn config_id(id: &str) -> Parsed<'_, &str> {
    let is_valid = id.len() > 1
        && id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let help = "a name is a letter and at least one more letter, digit, `_` or `-`";
    if is_valid { Ok(id) } else { Err(Invalid::new(id, "not a valid name", help)) }
}

pub fn resource_id(id: &str) -> Parsed<'_, &str> {
    let is_valid = id.split_once(':').is_some_and(|(kind, name)| {
        let is_word =
            !name.is_empty() && !name.contains(|c: char| is_separator(c) || c.is_control());
        is_word && !kind.is_empty() && kind.bytes().all(|b| b.is_ascii_lowercase())
    });
    if is_valid {
        return Ok(id);
    }
    let number = if id.parse::<u32>().is_ok() { id } else { "101" };
    Err(Invalid::new(id, "not a resource", format!("write `vm:{number}` or `ct:{number}`")))
}

pub fn node_name(name: &str) -> Parsed<'_, &str> {
    let is_valid = !name.is_empty()
        && name.trim_matches('-') == name
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let help = "a node's name has letters, digits and `-`; a priority follows it as in `node1:2`";
    if is_valid { Ok(name) } else { Err(Invalid::new(name, "not a node name", help)) }
}

fn is_separator(c: char) -> bool {
    c == ',' || c == ';' || c.is_whitespace()
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(is_separator).filter(|item| !item.is_empty())
}

/// One `name=value` of a comma-separated option.
pub fn property<'a>(option: &'a str, name: &str) -> Option<&'a str> {
    option.split(',').find_map(|part| part.strip_prefix(name)?.strip_prefix('='))
}

/// One bad item spoils the whole list.
fn list<'a, T>(value: &'a str, item: impl Fn(&'a str) -> Parsed<'a, T>) -> Parsed<'a, Vec<T>> {
    if items(value).next().is_none() {
        return Err(Invalid::new(value, "an empty list", "name at least one"));
    }
    items(value).map(item).collect()
}

pub fn resource_list<'a>(value: &'a str, span_of: impl Fn(&str) -> Span) -> Parsed<'a, Vec<Text>> {
    list(value, |item| Ok(Text::new(resource_id(item)?, span_of(item))))
}

pub fn node_list<'a>(
    value: &'a str,
    span_of: impl Fn(&str) -> Span,
) -> Parsed<'a, Vec<ListedNode>> {
    list(value, |item| {
        let (name, priority) = match item.split_once(':') {
            Some((name, priority)) if !priority.is_empty() => (name, count(priority)?),
            _ => (item, 0),
        };
        Ok(ListedNode { name: Text::new(node_name(name)?, span_of(item)), priority })
    })
}

/// Text of a YAML or JSON document, checked as Proxmox would check it.
pub fn checked(node: &Node, check: impl Fn(&str) -> Parsed<'_, &str>) -> Result<Text> {
    let text = node.text_or_number()?;
    let valid = check(&text).map_err(|invalid| invalid.at(node.value_span()))?;
    Ok(Text::new(valid, node.value_span()))
}

pub fn text(node: &Node) -> Result<Text> {
    checked(node, |text| Ok(text))
}

/// The API writes booleans as 0 and 1, sometimes in quotes.
pub fn flag(node: &Node) -> Result<bool> {
    match node.value() {
        Value::Int(0) => Ok(false),
        Value::Int(1) => Ok(true),
        Value::Text(text) if text == "0" || text == "1" => Ok(text == "1"),
        _ => node.bool(),
    }
}

pub fn number(node: &Node) -> Result<f64> {
    let number =
        node.text_or_number()?.parse().ok().filter(|&it: &f64| it.is_finite() && it >= 0.0);
    number.ok_or_else(|| node.expected("a number of at least 0"))
}

/// A list of resources, or one string of them.
pub fn resources_in(file: &SourceFile, node: &Node) -> Result<Vec<Text>> {
    each_string(file, node, |text, span_of| resource_list(text, span_of))
}

/// A list of `name:priority`, one string of them, or a mapping from name to priority.
pub fn nodes_in(file: &SourceFile, node: &Node) -> Result<Vec<ListedNode>> {
    let Value::Map(entries) = node.value() else {
        return each_string(file, node, |text, span_of| node_list(text, span_of));
    };
    let listed = |entry: &Node| {
        let name = node_name(entry.key()).map_err(|invalid| invalid.at(entry.key_span()))?;
        let priority = if matches!(entry.value(), Value::Null) { 0 } else { entry.int()? };
        Ok(ListedNode { name: Text::new(name, entry.key_span()), priority })
    };
    entries.iter().map(listed).collect()
}

fn each_string<T>(
    file: &SourceFile,
    node: &Node,
    parse: impl for<'a> Fn(&'a str, &dyn Fn(&str) -> Span) -> Parsed<'a, Vec<T>>,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for string in node.items().unwrap_or(std::slice::from_ref(node)) {
        // Text with escapes is no slice of the file, so its parts have no place of their own.
        let span_of = |part: &str| {
            let span = file.span_of(part);
            if span.range().is_empty() { string.value_span() } else { span }
        };
        let text = string.text_or_number()?;
        all.extend(parse(&text, &span_of).map_err(|invalid| {
            let span = span_of(invalid.part);
            invalid.at(span)
        })?);
    }
    Ok(all)
}
