//! What the readers of both kinds share.

use crate::finding::DeliveryReason;
use crate::kube::read::count;
use crate::meta::Located;
use crate::source::{Node, Result};

pub fn percentage(node: &Node) -> Result<u32> {
    match count(node, 0)? {
        101.. => Err(node.error(format!("`{}` must be from 0 to 100", node.key()))),
        percent => Ok(percent),
    }
}

pub fn is_set(parent: &Node, key: &str) -> Result<bool> {
    Ok(parent.optional(key, Node::bool)?.unwrap_or(false))
}

/// The first key of the mapping that is not among these words. It may be newer than the model.
pub fn unknown_field(node: Option<&Node>, known: &str) -> Option<Located<DeliveryReason>> {
    let is_known = |entry: &&Node| known.split_whitespace().any(|key| key == entry.key());
    let entry = node?.entries().ok()?.iter().find(|entry| !is_known(entry))?;
    Some(Located::new(DeliveryReason::UnknownField(entry.key().to_owned()), entry.key_span()))
}
