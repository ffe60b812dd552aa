//! A guest's configuration, `nodes/NODE/qemu-server/101.conf` or `nodes/NODE/lxc/200.conf`.

use std::path::Path;

use itertools::Itertools;

use super::reading::Reading;
use super::values::property;
use crate::proxmox::declared::{Attachment, AttachmentKind, MappingKind, Size, Text};

const DISK_KEYS: [&str; 8] =
    ["ide", "sata", "scsi", "virtio", "efidisk", "tpmstate", "rootfs", "mp"];

/// The guest's id, if the file is named after a VMID and its folder or its keys show a guest.
pub fn recognise(path: &Path, lines: &[&str]) -> Option<String> {
    let vmid: u32 = name_above(path, 0)?.strip_suffix(".conf")?.parse().ok()?;
    let has =
        |key: &str| lines.iter().any(|line| line.split_once(':').is_some_and(|it| it.0 == key));
    let kind = match name_above(path, 1) {
        Some("qemu-server") => "vm",
        Some("lxc") => "ct",
        _ if has("rootfs") => "ct",
        _ if ["smbios1", "vmgenid", "scsihw", "sockets", "ostype"].into_iter().any(has) => "vm",
        _ => return None,
    };
    Some(format!("{kind}:{vmid}"))
}

fn name_above(path: &Path, levels: usize) -> Option<&str> {
    path.ancestors().nth(levels)?.file_name()?.to_str()
}

/// The node whose folder holds the file.
pub fn node(path: &Path) -> Option<&str> {
    name_above(path, 2).filter(|_| name_above(path, 3) == Some("nodes"))
}

pub fn read(reading: &mut Reading, id: String, node: Option<&str>) {
    let file = reading.file;
    // Snapshots and pending changes follow in sections of their own.
    let current = reading.content.lines().take_while(|line| !line.starts_with('['));
    let options =
        current.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'));
    let options: Vec<(&str, &str)> = options.map(|(key, value)| (key, value.trim())).collect();
    let option = |key: &str| options.iter().rfind(|it| it.0 == key).map(|it| it.1);
    let size = size(&options, id.starts_with("ct:"));

    let guest = reading.declared.guests.entry(id).or_default();
    // A copy that followed the links holds the local node's guests again, without their node.
    if node.is_none() && guest.attachments.is_some() {
        return;
    }
    let start = options.first().map_or(file.span(0..0), |(key, _)| file.span_of(key));
    guest.node = guest.node.take().or(node.map(|node| Text::new(node, start)));
    guest.size = Some(size);
    guest.name = option("name").or(option("hostname")).map(String::from).or(guest.name.take());
    guest.starts_at_boot = option("onboot") == Some("1");
    guest.is_template |= option("template") == Some("1");
    guest.uuid = option("smbios1").and_then(|it| property(it, "uuid")).map(str::to_lowercase);
    guest.add_tags(option("tags").unwrap_or_default());
    let attachments = options.iter().flat_map(|&(key, value)| {
        let span = file.span_of(key).to(file.span_of(value));
        let kinds = attachments(key.trim_end_matches(|c: char| c.is_ascii_digit()), value);
        kinds.into_iter().map(move |kind| Attachment { key: Text::new(key, span), kind })
    });
    guest.attachments = Some(attachments.collect());
}

fn size(options: &[(&str, &str)], is_container: bool) -> Size {
    let number = |key: &str| {
        let value = options.iter().rfind(|option| option.0 == key)?.1;
        let value = property(value, "current").or(value.split(',').next())?;
        value.parse().ok().filter(|&number: &f64| number > 0.0)
    };
    let cores = if is_container {
        number("cpulimit").or(number("cores")).unwrap_or(0.0)
    } else {
        number("vcpus").unwrap_or(number("sockets").unwrap_or(1.0) * number("cores").unwrap_or(1.0))
    };
    Size::new(cores, number("memory").map_or(Size::DEFAULT_GUEST.bytes, |mib| mib * Size::MIB))
}

fn attachments(key: &str, value: &str) -> Vec<AttachmentKind> {
    if !matches!(key, "hookscript" | "cicustom") {
        return attachment(key, value).into_iter().collect();
    }
    let files = value.split(',').filter_map(|part| part.rsplit('=').next()?.split_once(':'));
    let storages = files.map(|(storage, _)| storage.to_owned()).unique();
    storages.map(|storage| AttachmentKind::Snippet { storage }).collect()
}

fn attachment(key: &str, value: &str) -> Option<AttachmentKind> {
    let unnamed = value.split(',').find(|part| !part.contains('='));
    let mapped = |kind, name: &str| AttachmentKind::Mapped((kind, name.to_owned()));
    match (key, property(value, "mapping")) {
        ("lock", _) => Some(AttachmentKind::Lock),
        ("hostpci", Some(name)) => Some(mapped(MappingKind::Pci, name)),
        ("usb", Some(name)) => Some(mapped(MappingKind::Usb, name)),
        ("virtiofs", _) => {
            Some(mapped(MappingKind::Directory, property(value, "dirid").or(unnamed)?))
        }
        ("hostpci" | "dev" | "parallel", _) => Some(AttachmentKind::Device),
        ("serial", _) => value.starts_with("/dev/").then_some(AttachmentKind::Device),
        ("usb", _) => {
            (property(value, "host").or(unnamed)? != "spice").then_some(AttachmentKind::Device)
        }
        _ if !DISK_KEYS.contains(&key) || property(value, "shared") == Some("1") => None,
        _ => {
            let volume = unnamed.or(property(value, "file")).or(property(value, "volume"))?;
            if volume.starts_with('/') || volume == "cdrom" {
                return Some(AttachmentKind::HostPath);
            }
            let (storage, name) = volume.split_once(':')?;
            let (storage, replicated) =
                (storage.to_owned(), property(value, "replicate") != Some("0"));
            match property(value, "media") {
                // A cloud-init drive is made anew on each node.
                _ if name.split('.').next().is_some_and(|it| it.ends_with("-cloudinit")) => None,
                Some("cdrom") => Some(AttachmentKind::DiscImage { storage }),
                _ => Some(AttachmentKind::Volume { storage, replicated }),
            }
        }
    }
}
