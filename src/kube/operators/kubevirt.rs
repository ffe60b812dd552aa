//! What a KubeVirt machine's pod requests and mounts, and how KubeVirt answers its eviction.

use super::resources::CustomResources;
use crate::kube::model::{AccessMode, Objects};
use crate::meta::{ObjectName, Quantity, Text};
use crate::source::{Node, Result, Span, Tree, Value};

const MIB: i128 = 1 << 20;
/// About what the launcher, libvirt, QEMU, its I/O thread and the video device take.
const FIXED_OVERHEAD: i128 = 244 * MIB;
const OVERHEAD_PER_CPU: i128 = 8 * MIB;
/// The ways onto the pod network that keep a machine on its node.
const UNMOVABLE_BINDINGS: [&str; 2] = ["bridge", "slirp"];
const ALLOW_BRIDGE: &str = "kubevirt.io/allow-pod-bridge-network-live-migration";

pub fn compute(
    machine: &mut Tree,
    name: &ObjectName,
    all: &CustomResources,
    objects: &Objects,
) -> Result<()> {
    let (spec, span) =
        (machine.require("spec")?, machine.require("metadata")?.require("name")?.span());
    let instance = spec.require("template")?.require("spec")?;
    let flag = |value| Tree::new(Value::Bool(value), span);
    let labelled =
        objects.nodes.iter().any(|it| it.labels.get("kubevirt.io/schedulable").is_some());
    let claims = claims(instance)?;
    let known = |claim: &Node| shared(claim.as_str()?, name, spec, objects);
    let movable = match is_bound_to_node(spec.require("template")?)? {
        true => Some(false),
        false if claims.iter().any(|claim| known(claim) == Some(false)) => Some(false),
        false => claims.iter().all(|claim| known(claim).is_some()).then_some(true),
    };
    let default = || {
        let settings = all.with_kind("kubevirt.io", "KubeVirt").next()?;
        settings.at(&["spec", "configuration", "evictionStrategy"])
    };
    let strategy = instance.field("evictionStrategy")?.or_else(default);
    let eviction = match (strategy.map(Node::str).transpose()?, movable) {
        (Some("LiveMigrate" | "LiveMigrateIfPossible"), Some(true)) => "migrate",
        (Some("LiveMigrate" | "LiveMigrateIfPossible"), None) => "unknown",
        (Some("LiveMigrate" | "External"), _) => "refuse",
        _ => "stop",
    };
    let volume = |claim: &&Node| {
        let source = Tree::map([("claimName", claim.to_tree())], claim.span());
        Tree::map([("name", claim.to_tree()), ("persistentVolumeClaim", source)], claim.span())
    };
    let mut computed = Tree::map(
        [
            ("running", flag(is_running(machine)?)),
            ("nodesAreLabelled", flag(labelled)),
            ("eviction", Tree::text(eviction, strategy.map_or(span, Node::span))),
            ("volumes", Tree::list(claims.iter().map(volume), span)),
        ],
        span,
    );
    if let Some(requests) = requests(spec, instance, all, name, span)? {
        computed.set(&["requests"], requests);
    }
    machine.set(&["computed"], computed);
    Ok(())
}

fn is_running(machine: &Node) -> Result<bool> {
    let spec = machine.require("spec")?;
    let is_created = machine.at(&["status", "created"]).map(Node::bool).transpose()?;
    Ok(match spec.optional("runStrategy", Node::str)? {
        Some("Halted") => false,
        Some("Manual") => is_created.unwrap_or(false),
        Some(_) => true,
        None => spec.optional("running", Node::bool)?.unwrap_or(false),
    })
}

fn claims<'a>(instance: &'a Node<'a>) -> Result<Vec<&'a Node<'a>>> {
    let name = |volume: &'a Node<'a>| {
        volume.at(&["persistentVolumeClaim", "claimName"]).or(volume.at(&["dataVolume", "name"]))
    };
    Ok(instance.items_of("volumes")?.iter().filter_map(name).collect())
}

/// Whether the claim is `ReadWriteMany`, if the input tells.
fn shared(claim: &str, machine: &ObjectName, spec: &Node, objects: &Objects) -> Option<bool> {
    if let Some(pvc) = objects.claim(&machine.namespace(), &Text::from(claim)) {
        return Some(
            pvc.spec.access_modes.iter().any(|mode| mode.value == AccessMode::ManyWriters),
        );
    }
    let mut templates = spec.items_of("dataVolumeTemplates").ok()?.iter();
    let template =
        templates.find(|it| it.at(&["metadata", "name"]).and_then(Node::as_str) == Some(claim))?;
    let modes = ["pvc", "storage"]
        .into_iter()
        .find_map(|key| template.at(&["spec", key, "accessModes"]))?;
    Some(modes.items().ok()?.iter().any(|mode| mode.as_str() == Some("ReadWriteMany")))
}

/// Whether a device of the host, or the way onto the pod network, rules out a migration.
fn is_bound_to_node(template: &Node) -> Result<bool> {
    let instance = template.require("spec")?;
    let devices = |key| instance.at(&["domain", "devices", key]).map_or(Ok(&[][..]), Node::items);
    let networks = instance.items_of("networks")?;
    let is_bridged = match networks.iter().find(|network| network.get("pod").is_some()) {
        Some(network) => {
            let name = network.require("name")?.as_str();
            let mut own = devices("interfaces")?
                .iter()
                .filter(|it| it.get("name").and_then(Node::as_str) == name);
            own.any(|it| {
                UNMOVABLE_BINDINGS.iter().any(|key| it.get(key).is_some())
                    || ["masquerade", "binding", "passt"].iter().all(|key| it.get(key).is_none())
            })
        }
        // A machine that lists no network is bridged onto the pod network.
        None => {
            let attached = instance.at(&["domain", "devices", "autoattachPodInterface"]);
            networks.is_empty() && attached.map_or(Ok(true), Node::bool)?
        }
    };
    let is_allowed = template.at(&["metadata", "annotations"]).is_some_and(|annotations| {
        annotations.entries().is_ok_and(|all| all.iter().any(|it| it.key() == ALLOW_BRIDGE))
    });
    let has_host_disk = instance.items_of("volumes")?.iter().any(|it| it.get("hostDisk").is_some());
    Ok(is_bridged && !is_allowed
        || has_host_disk
        || !devices("hostDevices")?.is_empty()
        || !devices("gpus")?.is_empty())
}

/// `None` if the machine's instance type is not in the input.
fn requests(
    spec: &Node,
    instance: &Node,
    all: &CustomResources,
    machine: &ObjectName,
    span: Span,
) -> Result<Option<Tree>> {
    let resource = |name| {
        ["requests", "limits"]
            .into_iter()
            .find_map(|key| instance.at(&["domain", "resources", key, name]))
    };
    let (mut cpus, mut memory) =
        (1, resource("memory").or(instance.at(&["domain", "memory", "guest"])));
    for key in ["cores", "sockets", "threads"] {
        cpus *=
            instance.at(&["domain", "cpu", key]).map_or(Ok(1), Node::int::<u16>).map(i128::from)?;
    }
    if let Some(wanted) = spec.field("instancetype")? {
        let kind =
            wanted.optional("kind", Node::str)?.unwrap_or("VirtualMachineClusterInstancetype");
        let name = wanted.optional("name", Node::str)?;
        let is_wanted = |it: &&Tree| {
            let text = |key| it.at(&["metadata", key]).and_then(Node::as_str);
            let namespace = text("namespace").unwrap_or(ObjectName::DEFAULT_NAMESPACE);
            text("name") == name && (kind.contains("Cluster") || *namespace == *machine.namespace())
        };
        let Some(found) = all.with_kind("instancetype.kubevirt.io", kind).find(is_wanted) else {
            return Ok(None);
        };
        cpus = found.at(&["spec", "cpu", "guest"]).map_or(Ok(1), Node::int::<u16>)?.into();
        memory = found.at(&["spec", "memory", "guest"]);
    }
    let bytes = memory.map_or(Ok(0), |memory| Quantity::read(memory).map(Quantity::units))?;
    // Page tables take one bit for each 64 bytes.
    let total = bytes.saturating_add(bytes / 512 + cpus * OVERHEAD_PER_CPU + FIXED_OVERHEAD);
    let dedicated =
        instance.at(&["domain", "cpu", "dedicatedCpuPlacement"]).map_or(Ok(false), Node::bool)?;
    let share = Tree::text(format!("{}m", cpus * if dedicated { 1000 } else { 100 }), span);
    let memory = Tree::text(total.to_string(), memory.map_or(span, Node::span));
    Ok(Some(Tree::map(
        [("cpu", resource("cpu").map_or(share, Node::to_tree)), ("memory", memory)],
        span,
    )))
}
