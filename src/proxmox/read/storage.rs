//! `storage.cfg`, `replication.cfg`, `ceph.conf` and `mapping/*.cfg`, as far as they tell which
//! nodes have a guest's disks and devices.

use super::reading::Reading;
use super::{sections, values};
use crate::proxmox::declared::{MappingKind, Storage};

/// Each node has its own, unless it is marked `shared`.
pub const LOCAL_TYPES: [&str; 5] = ["dir", "lvm", "lvmthin", "zfspool", "btrfs"];
pub const SHARED_TYPES: [&str; 9] =
    ["nfs", "cifs", "rbd", "cephfs", "glusterfs", "iscsi", "iscsidirect", "zfs", "pbs"];

pub fn read_storage(reading: &mut Reading) {
    for section in sections::parse(reading.file, reading.content, &[]).0 {
        let shared = section.value("shared").is_some_and(|it| matches!(it, "" | "1"));
        let storage = Storage {
            local: LOCAL_TYPES.contains(&section.kind) && !shared,
            replicable: matches!(section.kind, "zfspool" | "btrfs"),
            // `monhost` names the monitors of a Ceph outside the cluster.
            on_ceph: matches!(section.kind, "rbd" | "cephfs") && section.value("monhost").is_none(),
            nodes: section.value("nodes").map(|it| values::items(it).map(String::from).collect()),
        };
        reading.declared.storages.insert(section.id.to_owned(), storage);
    }
}

/// A job is named `VMID-NUMBER`. It turns round when the guest moves, so both ends hold a copy.
pub fn read_replication(reading: &mut Reading) {
    for section in sections::parse(reading.file, reading.content, &[]).0 {
        let Some((vmid, _)) = section.id.split_once('-') else { continue };
        let is_off = section.value("disable").is_some_and(|it| it != "0");
        if !is_off && section.value("remove_job").is_none() {
            let ends = ["source", "target"].into_iter().filter_map(|key| section.value(key));
            reading
                .declared
                .replicas
                .entry(vmid.to_owned())
                .or_default()
                .extend(ends.map(String::from));
        }
    }
}

/// Proxmox gives each monitor a section `[mon.NODE]`.
pub fn read_ceph(reading: &mut Reading) {
    let sections = reading.content.lines().map(str::trim);
    let hosts = sections.filter_map(|line| line.strip_prefix("[mon.")?.strip_suffix(']'));
    reading.declared.ceph_monitors = hosts.map(String::from).collect();
}

/// The name tells the kind. Under any other name, the shape of the paths does.
pub fn mapping_kind(name: &str, lines: &[&str]) -> Option<MappingKind> {
    let mut maps = lines.iter().filter_map(|line| line.trim_start().strip_prefix("map "));
    let map = maps.find(|map| values::property(map.trim(), "node").is_some())?;
    Some(match (name, values::property(map.trim(), "path")) {
        ("pci.cfg", _) => MappingKind::Pci,
        ("usb.cfg", _) => MappingKind::Usb,
        (_, Some(path)) if path.starts_with('/') => MappingKind::Directory,
        (_, Some(path)) if path.contains(':') => MappingKind::Pci,
        _ => MappingKind::Usb,
    })
}

/// Each mapping is its name at the margin, and an indented `map` line for each device.
pub fn read_mappings(reading: &mut Reading, kind: MappingKind) {
    let mut name = "";
    for line in reading.content.lines().filter(|line| !line.trim().is_empty()) {
        if !line.starts_with([' ', '\t', '#']) {
            name = line.trim();
        }
        let mapping = reading.declared.mappings.entry((kind, name.to_owned())).or_default();
        match line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), "1")) {
            ("map", map) => {
                mapping.nodes.extend(values::property(map.trim(), "node").map(String::from))
            }
            ("live-migration-capable", value) => mapping.migrates_live = value.trim() == "1",
            _ => {}
        }
    }
}
