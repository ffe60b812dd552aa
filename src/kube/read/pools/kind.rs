//! Reads kind's Cluster as two pools, `control-plane` and `worker`.

use itertools::Itertools;

use super::fields::labels;
use crate::kube::model::{Pool, PoolFormat};
use crate::meta::{Effect, Labels, Located, Taint};
use crate::source::{Node, Result};

const CONTROL_PLANE: &str = "control-plane";
const WORKER: &str = "worker";
const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";

pub fn pools(root: &Node) -> Result<Vec<Pool>> {
    let cluster = root.optional("name", Node::str)?.unwrap_or("kind");
    let read = |node: &Node| {
        let roles = [(CONTROL_PLANE, CONTROL_PLANE), (WORKER, WORKER)];
        let role = node.optional("role", |it| it.one_of(&roles))?.unwrap_or(CONTROL_PLANE);
        Ok((
            Located::new(role, node.span()),
            kubelet_labels(node)?.merged(&labels(node, "labels")?),
        ))
    };
    let mut nodes: Vec<_> = root.items_of("nodes")?.iter().map(read).collect::<Result<_>>()?;
    if nodes.is_empty() {
        nodes.push((Located::new(CONTROL_PLANE, root.require("kind")?.span()), Labels::default()));
    }
    let pool = |role: &str| {
        let own = nodes.iter().filter(|(its_role, _)| its_role.value == role).collect_vec();
        let mut pool = Pool::new(own.first()?.0.with(role.into()), PoolFormat::Kind);
        pool.count = Some(pool.name.with(own.len() as u32));
        for ((_, labels), number) in own.into_iter().zip(1..) {
            let suffix = if number == 1 { String::new() } else { number.to_string() };
            pool.named_nodes.push((format!("{cluster}-{role}{suffix}").into(), labels.clone()));
        }
        if role == CONTROL_PLANE {
            pool.labels = pool.labels.with(CONTROL_PLANE_ROLE, "");
            let taint = pool.name.with(Taint::new(CONTROL_PLANE_ROLE, Effect::NoSchedule));
            pool.taints.extend((nodes.len() > 1).then_some(taint));
        }
        Some(pool)
    };
    Ok([CONTROL_PLANE, WORKER].into_iter().filter_map(pool).collect())
}

/// `node-labels: "ingress-ready=true"` in a patch, as kind's own guides have it.
fn kubelet_labels(node: &Node) -> Result<Labels> {
    let patches = node.items_of("kubeadmConfigPatches")?.iter().filter_map(Node::as_str);
    let lists =
        patches.flat_map(str::lines).filter_map(|it| it.trim().strip_prefix("node-labels:"));
    let pairs = lists.flat_map(|list| list.trim().trim_matches(['"', '\'']).split(','));
    let pairs = pairs.filter_map(|pair| pair.trim().split_once('='));
    Ok(pairs.map(|(key, value)| (key.into(), value.into())).collect())
}
