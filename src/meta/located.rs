//! A value with the place where it was written.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::source::{Node, Result, Span};

/// Equality and hashing see only the value, so the same rule written twice is one rule.
#[derive(Clone, Copy, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Located<T> {
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }

    /// Reads a value and keeps its node's span: `Located::read(node, Node::int)`.
    pub fn read<'n, 'a>(
        node: &'n Node<'a>,
        read: impl FnOnce(&'n Node<'a>) -> Result<T>,
    ) -> Result<Self> {
        Ok(Self::new(read(node)?, node.span()))
    }

    /// Reads `key` if it is there.
    pub fn optional<'n, 'a>(
        parent: &'n Node<'a>,
        key: &str,
        read: impl FnOnce(&'n Node<'a>) -> Result<T>,
    ) -> Result<Option<Self>> {
        parent.optional(key, |node| Self::read(node, read))
    }

    /// Reads each item of the list under `key`.
    pub fn list<'n, 'a>(
        parent: &'n Node<'a>,
        key: &str,
        mut read: impl FnMut(&'n Node<'a>) -> Result<T>,
    ) -> Result<Vec<Self>> {
        read_each(parent.items_of(key)?, |item| Self::read(item, &mut read))
    }

    /// Another value at the same place.
    pub fn with<U>(&self, value: U) -> Located<U> {
        Located::new(value, self.span)
    }
}

/// Unlike `collect`, leaves no room to spare: most lists have one item, and a dump has many lists.
pub fn read_each<'n, 'a, T>(
    nodes: &'n [Node<'a>],
    mut read: impl FnMut(&'n Node<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut all = Vec::with_capacity(nodes.len());
    for node in nodes {
        all.push(read(node)?);
    }
    Ok(all)
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Located<T> {}

impl<T: Hash> Hash for Located<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}
