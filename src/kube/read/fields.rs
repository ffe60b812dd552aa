//! What the readers of all kinds share.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::kube::model::PodSpec;
use crate::meta::{Interner, Located, Metadata, ObjectName, TypeMeta};
use crate::source::{Node, Result, Span};

type KindFilter = Box<dyn Fn(TypeMeta) -> bool>;

/// What is shared from one object to the next.
#[derive(Default)]
pub struct Context {
    pub texts: Interner,
    /// Tells the custom resources that no operator's mapping reads, of which only the metadata is kept.
    pub is_unmapped: Option<KindFilter>,
    /// The objects that have a storage quota or an ephemeral volume, and where.
    pub unmodelled_storage: Vec<(ObjectName, Span)>,
    /// The specs of each controller's pods, so that replicas share one.
    pub(super) specs: FxHashSet<(ObjectName, Arc<PodSpec>)>,
}

/// A count that the API server keeps in 32 signed bits, from `least` up.
pub fn count(node: &Node, least: u32) -> Result<u32> {
    let value: i32 = node.int::<u32>().and_then(|_| node.int())?;
    let value = value.unsigned_abs();
    if value < least {
        Err(node.error(format!("`{}` must be at least {least}", node.key())))
    } else {
        Ok(value)
    }
}

/// An object of the same namespace, by `kind` and `name`.
pub fn reference(
    node: &Node,
    usual_kind: &str,
    from: &Metadata,
    texts: &mut Interner,
) -> Result<Located<ObjectName>> {
    let name = texts.required(node, "name")?;
    let kind = node.optional("kind", Node::str)?.unwrap_or(usual_kind).to_lowercase();
    Ok(name.with(from.name.sibling(kind, name.value.clone())))
}

/// One of a few words, where the API server puts its default for an empty one too.
pub fn choice<T: Copy>(
    parent: &Node,
    key: &str,
    choices: &[(&str, T)],
) -> Result<Option<Located<T>>> {
    let written = parent.field(key)?.filter(|word| word.as_str() != Some(""));
    written.map(|word| Located::read(word, |word| word.one_of(choices))).transpose()
}
