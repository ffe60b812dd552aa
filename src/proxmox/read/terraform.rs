//! A Terraform or OpenTofu plan or state with the bpg/proxmox provider, as `show -json` prints it
//! or as the state file holds it. These hold secrets, so only HA fields are ever read.

use rustc_hash::FxHashMap;

use super::objects;
use super::reading::Reading;
use super::values::{flag, number, text};
use crate::finding::ProxmoxReason;
use crate::proxmox::declared::{Attachment, AttachmentKind, MappingKind, Size, Text, WrittenIn};
use crate::source::terraform::{Resource, is_plan_or_state, resources, unknown_values};
use crate::source::{Node, Result, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Rule,
    HaResource,
    Group,
    Guest(&'static str),
}

impl Kind {
    fn recognise(kind: &str) -> Option<Self> {
        let name = kind.strip_prefix("proxmox_")?;
        match name.strip_prefix("virtual_environment_").unwrap_or(name) {
            "harule" => Some(Self::Rule),
            "haresource" => Some(Self::HaResource),
            "hagroup" => Some(Self::Group),
            "vm" => Some(Self::Guest("vm")),
            "container" => Some(Self::Guest("ct")),
            _ => None,
        }
    }

    /// The keys that it cannot be judged without, and those that merely have to be known if set.
    fn keys(self, values: &Node) -> (&'static [&'static str], &'static [&'static str]) {
        let is_node_rule = values.get("type").and_then(Node::as_str) == Some("node-affinity");
        match self {
            Self::Rule if is_node_rule => (&["rule", "resources", "nodes"], &["strict", "disable"]),
            Self::Rule => (&["rule", "type", "resources", "affinity"], &["disable"]),
            Self::HaResource => (&["resource_id"], &[]),
            Self::Group => (&["group", "nodes"], &["restricted", "no_failback"]),
            Self::Guest(_) => (&["vm_id", "node_name"], &[]),
        }
    }
}

struct Instance<'n, 'a> {
    kind: Kind,
    address: String,
    values: &'n Node<'a>,
}

/// Whether the text opens as a plan or state does.
pub fn shows_marks(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(200)];
    start.contains("\"terraform_version\"") || start.contains("\"format_version\"")
}

pub fn has_ha_resources(root: &Node) -> bool {
    is_plan_or_state(root) && instances(root).iter().any(|it| !matches!(it.kind, Kind::Guest(_)))
}

pub fn read(reading: &mut Reading, root: &Node) -> Result<()> {
    let unknown: FxHashMap<&str, &Node> = unknown_values(root).collect();
    let mut lists_resources = None;
    for Instance { kind, address, values } in instances(root) {
        let is_known = is_known(kind, values, unknown.get(address.as_str()).copied());
        if kind == Kind::HaResource {
            *lists_resources.get_or_insert(true) &= is_known;
        }
        reading.read_context.origin(values.extent(), &address);
        match kind {
            Kind::Guest(_) if !is_known => {}
            _ if !is_known => {
                let reason = ProxmoxReason::UnknownUntilApply;
                reading.read_context.notes.not_checked(address, Some(values.span()), reason);
            }
            Kind::Rule => objects::read_rule(reading, values, "rule", WrittenIn::Export)?,
            Kind::HaResource => objects::read_resource(reading, values, "resource_id")?,
            Kind::Group => objects::read_group(reading, values, "no_failback")?,
            Kind::Guest(kind) => read_guest(reading, kind, values)?,
        }
    }
    reading.declared.lists_resources |= lists_resources == Some(true);
    Ok(())
}

fn instances<'n, 'a>(root: &'n Node<'a>) -> Vec<Instance<'n, 'a>> {
    let instance = |Resource { kind, address, values }| {
        Some(Instance { kind: Kind::recognise(kind)?, address, values })
    };
    resources(root).into_iter().filter_map(instance).collect()
}

/// A value that is not known until apply is left out or null, and `true` in `after_unknown`.
fn is_known(kind: Kind, values: &Node, after_unknown: Option<&Node>) -> bool {
    let (needed, optional) = kind.keys(values);
    let has_gap = |list: &Node| {
        list.items().is_ok_and(|it| it.iter().any(|item| matches!(item.value(), Value::Null)))
    };
    let is_marked = |marks: &Node| match marks.value() {
        Value::List(inner) | Value::Map(inner) => inner.iter().any(|it| it.bool() == Ok(true)),
        _ => marks.bool() == Ok(true),
    };
    needed.iter().all(|key| values.get(key).is_some_and(|value| !has_gap(value)))
        && !needed.iter().chain(optional).filter_map(|key| after_unknown?.get(key)).any(is_marked)
}

fn read_guest(reading: &mut Reading, kind: &str, values: &Node) -> Result<()> {
    let setting = |block: &str, key: &str| {
        blocks(values, block).first().and_then(|block| block.get(key)).map(number).transpose()
    };
    let cores = setting("cpu", "cores")?.unwrap_or(1.0) * setting("cpu", "sockets")?.unwrap_or(1.0);
    let bytes =
        setting("memory", "dedicated")?.map_or(Size::DEFAULT_GUEST.bytes, |mib| mib * Size::MIB);
    let vmid = values.require("vm_id")?.text_or_number()?;
    let pool = values.get("pool_id").and_then(Node::as_str);
    reading.declared.pools.extend(pool.map(|pool| (vmid.to_string(), pool.to_owned())));
    let guest = reading.declared.guests.entry(format!("{kind}:{vmid}")).or_default();
    blocks(values, "tags").iter().filter_map(Node::as_str).for_each(|tag| guest.add_tags(tag));
    guest.node = Some(text(values.require("node_name")?)?);
    guest.running = Some(values.optional("started", flag)?.unwrap_or(true));
    let hostname = blocks(values, "initialization").first().and_then(|it| it.get("hostname"));
    guest.name = values.get("name").or(hostname).and_then(Node::as_str).map(String::from);
    guest.starts_at_boot = values.get("on_boot").is_some_and(|it| it.bool() == Ok(true));
    let uuid = blocks(values, "smbios").first().and_then(|it| it.get("uuid")?.as_str());
    guest.uuid = uuid.filter(|it| !it.is_empty()).map(str::to_lowercase);
    guest.attachments = Some(attachments(values));
    guest.size = Some(Size::new(cores, bytes));
    Ok(())
}

/// Blocks are a list, and in newer resources one is an object.
fn blocks<'n, 'a>(values: &'n Node<'a>, key: &str) -> &'n [Node<'a>] {
    values.get(key).map_or(&[], |it| it.items().unwrap_or(std::slice::from_ref(it)))
}

const ATTACHED_BLOCKS: [&str; 8] = [
    "disk",
    "efi_disk",
    "tpm_state",
    "mount_point",
    "cdrom",
    "hostpci",
    "usb",
    "device_passthrough",
];

fn attachments(values: &Node) -> Vec<Attachment> {
    let mut found = Vec::new();
    let mut add = |key: &str, at: &Node, kind: Option<AttachmentKind>| {
        found.extend(kind.map(|kind| Attachment { key: Text::new(key, at.span()), kind }));
    };
    for key in ATTACHED_BLOCKS {
        blocks(values, key).iter().for_each(|block| add(key, block, attachment(key, block)));
    }
    let cloud_init =
        blocks(values, "initialization").iter().flat_map(|it| it.entries().unwrap_or_default());
    let files = cloud_init.filter(|it| it.key().ends_with("_data_file_id"));
    for file in files.chain(values.get("hook_script_file_id")) {
        let storage = file.as_str().and_then(storage_of_volume);
        add(file.key(), file, storage.map(|storage| AttachmentKind::Snippet { storage }));
    }
    found
}

fn storage_of_volume(volume: &str) -> Option<String> {
    volume.split_once(':').map(|(storage, _)| storage.to_owned())
}

fn attachment(key: &str, block: &Node) -> Option<AttachmentKind> {
    let text = |key| block.get(key).and_then(Node::as_str).filter(|it| !it.is_empty());
    let is = |key, value| block.get(key).is_some_and(|it| it.bool() == Ok(value));
    let volume = |storage| AttachmentKind::Volume { storage, replicated: !is("replicate", false) };
    Some(match (key, text("mapping").map(String::from)) {
        ("hostpci", Some(name)) => AttachmentKind::Mapped((MappingKind::Pci, name)),
        ("usb", Some(name)) => AttachmentKind::Mapped((MappingKind::Usb, name)),
        ("usb", None) if text("host") == Some("spice") => return None,
        ("hostpci" | "usb" | "device_passthrough", _) => AttachmentKind::Device,
        ("cdrom", _) => AttachmentKind::DiscImage { storage: storage_of_volume(text("file_id")?)? },
        ("mount_point", _) => match text("volume")? {
            _ if is("shared", true) => return None,
            path if path.starts_with('/') => AttachmentKind::HostPath,
            name => volume(storage_of_volume(name).unwrap_or(name.to_owned())),
        },
        _ => volume(text("datastore_id")?.to_owned()),
    })
}
