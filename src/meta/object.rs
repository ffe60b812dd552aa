//! What every object starts with: its type and its metadata.

use super::Located;
use super::{Interner, Labels, ObjectName, Text};
use crate::platform::{ReadContext, Standing};
use crate::source::{Node, Result, Span};
use crate::verify::{Dependency, Need};

/// An object's `apiVersion` and `kind`.
#[derive(Clone, Copy, Debug)]
pub struct TypeMeta<'a> {
    /// Empty for the core group.
    pub group: &'a str,
    pub kind: &'a str,
}

impl<'a> TypeMeta<'a> {
    /// `None` if the document is no object.
    pub fn read(root: &'a Node) -> Option<Self> {
        let version = root.get("apiVersion")?.as_str()?;
        let group = version.split_once('/').map_or("", |(group, _)| group);
        Some(Self { group, kind: root.get("kind")?.as_str()? })
    }
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub name: ObjectName,
    /// Where the name is written.
    pub span: Span,
    pub labels: Labels,
    /// It names no namespace, so whatever installs it may choose another than `default`.
    pub movable: bool,
    /// It has a `uid`, so it comes from a dump.
    pub live: bool,
    /// Its controller.
    pub owner: Option<ObjectName>,
    /// It has a `deletionTimestamp`.
    pub terminating: bool,
    /// Its `ha-rules/needs` annotation.
    pub needs: Option<Located<Need>>,
    /// Its `ha-rules/depends-on` annotation: names with commas between them.
    pub depends_on: Option<Located<Text>>,
}

impl Metadata {
    /// Reads an object's `metadata`. `kind` is as written; `namespaced` says whether that kind is.
    pub fn read(root: &Node, kind: &str, namespaced: bool, texts: &mut Interner) -> Result<Self> {
        let metadata = root.require("metadata")?;
        let generated = metadata.field("name")?.is_none() && metadata.get("generateName").is_some();
        let mut written =
            texts.required(metadata, if generated { "generateName" } else { "name" })?;
        if generated {
            written.value = texts.generate(&written.value);
        }
        let namespace = texts.optional(metadata, "namespace")?;
        let movable = namespaced && namespace.is_none();
        let namespace = match namespace {
            _ if !namespaced => None,
            Some(namespace) => Some(namespace.value),
            None => Some(texts.text(ObjectName::DEFAULT_NAMESPACE)),
        };
        let name =
            ObjectName { kind: texts.text(&kind.to_lowercase()), namespace, name: written.value };
        let needs = metadata.at(&["annotations", Need::KEY]);
        let mut owner = None;
        for reference in metadata.items_of("ownerReferences")? {
            if reference.optional("controller", Node::bool)? == Some(true) {
                let kind = texts.text(&reference.require("kind")?.str()?.to_lowercase());
                owner = Some(name.sibling(kind, texts.required(reference, "name")?.value));
            }
        }
        Ok(Self {
            name,
            span: written.span,
            labels: Labels::read(metadata, texts)?,
            movable,
            live: metadata.get("uid").is_some(),
            owner,
            terminating: metadata.get("deletionTimestamp").is_some(),
            needs: needs.map(|node| Located::read(node, Need::read)).transpose()?,
            depends_on: metadata
                .at(&["annotations", Dependency::KEY])
                .map(|node| Located::read(node, |node| Ok(texts.text(node.str()?))))
                .transpose()?,
        })
    }

    /// Tells the loader of the object, for `duplicate-definition` and ignores.
    pub fn define(&self, read_context: &mut ReadContext) {
        let standing = if self.live { Standing::Live } else { Standing::Written };
        read_context.define(self.name.to_string(), self.span, standing);
    }
}
