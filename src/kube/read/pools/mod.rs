//! Reads node pools, a file for each format.

mod eksctl;
mod fields;
mod karpenter;
mod kind;
mod node_pools;
mod terraform;

use crate::finding::Notes;
use crate::kube::model::{Objects, Pool};
use crate::meta::TypeMeta;
use crate::platform::{ReadContext, Standing};
use crate::source::{Node, Result};

pub use node_pools::list;

type ReadPools = fn(&Node, &mut Notes) -> Result<Vec<Pool>>;

fn reader(root: &Node) -> Option<ReadPools> {
    let Some(of) = TypeMeta::read(root) else {
        return terraform::has_pools(root).then_some(terraform::pools);
    };
    match (of.group, of.kind) {
        ("ha-rules", "NodePools") => Some(|root, _| node_pools::document(root)),
        ("karpenter.sh", "NodePool") => Some(|root, _| Ok(vec![karpenter::pool(root)?])),
        ("eksctl.io", "ClusterConfig") => Some(eksctl::pools),
        ("kind.x-k8s.io", "Cluster") => Some(|root, _| kind::pools(root)),
        _ => None,
    }
}

pub fn describes_pools(root: &Node) -> bool {
    reader(root).is_some()
}

/// False if the document is in none of the formats.
pub fn document(root: &Node, objects: &mut Objects, context: &mut ReadContext) -> Result<bool> {
    let Some(read) = reader(root) else { return Ok(false) };
    let live = root.at(&["metadata", "uid"]).is_some();
    for pool in read(root, &mut context.notes)? {
        let standing = if live { Standing::Live } else { Standing::Written };
        context.define(pool.id().to_string(), pool.name.span, standing);
        objects.add_pool(pool, live);
    }
    Ok(true)
}
