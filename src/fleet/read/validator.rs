//! Tells the two kinds of bad placement apart while it is read.
//!
//! A value of the wrong type ends the reading with an error. A value of the right type that the hub
//! would refuse is kept for a finding, and the reading goes on.

use std::cell::OnceCell;

use itertools::Itertools;

use crate::edit::KeyPath;
use crate::fleet::model::UnknownField;
use crate::meta::{IntOrPercent, Interner, Located, Selector, Text, syntax};
use crate::source::{InputError, Node, Result, Span, Value};
use crate::words;

pub const POLICY_KEYS: &[&str] = &[
    "placementType",
    "clusterNames",
    "numberOfClusters",
    "affinity",
    "topologySpreadConstraints",
    "tolerations",
];
pub const STRATEGY_KEYS: &[&str] =
    &["rollingUpdate", "applyStrategy", "deleteStrategy", "reportBackStrategy", "type"];
pub const ROLLING_KEYS: &[&str] = &["maxUnavailable", "maxSurge", "unavailablePeriodSeconds"];

/// Where each key belongs that people write at the wrong depth.
const HOMES: [(&str, &[&str]); 4] = [
    ("spec", &["policy", "strategy", "resourceSelectors"]),
    ("spec.policy", POLICY_KEYS),
    ("spec.strategy", STRATEGY_KEYS),
    ("spec.strategy.rollingUpdate", ROLLING_KEYS),
];

pub struct Validator<'t> {
    spec: &'t Node<'t>,
    pub texts: &'t mut Interner,
    pub errors: Vec<InputError>,
    pub unknown_fields: Vec<UnknownField>,
}

impl<'t> Validator<'t> {
    pub fn new(spec: &'t Node, texts: &'t mut Interner) -> Self {
        Self { spec, texts, errors: Vec::new(), unknown_fields: Vec::new() }
    }

    pub fn refuse(&mut self, error: InputError) {
        self.errors.push(error);
    }

    /// Keeps the error of a reading whose types were already checked.
    pub fn accept<T>(&mut self, reading: Result<T>) -> Option<T> {
        reading.map_err(|error| self.refuse(error)).ok()
    }

    /// The value under `key`, which the hub insists on.
    pub fn required<'n, 'a>(
        &mut self,
        parent: &'n Node<'a>,
        key: &str,
    ) -> Result<Option<&'n Node<'a>>> {
        parent.entries()?;
        Ok(self.accept(parent.require(key).map_err(|error| error.help(format!("add `{key}`")))))
    }

    /// The meaning of one of a fixed set of words.
    pub fn word<T: Copy>(
        &mut self,
        node: Option<&Node>,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(node) = node else { return Ok(None) };
        node.str()?;
        Ok(self.accept(node.one_of(choices)))
    }

    /// Refuses any other word than these.
    pub fn word_among(&mut self, node: Option<&Node>, words: &[&str]) -> Result<()> {
        self.word(node, &words.iter().map(|word| (*word, ())).collect_vec()).map(drop)
    }

    /// Where `wanted` is written. Refuses a word that is neither that nor one of the `others`.
    pub fn place_of(
        &mut self,
        wanted: &str,
        node: Option<&Node>,
        others: &[&str],
    ) -> Result<Option<Span>> {
        self.word_among(node, &[others, &[wanted]].concat())?;
        Ok(node.filter(|node| node.as_str() == Some(wanted)).map(Node::span))
    }

    /// The items under `key`, of which the hub takes only so many.
    pub fn items<'n, 'a>(
        &mut self,
        parent: &'n Node<'a>,
        key: &str,
        most: usize,
    ) -> Result<&'n [Node<'a>]> {
        let items = parent.items_of(key)?;
        if let Some(extra) = items.get(most) {
            let message = format!("`{key}` has {} entries, and may have {most}", items.len());
            self.refuse(extra.error(message).help("split it over several placements"));
        }
        Ok(&items[..items.len().min(most)])
    }

    /// The `labelSelector` of `parent`. Without one, everything matches.
    pub fn label_selector(&mut self, parent: &Node) -> Result<Selector> {
        let Some(node) = parent.field("labelSelector")? else { return Ok(Selector::default()) };
        self.known_keys(node, &["matchLabels", "matchExpressions"])?;
        all_text(node.entries_of("matchLabels")?)?;
        for expression in node.items_of("matchExpressions")? {
            expression.optional("key", Node::str)?;
            expression.optional("operator", Node::str)?;
            all_text(expression.items_of("values")?)?;
        }
        let selector = Selector::read(node, self.texts);
        let selector = self.accept(selector).unwrap_or_default();
        for rule in &selector.requirements {
            self.label_syntax(rule.span, Some(&rule.key), &rule.values);
        }
        Ok(selector)
    }

    /// Refuses a key, or a value, that no label or taint could have.
    pub fn label_syntax<'v>(
        &mut self,
        span: Span,
        key: Option<&'v Text>,
        values: impl IntoIterator<Item = &'v Text>,
    ) {
        let bad_key = key.filter(|key| !syntax::is_label_key(key)).map(|key| (key, "key"));
        let bad_value = values.into_iter().find(|value| !syntax::is_label_value(value));
        if let Some((text, what)) = bad_key.or(bad_value.map(|value| (value, "value"))) {
            let error =
                InputError::at(span, format!("`{}` is not a valid {what}", words::excerpt(text)));
            self.refuse(
                error.help("use up to 63 letters and digits, with `-`, `_` or `.` between them"),
            );
        }
    }

    /// A number of clusters, or a percentage up to 100.
    pub fn int_or_percent(
        &mut self,
        parent: &Node,
        key: &str,
    ) -> Result<Option<Located<IntOrPercent>>> {
        let Some(node) = parent.field(key)? else { return Ok(None) };
        let limit = match node.as_str() {
            Some(text) => IntOrPercent::parse_percent(text)
                .filter(|percent| *percent <= 100)
                .map(IntOrPercent::Percent),
            None => u32::try_from(node.int::<i32>()?).ok().map(IntOrPercent::Count),
        };
        if limit.is_none() {
            let help = "write 0 or more without quotes, or a percentage from 0% to 100%";
            self.refuse(node.error(format!("`{key}` cannot have this value")).help(help));
        }
        Ok(limit.map(|limit| Located::new(limit, node.span())))
    }

    /// Notes each key of the mapping that is none of these.
    pub fn known_keys(&mut self, node: &Node, known: &[&str]) -> Result<()> {
        let path = OnceCell::new();
        for entry in node.entries()?.iter().filter(|entry| !known.contains(&entry.key())) {
            let home = HOMES.iter().find(|(_, keys)| keys.contains(&entry.key()));
            let meant = words::closest(entry.key(), known);
            let help = match (home, meant) {
                (Some((home, _)), _) => format!("move it under `{home}`"),
                (None, Some(meant)) => words::did_you_mean(meant),
                (None, None) => format!("in this place KubeFleet knows {}", words::list(known)),
            };
            let key = Located::new(self.texts.text(entry.key()), entry.key_span());
            let correction = path
                .get_or_init(|| path_to(self.spec, node, "spec".into()))
                .clone()
                .and_then(|parent| {
                    let moved = home.map(|(home, _)| KeyPath::from(*home).key(entry.key()));
                    let meant = moved.or(meant.map(|meant| parent.clone().key(*meant)))?;
                    Some((parent.key(entry.key()), meant))
                });
            self.unknown_fields.push(UnknownField { key, help, correction });
        }
        Ok(())
    }
}

fn all_text(nodes: &[Node]) -> Result<()> {
    let mut written = nodes.iter().filter(|node| !matches!(node.value(), Value::Null));
    written.try_for_each(|node| node.str().map(drop))
}

/// The path of `wanted`, if it is `node`, which has this path, or lies inside that.
fn path_to(node: &Node, wanted: &Node, path: KeyPath) -> Option<KeyPath> {
    if std::ptr::addr_eq(node, wanted) {
        return Some(path);
    }
    let entries =
        node.entries().unwrap_or_default().iter().map(|it| (it, path.clone().key(it.key())));
    let items = node.items().unwrap_or_default().iter().enumerate();
    let mut children = entries.chain(items.map(|(at, it)| (it, path.clone().index(at))));
    children.find_map(|(child, path)| path_to(child, wanted, path))
}
