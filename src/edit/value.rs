//! A value that an edit writes, and its text in each format.

use itertools::Itertools;

use crate::words::yaml_string;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Value>),
    /// In the order that the keys are written.
    Map(Vec<(String, Value)>),
}

/// The spaces by which block YAML indents what is under a key.
#[derive(Clone, Copy)]
pub struct Indent {
    pub mapping: usize,
    pub list: usize,
}

impl Indent {
    pub const USUAL: Self = Self { mapping: 2, list: 2 };

    pub(super) fn before(self, value: &Value) -> usize {
        if matches!(value, Value::List(_)) { self.list } else { self.mapping }
    }
}

impl Value {
    /// `Value::map([("maxSkew", 1.into()), ("topologyKey", key.into())])`
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// Whether block YAML has it on the line of its key: a scalar, or a list of scalars.
    pub fn fits_one_line(&self) -> bool {
        match self {
            Self::List(items) => !items.iter().any(|it| matches!(it, Self::List(_) | Self::Map(_))),
            Self::Map(entries) => entries.is_empty(),
            _ => true,
        }
    }

    /// The lines of block YAML.
    pub fn yaml_lines(&self, indent: Indent) -> Vec<String> {
        match self {
            Self::Map(entries) if !self.fits_one_line() => {
                entries.iter().flat_map(|(key, value)| value.yaml_entry(key, indent)).collect()
            }
            Self::List(items) if !self.fits_one_line() => {
                items.iter().flat_map(|item| list_item(item.yaml_lines(indent))).collect()
            }
            _ => vec![self.one_line(yaml_string)],
        }
    }

    /// The lines of `key: value` in block YAML.
    pub fn yaml_entry(&self, key: &str, indent: Indent) -> Vec<String> {
        match self.fits_one_line() {
            true => vec![format!("{}: {}", yaml_string(key), self.one_line(yaml_string))],
            false => under_key(key, self.yaml_lines(indent), indent.before(self)),
        }
    }

    /// Flow YAML or JSON, by how `string` writes text.
    pub(super) fn one_line(&self, string: fn(&str) -> String) -> String {
        match self {
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => value.to_string(),
            Self::Text(text) => string(text),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|item| item.one_line(string)).join(", "))
            }
            Self::Map(entries) => {
                let entry = |(key, value): &(String, Self)| {
                    format!("{}: {}", string(key), value.one_line(string))
                };
                format!("{{{}}}", entries.iter().map(entry).join(", "))
            }
        }
    }

    /// As a property of a Proxmox section has it: `1`, `vm:101,vm:102`, `key=value,key=value`.
    pub fn property_text(&self) -> String {
        match self {
            Self::Bool(value) => u8::from(*value).to_string(),
            Self::Int(value) => value.to_string(),
            Self::Text(text) => text.clone(),
            Self::List(items) => items.iter().map(Self::property_text).join(","),
            Self::Map(entries) => {
                entries.iter().map(|(key, it)| format!("{key}={}", it.property_text())).join(",")
            }
        }
    }
}

/// Lines of block YAML as one item of a list.
pub fn list_item(lines: Vec<String>) -> Vec<String> {
    let mark = |place| if place == 0 { "- " } else { "  " };
    lines.iter().enumerate().map(|(place, line)| format!("{}{line}", mark(place))).collect()
}

/// Lines of block YAML as the value of `key`.
pub fn under_key(key: &str, lines: Vec<String>, indent: usize) -> Vec<String> {
    let lines = lines.into_iter().map(|line| format!("{:indent$}{line}", ""));
    std::iter::once(format!("{}:", yaml_string(key))).chain(lines).collect()
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(number: $integer) -> Self {
                Self::Int(i64::try_from(number).unwrap_or(i64::MAX))
            }
        }
    )*};
}
from_integers!(i32, i64, u32, usize);
