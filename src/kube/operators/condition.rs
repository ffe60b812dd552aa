//! The `if` of a mapping: tests on fields of the custom resource, all of which must pass.

use std::slice;

use super::path::Path;
use super::scope::{Scope, scalar_text};
use crate::source::{Node, Result, Value};

#[derive(Clone, Debug, Default)]
pub struct Condition(Vec<(Path, Test)>);

#[derive(Clone, Debug)]
enum Test {
    Present,
    OneOf(Vec<String>),
    /// A list with this item.
    Has(String),
    AtLeast(i64),
    Not(Box<Test>),
}

impl Condition {
    /// Reads the `if` of `parent`. Without one, it always holds.
    pub fn read(parent: &Node) -> Result<Self> {
        let read = |entry: &Node| {
            let wrong = || entry.error("each key of `if` must be a path such as spec.replicas");
            Ok((Path::parse(entry.key()).ok_or_else(wrong)?, Test::read(entry)?))
        };
        parent.entries_of("if")?.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Whether it holds, and the scope moved to the first tested field that is written.
    pub fn test<'a>(&self, scope: &Scope<'a>) -> Result<(bool, Scope<'a>)> {
        let (mut holds, mut written) = (true, None);
        for (path, test) in &self.0 {
            let value = scope.value(slice::from_ref(path))?;
            holds &= test.passes(value.as_ref())?;
            written = written.or(value.as_ref().map(Node::span));
        }
        Ok((holds, scope.showing(written.unwrap_or(scope.span))))
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool> {
        Ok(self.test(scope)?.0)
    }
}

impl Test {
    fn read(node: &Node) -> Result<Self> {
        Ok(match (node.value(), node.as_str()) {
            (_, Some("present")) => Test::Present,
            (_, Some("absent")) => Test::Not(Box::new(Test::Present)),
            (Value::List(items), _) => {
                Test::OneOf(items.iter().map(scalar_text).collect::<Result<_>>()?)
            }
            (Value::Map(entries), _) => {
                node.only_keys(&["not", "has", "atLeast"])?;
                match &entries[..] {
                    [test] if test.key() == "not" => Test::Not(Box::new(Self::read(test)?)),
                    [test] if test.key() == "has" => Test::Has(scalar_text(test)?),
                    [test] => Test::AtLeast(test.int()?),
                    _ => return Err(node.error("a test takes one of `not`, `has` and `atLeast`")),
                }
            }
            _ => Test::OneOf(vec![scalar_text(node)?]),
        })
    }

    fn passes(&self, value: Option<&Node>) -> Result<bool> {
        Ok(match (self, value) {
            (Test::Not(test), _) => !test.passes(value)?,
            (_, None) => false,
            (Test::Present, _) => true,
            (Test::OneOf(texts), Some(value)) => texts.contains(&scalar_text(value)?),
            (Test::Has(text), Some(list)) => {
                list.items()?.iter().any(|it| it.as_str() == Some(text))
            }
            (Test::AtLeast(least), Some(value)) => value.int::<i64>()? >= *least,
        })
    }
}
