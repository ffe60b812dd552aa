//! Reads PersistentVolumes, claims, StorageClasses, CSIDrivers and CSINodes.

use itertools::Itertools;

use super::{Context, affinity, choice, count};
use crate::kube::model::{
    AccessMode, Amount, ClaimSpec, ClaimTemplate, CsiDriver, CsiNode, NodeSelector, NodeTerm,
    Provisioner, Pvc, StorageClass, Volume, VolumeSource, ZONE, claim_name,
};
use crate::meta::{
    Interner, Located, Metadata, ObjectName, Operator, Quantity, Requirement, Selector, Text,
};
use crate::source::{Node, Result};

const ACCESS_MODES: [(&str, AccessMode); 4] = [
    ("ReadWriteOnce", AccessMode::OneNode),
    ("ReadWriteOncePod", AccessMode::OnePod),
    ("ReadOnlyMany", AccessMode::ManyReaders),
    ("ReadWriteMany", AccessMode::ManyWriters),
];

/// The labels by which a volume names its zones and region, each with the node label that it is about.
const VOLUME_ZONES: [(&str, &str); 4] = [
    (ZONE, ZONE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// The in-tree kinds of disk, each with the CSI driver that has taken it over.
const DISKS: [(&str, Option<&str>); 8] = [
    ("awsElasticBlockStore", Some("ebs.csi.aws.com")),
    ("gcePersistentDisk", Some("pd.csi.storage.gke.io")),
    ("azureDisk", Some("disk.csi.azure.com")),
    ("cinder", Some("cinder.csi.openstack.org")),
    ("vsphereVolume", Some("csi.vsphere.vmware.com")),
    ("iscsi", None),
    ("fc", None),
    ("rbd", None),
];

const DEFAULT_CLASS: [&str; 2] = [
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
];

pub fn volume(meta: Metadata, root: &Node, context: &mut Context) -> Result<Volume> {
    let (spec, texts) = (root.field("spec")?.unwrap_or(root), &mut context.texts);
    let required = spec.at(&["nodeAffinity", "required"]);
    let node_affinity =
        required.map(|node| Located::read(node, |it| affinity::node_selector(it, texts)));
    let zone = |(label, key): (&str, &str)| {
        let written = root.at(&["metadata", "labels", label])?;
        let values = written.as_str()?.split("__").map(Text::from).sorted().dedup().collect();
        let rule = Requirement { key: key.into(), operator: Operator::In, values };
        Some(Located::new(rule, written.span()))
    };
    let reference = |key| spec.at(&["claimRef", key]).and_then(Node::as_str);
    let namespace = reference("namespace").unwrap_or(ObjectName::DEFAULT_NAMESPACE);
    let phase = root.at(&["status", "phase"]).and_then(Node::as_str);
    let driver = spec.at(&["csi", "driver"]).and_then(Node::as_str);
    let disk = DISKS.iter().find(|(key, _)| spec.get(key).is_some()).map(|(_, driver)| *driver);
    Ok(Volume {
        node_affinity: node_affinity.transpose()?,
        zones: VOLUME_ZONES.into_iter().filter_map(zone).collect(),
        class: class_name(root, spec, texts)?.map(|name| name.value).unwrap_or_default(),
        capacity: size(spec.at(&["capacity", "storage"])),
        access_modes: Located::list(spec, "accessModes", |mode| mode.one_of(&ACCESS_MODES))?,
        is_block: is_block(spec)?,
        reserved_for: reference("name").map(|it| claim_name(&texts.text(namespace), &it.into())),
        is_released: matches!(phase, Some("Released" | "Failed")),
        source: match driver.or(disk.flatten()) {
            Some(driver) => VolumeSource::Csi(texts.text(driver)),
            None if disk.is_some() => VolumeSource::Disk,
            None => VolumeSource::Mount,
        },
        meta,
    })
}

pub fn claim(meta: Metadata, root: &Node, context: &mut Context) -> Result<Pvc> {
    let (spec, texts) = (root.require("spec")?, &mut context.texts);
    let volume = texts.optional(spec, "volumeName")?.map(|name| name.value);
    Ok(Pvc { meta, volume, spec: claim_spec(root, spec, texts)? })
}

/// A ResourceQuota's limit on claims, or a generic ephemeral volume of a pod or its template.
pub fn unmodelled<'a>(root: &'a Node<'a>) -> Option<&'a Node<'a>> {
    let spec = root.at(&["spec", "jobTemplate", "spec"]).or(root.get("spec"))?;
    let keys = ["requests.storage", "persistentvolumeclaims"];
    let mut limits = spec.get("hard").into_iter().flat_map(|it| it.entries().unwrap_or_default());
    limits.find(|limit| keys.iter().any(|key| limit.key().ends_with(key))).or_else(|| {
        let volumes = spec.at(&["template", "spec"]).unwrap_or(spec).get("volumes")?;
        volumes.items().ok()?.iter().find_map(|volume| volume.get("ephemeral"))
    })
}

pub fn claim_template(root: &Node, texts: &mut Interner) -> Result<ClaimTemplate> {
    let name = texts.required(root.require("metadata")?, "name")?;
    Ok(match root.field("spec")? {
        Some(spec) => ClaimTemplate { name, spec: claim_spec(root, spec, texts)? },
        None => ClaimTemplate::read_write_once(name),
    })
}

fn claim_spec(root: &Node, spec: &Node, texts: &mut Interner) -> Result<ClaimSpec> {
    Ok(ClaimSpec {
        class: class_name(root, spec, texts)?,
        access_modes: Located::list(spec, "accessModes", |mode| mode.one_of(&ACCESS_MODES))?,
        size: size(spec.at(&["resources", "requests", "storage"])),
        is_block: is_block(spec)?,
        selector: Selector::optional(spec, "selector", texts)?,
    })
}

/// The old annotation still comes before the field.
fn class_name(root: &Node, spec: &Node, texts: &mut Interner) -> Result<Option<Located<Text>>> {
    let annotation =
        root.at(&["metadata", "annotations", "volume.beta.kubernetes.io/storage-class"]);
    annotation.or(spec.field("storageClassName")?).map(|name| texts.read(name)).transpose()
}

/// Sizes are often variables that Flux fills in, and matter only for binding to a free volume.
fn size(node: Option<&Node>) -> Amount {
    node.and_then(|node| Quantity::read(node).ok()).map_or(0, Quantity::units)
}

fn is_block(spec: &Node) -> Result<bool> {
    Ok(choice(spec, "volumeMode", &[("Filesystem", false), ("Block", true)])?.is_some_and(|it| *it))
}

pub fn storage_class(meta: Metadata, root: &Node, context: &mut Context) -> Result<StorageClass> {
    let texts = &mut context.texts;
    let provisioner = texts.required(root, "provisioner")?;
    let modes = [("Immediate", false), ("WaitForFirstConsumer", true)];
    let terms = Located::list(root, "allowedTopologies", |term| topology_term(term, texts))?;
    let mut parameters = Vec::new();
    for entry in root.entries_of("parameters")? {
        let key = entry.key().to_lowercase();
        if Provisioner::named(&provisioner).is_some_and(|known| known.reads(&key)) {
            parameters.push((texts.text(&key), texts.read(entry)?));
        }
    }
    let annotation = |key| root.at(&["metadata", "annotations", key]).and_then(Node::as_str);
    let span = root.get("allowedTopologies").filter(|_| !terms.is_empty()).map(Node::span);
    Ok(StorageClass {
        meta,
        provisioner,
        is_default: DEFAULT_CLASS.into_iter().any(|key| annotation(key) == Some("true")),
        waits_for_pod: choice(root, "volumeBindingMode", &modes)?.is_some_and(|mode| mode.value),
        allowed_topologies: span.map(|span| Located::new(NodeSelector { terms }, span)),
        parameters,
    })
}

fn topology_term(term: &Node, texts: &mut Interner) -> Result<NodeTerm> {
    let labels = Located::list(term, "matchLabelExpressions", |item| {
        let values = texts.list(item, "values")?.into_iter().sorted().dedup().collect();
        Ok(Requirement { key: texts.required(item, "key")?.value, operator: Operator::In, values })
    })?;
    Ok(NodeTerm { labels, names: Vec::new() })
}

pub fn csi_driver(_: Metadata, root: &Node, _: &mut Context) -> Result<CsiDriver> {
    let written = root.at(&["spec", "attachRequired"]).map(Node::bool).transpose()?;
    Ok(CsiDriver { attach_required: written.unwrap_or(true) })
}

pub fn csi_node(meta: Metadata, root: &Node, context: &mut Context) -> Result<CsiNode> {
    let mut limits = Vec::new();
    for driver in root.optional("spec", |spec| spec.items_of("drivers"))?.unwrap_or_default() {
        if let Some(limit) = driver.at(&["allocatable", "count"]) {
            let name = context.texts.required(driver, "name")?.value;
            limits.push((name, Located::read(limit, |limit| count(limit, 0))?));
        }
    }
    Ok(CsiNode { meta, limits })
}
