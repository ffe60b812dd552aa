//! The values of a mapping: literals, text with `{path}` in it, `from`, `if` and `each`.

use std::slice;

use super::condition::Condition;
use super::path::Path;
use super::scope::{Scope, scalar_text};
use crate::edit::KeyPath;
use crate::source::{InputError, Node, Result, Tree, Value};

#[derive(Clone, Debug, Default)]
pub enum Expression {
    #[default]
    Nothing,
    Literal(Value<'static>),
    Text(Vec<Piece>),
    From {
        paths: Vec<Path>,
        one_of: Vec<String>,
        plus: i64,
        default: Box<Self>,
    },
    If {
        condition: Condition,
        then: Box<Self>,
        otherwise: Box<Self>,
    },
    Each {
        list: Path,
        then: Box<Self>,
    },
    /// Entries that come to nothing are left out.
    Map(Vec<(String, Self)>),
    /// An item that comes to a list adds all of that list's items.
    List(Vec<Self>),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Field(Path),
}

impl Expression {
    /// Reads the value under `key`, which may be missing.
    pub fn read_key(parent: &Node, key: &str) -> Result<Self> {
        Ok(parent.optional(key, Self::read)?.unwrap_or_default())
    }

    pub fn read(node: &Node) -> Result<Self> {
        let inner = |key| Self::read_key(node, key).map(Box::new);
        Ok(match node.value() {
            Value::Null => Self::Nothing,
            Value::Text(text) => Self::Text(pieces(text).ok_or_else(|| {
                node.error("each `{` in this text must start a path that `}` ends")
            })?),
            Value::List(items) => Self::List(items.iter().map(Self::read).collect::<Result<_>>()?),
            Value::Map(_) if let Some(from) = node.get("from") => {
                node.only_keys(&["from", "default", "oneOf", "plus"])?;
                Self::From {
                    paths: Path::read_alternatives(from)?,
                    one_of: node
                        .items_of("oneOf")?
                        .iter()
                        .map(scalar_text)
                        .collect::<Result<_>>()?,
                    plus: node.optional("plus", Node::int::<i32>)?.unwrap_or(0).into(),
                    default: inner("default")?,
                }
            }
            Value::Map(_) if node.get("if").is_some() => {
                node.only_keys(&["if", "then", "else"])?;
                let condition = Condition::read(node)?;
                Self::If { condition, then: inner("then")?, otherwise: inner("else")? }
            }
            Value::Map(_) if let Some(list) = node.get("each") => {
                node.only_keys(&["each", "then"])?;
                Self::Each { list: Path::read(list)?, then: inner("then")? }
            }
            Value::Map(entries) => {
                let entry = |entry: &Node| Ok((entry.key().to_owned(), Self::read(entry)?));
                Self::Map(entries.iter().map(entry).collect::<Result<_>>()?)
            }
            _ => Self::Literal(node.to_tree().value().clone()),
        })
    }

    /// An error means that the custom resource has a shape that the mapping does not expect.
    pub fn evaluate(&self, scope: &Scope) -> Result<Option<Tree>> {
        Ok(match self {
            Self::Nothing => None,
            Self::Literal(value) => Some(Tree::new(value.clone(), scope.span)),
            Self::Text(pieces) => {
                let text = pieces.iter().map(|piece| piece.text(scope));
                Some(Tree::text(text.collect::<Result<String>>()?, scope.span))
            }
            Self::From { paths, one_of, plus, default } => match scope.value(paths)? {
                None => default.evaluate(scope)?,
                Some(value) if !one_of.is_empty() && !one_of.contains(&scalar_text(&value)?) => {
                    default.evaluate(&scope.showing(value.span()))?
                }
                Some(value) if *plus != 0 => {
                    Some(Tree::new(Value::Int(i64::from(value.int::<i32>()?) + plus), value.span()))
                }
                value => value,
            },
            Self::If { condition, then, otherwise } => {
                let (holds, scope) = condition.test(scope)?;
                if holds { then } else { otherwise }.evaluate(&scope)?
            }
            Self::Each { list, then } => {
                let list = scope.place.first_of(slice::from_ref(list))?;
                let mut values = Vec::new();
                for item in list.map_or(Ok(&[][..]), |list| list.node().items())? {
                    let place = scope.place.visiting(item);
                    values.extend(then.evaluate(&Scope { place, ..scope.clone() })?);
                }
                Some(Tree::list(values, scope.span))
            }
            Self::Map(entries) => {
                let mut values = Vec::new();
                for (key, expression) in entries {
                    values.extend(expression.evaluate(scope)?.map(|value| (key, value)));
                }
                Some(Tree::map(values, scope.span))
            }
            Self::List(items) => {
                let items = items.iter().map(|item| item.items(scope));
                Some(Tree::list(items.collect::<Result<Vec<_>>>()?.concat(), scope.span))
            }
        })
    }

    /// The items of the list that it comes to; or else the one value, if any.
    pub fn items(&self, scope: &Scope) -> Result<Vec<Tree>> {
        let value = self.evaluate(scope)?;
        Ok(match value.as_ref().map(Node::value) {
            Some(Value::List(items)) => items.clone(),
            _ => value.into_iter().collect(),
        })
    }

    pub fn text(&self, scope: &Scope) -> Result<Option<String>> {
        self.evaluate(scope)?.map(|value| scalar_text(&value)).transpose()
    }

    /// Each part of the value that is copied from the custom resource: its keys after `prefix`,
    /// and where it is written.
    pub fn sources(&self, scope: &Scope, prefix: KeyPath) -> Vec<(KeyPath, KeyPath)> {
        match self {
            Self::From { paths, plus: 0, .. } => {
                scope.place.key_path(paths).map(|written| (prefix, written)).into_iter().collect()
            }
            Self::If { condition, then, otherwise } => {
                if condition.holds(scope) == Ok(true) { then } else { otherwise }
                    .sources(scope, prefix)
            }
            Self::Map(entries) => (entries.iter())
                .flat_map(|(key, value)| value.sources(scope, prefix.clone().key(key)))
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Piece {
    fn text(&self, scope: &Scope) -> Result<String> {
        match self {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Field(path) => match scope.value(slice::from_ref(path))? {
                Some(value) => scalar_text(&value),
                None => {
                    Err(InputError::at(scope.span, "a field that the mapping needs is missing"))
                }
            },
        }
    }
}

fn pieces(text: &str) -> Option<Vec<Piece>> {
    let mut parts = text.split('{');
    let mut pieces = vec![Piece::Text(parts.next()?.to_owned())];
    for part in parts {
        let (path, after) = part.split_once('}')?;
        pieces.extend([Piece::Field(Path::parse(path)?), Piece::Text(after.to_owned())]);
    }
    Some(pieces)
}
