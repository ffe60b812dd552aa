//! Label selectors and their requirements.

use std::fmt;

use itertools::Itertools;

use super::{Interner, Labels, Located, Text, read_each};
use crate::source::{Node, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    /// `Gt` and `Lt` are for node labels only.
    Gt,
    Lt,
}

impl Operator {
    pub const FOR_NODES: &[(&str, Self)] = &[
        ("In", Self::In),
        ("NotIn", Self::NotIn),
        ("Exists", Self::Exists),
        ("DoesNotExist", Self::DoesNotExist),
        ("Gt", Self::Gt),
        ("Lt", Self::Lt),
    ];
    pub const FOR_OBJECTS: &[(&str, Self)] = Self::FOR_NODES.split_at(4).0;
}

/// One condition on one label.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Requirement {
    pub key: Text,
    pub operator: Operator,
    /// Sorted, each once.
    pub values: Vec<Text>,
}

impl Requirement {
    pub fn equals(key: Text, value: Text) -> Self {
        Self { key, operator: Operator::In, values: vec![value] }
    }

    pub fn differs(key: Text, value: Text) -> Self {
        Self { key, operator: Operator::NotIn, values: vec![value] }
    }

    /// One of the `matchExpressions`.
    pub fn read(node: &Node, operators: &[(&str, Operator)], texts: &mut Interner) -> Result<Self> {
        let key = texts.required(node, "key")?.value;
        let written = node.require("operator")?;
        let operator = written.one_of(operators)?;
        let mut values = texts.list(node, "values")?;
        let fault = match (operator, values.len()) {
            (Operator::In | Operator::NotIn, 0) => Some("needs `values`"),
            (Operator::Exists | Operator::DoesNotExist, 1..) => Some("takes no `values`"),
            (Operator::Gt | Operator::Lt, 0 | 2..) => Some("needs exactly one value"),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(written.error(format!("the operator `{operator:?}` {fault}")));
        }
        values.sort();
        values.dedup();
        Ok(Self { key, operator, values })
    }

    /// The mapping under `key`, such as `matchLabels` or `nodeSelector`, as one requirement an entry.
    pub fn read_equalities(
        parent: &Node,
        key: &str,
        texts: &mut Interner,
    ) -> Result<Vec<Located<Self>>> {
        let mut equality =
            |entry: &Node| Ok(Self::equals(texts.text(entry.key()), texts.label_value(entry)?));
        let mut rules =
            read_each(parent.entries_of(key)?, |entry| Located::read(entry, &mut equality))?;
        rules.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(rules)
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.get(&self.key))
    }

    /// Whether it holds where its label has this value, or none.
    pub fn accepts(&self, value: Option<&Text>) -> bool {
        let listed = || value.is_some_and(|value| self.values.binary_search(value).is_ok());
        let compared =
            || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compared().is_some_and(|order| order.is_gt()),
            Operator::Lt => compared().is_some_and(|order| order.is_lt()),
        }
    }
}

/// As `kubectl --selector` takes it.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (key, values) = (&self.key, self.values.iter().format(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
        }
    }
}

/// Requirements that must all hold. With none, it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector {
    pub requirements: Vec<Located<Requirement>>,
    /// How many of the first requirements come from `matchLabels`.
    pub match_labels: usize,
}

impl Selector {
    pub fn new(requirements: Vec<Located<Requirement>>) -> Self {
        Self { requirements, match_labels: 0 }
    }

    /// A mapping with `matchLabels` and `matchExpressions`.
    pub fn read(node: &Node, texts: &mut Interner) -> Result<Self> {
        let mut requirements = Requirement::read_equalities(node, "matchLabels", texts)?;
        let match_labels = requirements.len();
        let expression = |item| Requirement::read(item, Operator::FOR_OBJECTS, texts);
        requirements.extend(Located::list(node, "matchExpressions", expression)?);
        Ok(Self { requirements, match_labels })
    }

    /// The selector under `key`, if there is one.
    pub fn optional(
        parent: &Node,
        key: &str,
        texts: &mut Interner,
    ) -> Result<Option<Located<Self>>> {
        Located::optional(parent, key, |node| Self::read(node, texts))
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements.iter().all(|rule| rule.matches(labels))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.requirements.as_slice() {
            [] => f.write_str("{}"),
            rules => write!(f, "{}", rules.iter().map(|rule| &rule.value).format(",")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(operator: Operator, listed: &str, value: Option<&str>) -> bool {
        Requirement { key: "k".into(), operator, values: vec![listed.into()] }
            .accepts(value.map(Text::from).as_ref())
    }

    #[test]
    fn only_the_negative_operators_accept_a_missing_label() {
        let accepting =
            Operator::FOR_NODES.iter().filter(|(_, operator)| accepts(*operator, "1", None));
        assert_eq!(accepting.map(|(name, _)| *name).collect_vec(), ["NotIn", "DoesNotExist"]);
    }

    #[test]
    fn comparisons_are_of_integers() {
        assert!(accepts(Operator::Gt, "9", Some("10")));
        assert!(!accepts(Operator::Gt, "9", Some("9")));
        assert!(!accepts(Operator::Lt, "9", Some("1.5")));
    }
}
