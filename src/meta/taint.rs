//! Taints and tolerations.

use std::fmt;

use super::{Interner, Text, syntax};
use crate::source::{Node, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

const EFFECTS: [(&str, Effect); 3] = [
    ("NoSchedule", Effect::NoSchedule),
    ("PreferNoSchedule", Effect::PreferNoSchedule),
    ("NoExecute", Effect::NoExecute),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    pub key: Text,
    /// Empty if there is none.
    pub value: Text,
    pub effect: Effect,
}

impl Taint {
    pub fn new(key: &str, effect: Effect) -> Self {
        Self { key: key.into(), value: Text::default(), effect }
    }

    pub fn read(node: &Node, texts: &mut Interner) -> Result<Self> {
        Ok(Self {
            key: texts.required(node, "key")?.value,
            value: texts.optional(node, "value")?.map(|text| text.value).unwrap_or_default(),
            effect: node.require("effect")?.one_of(&EFFECTS)?,
        })
    }

    /// As a Node has it, or as text that `kubectl taint` takes: `gpu=true:NoSchedule`.
    pub fn read_any(node: &Node) -> Result<Self> {
        let Some(text) = node.as_str() else { return Self::read(node, &mut Interner::default()) };
        Self::parse(text).ok_or_else(|| {
            let help = "the effect is NoSchedule, PreferNoSchedule or NoExecute";
            node.expected("a taint such as `gpu=true:NoSchedule`").help(help)
        })
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (pair, effect) = text.rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let (_, effect) = EFFECTS.into_iter().find(|(name, _)| *name == effect)?;
        (syntax::is_label_key(key) && syntax::is_label_value(value)).then(|| Self {
            key: key.into(),
            value: value.into(),
            effect,
        })
    }
}

/// As `kubectl taint` takes it.
impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

/// A field that is `None` matches any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: Option<Text>,
    /// What the operator `Equal` asks for; `None` with `Exists`.
    pub taint_value: Option<Text>,
    pub effect: Option<Effect>,
    /// It has `tolerationSeconds`.
    pub temporary: bool,
    /// Its operator is `Gt` or `Lt`, from Kubernetes 1.35, and is taken as `Exists`.
    pub is_numeric: bool,
}

impl Toleration {
    /// Tolerates the key, or every key, with any value.
    pub fn exists(key: Option<&str>, effect: Effect) -> Self {
        Self {
            key: key.map(Text::from),
            taint_value: None,
            effect: Some(effect),
            temporary: false,
            is_numeric: false,
        }
    }

    pub fn read(node: &Node, texts: &mut Interner) -> Result<Self> {
        Self::read_as(node, texts, false)
    }

    /// Also takes the operators that only a pod may have.
    pub fn read_for_pod(node: &Node, texts: &mut Interner) -> Result<Self> {
        let operator = node.get("operator").and_then(Node::as_str);
        Self::read_as(node, texts, matches!(operator, Some("Gt" | "Lt")))
    }

    fn read_as(node: &Node, texts: &mut Interner, is_numeric: bool) -> Result<Self> {
        let written = |key| Ok(node.field(key)?.filter(|field| field.as_str() != Some("")));
        let key = texts.optional(node, "key")?.map(|key| key.value);
        let value = texts.optional(node, "value")?.map(|text| text.value);

        let operator = written("operator")?
            .filter(|_| !is_numeric)
            .map(|field: &Node| field.one_of(&[("Exists", true), ("Equal", false)]));
        let exists = operator.transpose()?.unwrap_or(false);
        if exists && value.is_some() {
            return Err(node.error("a toleration with the operator `Exists` takes no `value`"));
        }
        if !exists && key.is_none() {
            return Err(node.error("a toleration without a `key` needs the operator `Exists`"));
        }
        Ok(Self {
            key,
            is_numeric,
            taint_value: (!exists && !is_numeric).then(|| value.unwrap_or_default()),
            effect: written("effect")?.map(|field| field.one_of(&EFFECTS)).transpose()?,
            temporary: node.optional("tolerationSeconds", Node::int::<i64>)?.is_some(),
        })
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.effect.is_none_or(|effect| effect == taint.effect)
            && self.key.as_ref().is_none_or(|key| *key == taint.key)
            && self.taint_value.as_ref().is_none_or(|value| *value == taint.value)
    }
}
