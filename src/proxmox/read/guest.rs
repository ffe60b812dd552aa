//! A guest's configuration, `nodes/NODE/qemu-server/101.conf` or `nodes/NODE/lxc/200.conf`.

use std::path::Path;

use super::Reading;
use crate::proxmox::declared::{Attachment, AttachmentKind, Size, Text};
use crate::source::SourceFile;

const DISK_KEYS: [&str; 8] =
    ["ide", "sata", "scsi", "virtio", "efidisk", "tpmstate", "rootfs", "mp"];

/// The guest's id, if the file is named after a VMID and its folder or its keys show a guest.
pub fn recognise(file: &SourceFile, lines: &[&str]) -> Option<String> {
    let vmid: u32 = name_above(file.real_path(), 0)?.strip_suffix(".conf")?.parse().ok()?;
    let has =
        |key: &str| lines.iter().any(|line| line.split_once(':').is_some_and(|it| it.0 == key));
    let kind = match name_above(file.real_path(), 1) {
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

pub fn read(reading: &mut Reading, id: String) {
    let file = reading.file;
    // Snapshots and pending changes follow in sections of their own.
    let current = file.text().lines().take_while(|line| !line.starts_with('['));
    let options =
        current.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'));
    let options: Vec<(&str, &str)> = options.map(|(key, value)| (key, value.trim())).collect();
    let is_in_nodes = name_above(file.real_path(), 3) == Some("nodes");
    let node = name_above(file.real_path(), 2).filter(|_| is_in_nodes);
    let size = size(&options, id.starts_with("ct:"));

    let guest = reading.declared.guests.entry(id).or_default();
    // A copy that followed the links holds the local node's guests again, without their node.
    if node.is_none() && !guest.attachments.is_empty() {
        return;
    }
    let start = options.first().map_or(file.span(0..0), |(key, _)| file.span_of(key));
    guest.node = guest.node.take().or(node.map(|node| Text::new(node, start)));
    guest.size = Some(size);
    let attachments = options.iter().filter_map(|&(key, value)| {
        let kind = attachment(key.trim_end_matches(|c: char| c.is_ascii_digit()), value)?;
        Some(Attachment { key: Text::new(key, file.span_of(key).to(file.span_of(value))), kind })
    });
    guest.attachments = attachments.collect();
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

/// One `name=value` of a comma-separated option.
fn property<'a>(option: &'a str, name: &str) -> Option<&'a str> {
    option.split(',').find_map(|part| part.strip_prefix(name)?.strip_prefix('='))
}

fn attachment(key: &str, value: &str) -> Option<AttachmentKind> {
    let unnamed = value.split(',').find(|part| !part.contains('='));
    let is_mapped = property(value, "mapping").is_some();
    match key {
        "hostpci" if !is_mapped => Some(AttachmentKind::Device),
        "usb" if !is_mapped && property(value, "host").or(unnamed)? != "spice" => {
            Some(AttachmentKind::Device)
        }
        _ if !DISK_KEYS.contains(&key) => None,
        // Another node may well hold the same ISO image, and cloud-init drives are made anew.
        _ if property(value, "media") == Some("cdrom")
            || property(value, "shared") == Some("1") =>
        {
            None
        }
        _ => {
            let volume = unnamed.or(property(value, "file")).or(property(value, "volume"))?;
            if volume.starts_with('/') {
                return Some(AttachmentKind::HostPath);
            }
            let storage = volume.split_once(':')?.0.to_owned();
            Some(AttachmentKind::Volume {
                storage,
                replicated: property(value, "replicate") != Some("0"),
            })
        }
    }
}
