//! `storage.cfg` and `replication.cfg`, as far as they tell where a guest's disks can be had.

use super::{Reading, sections, values};
use crate::proxmox::declared::Storage;

/// Each node has its own, unless it is marked `shared`.
pub const LOCAL_TYPES: [&str; 5] = ["dir", "lvm", "lvmthin", "zfspool", "btrfs"];
pub const SHARED_TYPES: [&str; 9] =
    ["nfs", "cifs", "rbd", "cephfs", "glusterfs", "iscsi", "iscsidirect", "zfs", "pbs"];

pub fn read_storage(reading: &mut Reading) {
    for section in sections::parse(reading.file, &[]).0 {
        let shared = section.value("shared").is_some_and(|it| matches!(it, "" | "1"));
        let storage = Storage {
            local: LOCAL_TYPES.contains(&section.kind) && !shared,
            nodes: section.value("nodes").map(|it| values::items(it).map(String::from).collect()),
        };
        reading.declared.storages.insert(section.id.to_owned(), storage);
    }
}

/// A job is named `VMID-NUMBER`. It turns round when the guest moves, so both ends hold a copy.
pub fn read_replication(reading: &mut Reading) {
    for section in sections::parse(reading.file, &[]).0 {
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
