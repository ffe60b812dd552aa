//! Reads kind's Cluster as two pools, `control-plane` and `worker`.

use itertools::Itertools;

use super::fields::labels;
use crate::kube::model::{NamedNode, Pool, PoolFormat};
use crate::meta::{Effect, Labels, Located, Taint};
use crate::source::{Node, Result, Sources, Tree, single_document};

const CONTROL_PLANE: &str = "control-plane";
const WORKER: &str = "worker";
const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";

pub fn pools(root: &Node) -> Result<Vec<Pool>> {
    let cluster = root.optional("name", Node::str)?.unwrap_or("kind");
    let lone = [Tree::map::<&str>([], root.require("kind")?.span())];
    let nodes = Some(root.items_of("nodes")?).filter(|all| !all.is_empty()).unwrap_or(&lone);
    let roles = [CONTROL_PLANE, WORKER].map(|role| (role, role));
    let role =
        |it: &Node| Ok(it.optional("role", |it| it.one_of(&roles))?.unwrap_or(CONTROL_PLANE));
    let written: Vec<_> = nodes.iter().map(role).collect::<Result<_>>()?;
    let (shared_patches, mut pools) = (patches(root)?, Vec::new());
    for role in [CONTROL_PLANE, WORKER] {
        let own = written.iter().positions(|it| *it == role).map(|at| &nodes[at]).collect_vec();
        let Some(first) = own.first() else { continue };
        let mut pool = Pool::new(Located::new(role.into(), first.span()), PoolFormat::Kind);
        pool.count = Some(pool.name.with(own.len() as u32));
        if role == CONTROL_PLANE {
            pool.labels = pool.labels.with(CONTROL_PLANE_ROLE, "");
            let taint = pool.name.with(Taint::new(CONTROL_PLANE_ROLE, Effect::NoSchedule));
            pool.taints.extend((nodes.len() > 1).then_some(taint));
        }
        for (node, number) in own.into_iter().zip(1..) {
            let suffix = if number == 1 { String::new() } else { number.to_string() };
            let mut named = NamedNode {
                name: format!("{cluster}-{role}{suffix}").into(),
                labels: labels(node, "labels")?,
                taints: pool.taints.clone(),
            };
            // The first control plane node makes the cluster, and the others join it.
            let is_first = role == CONTROL_PLANE && number == 1;
            let kind = if is_first { "InitConfiguration" } else { "JoinConfiguration" };
            for patch in shared_patches.iter().chain(&patches(node)?) {
                if patch.get("kind").and_then(Node::as_str) == Some(kind) {
                    register(&mut named, patch)?;
                }
            }
            pool.named_nodes.push(named);
        }
        pools.push(pool);
    }
    Ok(pools)
}

/// Each is YAML within a text, and all its values are located at that text.
fn patches(parent: &Node) -> Result<Vec<Tree>> {
    let parse = |written: &Node| {
        let mut sources = Sources::default();
        let text = written.as_str()?.as_bytes().to_vec();
        let id = sources.add(String::new(), Default::default(), text.into());
        let mut patch = single_document(sources.file(id)).ok()??.to_tree();
        patch.map_spans(&|_| written.span());
        Some(patch)
    };
    Ok(parent.items_of("kubeadmConfigPatches")?.iter().filter_map(parse).collect())
}

/// Gives the node the labels and taints of a patch's `nodeRegistration`.
fn register(node: &mut NamedNode, patch: &Node) -> Result<()> {
    let Some(registration) = patch.get("nodeRegistration") else { return Ok(()) };
    if registration.get("taints").is_some() {
        node.taints = Located::list(registration, "taints", Taint::read_any)?;
    }
    let taints = kubelet_list(registration, "register-with-taints").filter_map(Taint::parse);
    node.taints.extend(taints.map(|taint| Located::new(taint, patch.span())));
    let labels = kubelet_list(registration, "node-labels").filter_map(|it| it.split_once('='));
    let labels: Labels = labels.map(|(key, value)| (key.into(), value.into())).collect();
    node.labels = node.labels.merged(&labels);
    Ok(())
}

/// The values of a kubelet flag. kubeadm has its flags as a mapping, and from `v1beta4` as a list.
fn kubelet_list<'n>(registration: &'n Node, flag: &str) -> impl Iterator<Item = &'n str> + use<'n> {
    let value = registration.get("kubeletExtraArgs").and_then(|flags| {
        let is_flag = |it: &&Node| it.get("name").and_then(Node::as_str) == Some(flag);
        flags.get(flag).or_else(|| flags.items().ok()?.iter().find(is_flag)?.get("value"))
    });
    value.and_then(Node::as_str).unwrap_or_default().split(',').map(str::trim)
}
