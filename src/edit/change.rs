//! An edit, and a fix made of edits.

use super::path::KeyPath;
use super::value::Value;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// An object in YAML or JSON.
    Document,
    /// An object in a Helm template. Only lines without a template action are changed.
    Template,
    /// A section of a Proxmox file such as `rules.cfg`. A path is then the key of one property.
    Section,
}

/// The object or rule that an edit changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// As findings name it: `deployment/shop/api`, `db-apart`.
    pub id: String,
    /// Any place in its own text, such as its name.
    pub span: Span,
    pub format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Replaces the whole value. Mappings that are missing on the way are made.
    Set(Value),
    /// Removes a key or list item if it is there. With an empty path, removes a section.
    Remove,
    /// Adds an item to a list, which is made if it is missing.
    Append(Value),
    /// Renames or moves a key, with its value.
    MoveTo(KeyPath),
    /// Adds an object after the target, in the same file.
    AddObject(Value),
    /// Adds a section after the target: `kind: name`, and a line for each property.
    AddSection { kind: String, name: String, properties: Vec<(String, Value)> },
    /// Changes the line of a Proxmox file that the target's span is in.
    Line(LineChange),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LineChange {
    Indent,
    Unindent,
    /// In place of any line of white space there.
    AddEmptyLineBefore,
    RemoveEmptyLinesBefore,
    Remove,
    /// Writes this in place of the target's span.
    Replace(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub target: Target,
    /// From the target's root.
    pub path: KeyPath,
    pub operation: Operation,
}

impl Target {
    pub fn object(id: impl ToString, span: Span) -> Self {
        Self { id: id.to_string(), span, format: Format::Document }
    }

    pub fn section(id: impl ToString, span: Span) -> Self {
        Self { id: id.to_string(), span, format: Format::Section }
    }

    pub fn set(&self, path: impl Into<KeyPath>, value: impl Into<Value>) -> Edit {
        self.edit(path, Operation::Set(value.into()))
    }

    pub fn remove(&self, path: impl Into<KeyPath>) -> Edit {
        self.edit(path, Operation::Remove)
    }

    pub fn append(&self, path: impl Into<KeyPath>, item: impl Into<Value>) -> Edit {
        self.edit(path, Operation::Append(item.into()))
    }

    pub fn move_key(&self, from: impl Into<KeyPath>, to: impl Into<KeyPath>) -> Edit {
        self.edit(from, Operation::MoveTo(to.into()))
    }

    pub fn add_object(&self, object: Value) -> Edit {
        self.edit("", Operation::AddObject(object))
    }

    pub fn add_section<'k>(
        &self,
        kind: &str,
        name: &str,
        properties: impl IntoIterator<Item = (&'k str, Value)>,
    ) -> Edit {
        let properties = properties.into_iter().map(|(key, value)| (key.into(), value)).collect();
        self.edit("", Operation::AddSection { kind: kind.into(), name: name.into(), properties })
    }

    pub fn change_line(&self, change: LineChange) -> Edit {
        self.edit("", Operation::Line(change))
    }

    fn edit(&self, path: impl Into<KeyPath>, operation: Operation) -> Edit {
        Edit { target: self.clone(), path: path.into(), operation }
    }
}

impl Edit {
    /// Whether it leaves its target as it is, and adds something beside it.
    pub fn is_addition(&self) -> bool {
        matches!(self.operation, Operation::AddObject(_) | Operation::AddSection { .. })
    }

    /// The name of the section that it adds, or the `id` of the item, as a plan has its rules.
    pub fn added_rule(&self) -> Option<&String> {
        match &self.operation {
            Operation::AddSection { name, .. } => Some(name),
            Operation::Append(Value::Map(entries)) => {
                entries.iter().find_map(|entry| match entry {
                    (key, Value::Text(id)) if key == "id" => Some(id),
                    _ => None,
                })
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Safety {
    /// Keeps what the author meant.
    Safe,
    /// Changes it: fewer replicas, a required rule made preferred, a rule removed.
    Unsafe,
}

/// Edits that belong together, in the order that they are applied.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub edits: Vec<Edit>,
    pub safety: Safety,
    /// A command that makes the same change on the cluster.
    pub command: Option<String>,
}

impl Fix {
    pub fn new(safety: Safety, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().collect(), safety, command: None }
    }

    /// Both, one after the other. It is safe if each is.
    pub fn and(self, other: Self) -> Self {
        let safety = if self.safety == Safety::Safe { other.safety } else { Safety::Unsafe };
        let command = self.command.zip(other.command).map(|(a, b)| format!("{a} && {b}"));
        Self { command, ..Self::new(safety, self.edits.into_iter().chain(other.edits)) }
    }
}
