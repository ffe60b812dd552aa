//! Paths into a custom resource, such as `spec.replsets[].arbiter`, `../name` and `/metadata.name`.

use crate::edit::{KeyPath, Step};
use crate::source::{Node, Result, Span, Value};

#[derive(Clone, Debug)]
pub struct Path {
    /// How many levels it goes up first. `None` starts at the custom resource itself.
    up: Option<usize>,
    /// A key, or `None` for every item of a list.
    keys: Vec<Option<String>>,
}

impl Path {
    pub fn parse(text: &str) -> Option<Self> {
        let relative = text.trim_start_matches("../");
        let (up, rest) = match text.strip_prefix('/') {
            Some(rest) => (None, rest),
            None => (Some((text.len() - relative.len()) / 3), relative),
        };
        let mut keys = Vec::new();
        for part in rest.split('.').filter(|_| rest != ".") {
            let key = part.strip_suffix("[]").unwrap_or(part);
            if key.is_empty() || key.contains(['[', ']', '{', '}', ' ']) {
                return None;
            }
            keys.push(Some(key.to_owned()));
            keys.extend((key != part).then_some(None));
        }
        Some(Self { up, keys })
    }

    pub fn read(node: &Node) -> Result<Self> {
        Self::parse(node.str()?).ok_or_else(|| node.expected("a path such as spec.replicas"))
    }

    /// One path, or a list of which the first that leads to a value counts.
    pub fn read_alternatives(node: &Node) -> Result<Vec<Self>> {
        match node.value() {
            Value::List(items) => items.iter().map(Self::read).collect(),
            _ => Ok(vec![Self::read(node)?]),
        }
    }

    /// The name of `$copy` or `$key`, if it is one of those.
    pub fn variable(&self) -> Option<&str> {
        self.keys.first()?.as_deref()?.strip_prefix('$')
    }
}

/// A place in a custom resource, with the way to it.
#[derive(Clone)]
pub struct Place<'a> {
    root: &'a Node<'a>,
    way: Vec<(Step, &'a Node<'a>)>,
}

impl<'a> Place<'a> {
    pub fn root(root: &'a Node<'a>) -> Self {
        Self { root, way: Vec::new() }
    }

    pub fn node(&self) -> &'a Node<'a> {
        self.way.last().map_or(self.root, |(_, node)| node)
    }

    /// The same custom resource, with `node` as the place that paths start from.
    pub fn visiting(&self, node: &'a Node<'a>) -> Self {
        self.child(Step::Index(0), node)
    }

    /// The last key on the way.
    pub fn key(&self) -> &str {
        let mut keys = self.way.iter().rev().filter_map(|(step, _)| match step {
            Step::Key(key) => Some(key.as_str()),
            _ => None,
        });
        keys.next().unwrap_or_default()
    }

    /// What to underline for something that the operator adds here. It never shows a value but a name.
    pub fn span(&self) -> Span {
        let name = self.root.at(&["metadata", "name"]).unwrap_or(self.root).span();
        match self.way.last() {
            Some((Step::Index(_), item)) => item.get("name").map_or(name, Node::span),
            Some((Step::Key(key), node)) if key != "spec" => node.key_span(),
            _ => name,
        }
    }

    /// Every place that the path leads to. It is an error if a value on the way has the wrong type.
    pub fn follow(&self, path: &Path) -> Result<Vec<Self>> {
        let mut places = vec![self.start_of(path)];
        for key in &path.keys {
            let mut next = Vec::new();
            for place in &places {
                let node = place.node();
                match key {
                    Some(key) => next
                        .extend(node.field(key)?.map(|it| place.child(Step::Key(key.clone()), it))),
                    None => next.extend(
                        (node.items()?.iter().enumerate())
                            .map(|(index, item)| place.child(Step::Index(index), item)),
                    ),
                }
            }
            places = next;
        }
        Ok(places)
    }

    pub fn first_of(&self, paths: &[Path]) -> Result<Option<Self>> {
        let mut found = paths.iter().map(|path| self.follow(path).map(|it| it.into_iter().next()));
        found.find_map(Result::transpose).transpose()
    }

    /// Where a value for one of these paths is written, or else where it would be.
    pub fn key_path(&self, paths: &[Path]) -> Option<KeyPath> {
        if let Some(place) = self.first_of(paths).ok()? {
            return Some(place.steps().collect());
        }
        let path = paths.first()?;
        let keys = path.keys.iter().map(|key| key.clone().map(Step::Key));
        self.start_of(path).steps().map(Some).chain(keys).collect()
    }

    fn steps(&self) -> impl Iterator<Item = Step> {
        self.way.iter().map(|(step, _)| step.clone())
    }

    fn start_of(&self, path: &Path) -> Self {
        let depth = path.up.map_or(0, |up| self.way.len().saturating_sub(up));
        Self { root: self.root, way: self.way[..depth].to_vec() }
    }

    fn child(&self, step: Step, node: &'a Node<'a>) -> Self {
        let mut child = self.clone();
        child.way.push((step, node));
        child
    }
}
