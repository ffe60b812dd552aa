//! The resource pools in `user.cfg`: `pool:NAME:COMMENT:VMIDS:STORAGES:`. Nothing else of it is read.

use itertools::Itertools;

use super::reading::Reading;

fn pools(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (name, _comment, vmids) = line.trim().strip_prefix("pool:")?.split(':').next_tuple()?;
        Some((name, vmids))
    })
}

pub fn recognise(name: &str, text: &str) -> bool {
    name == "user.cfg" && pools(text).next().is_some()
}

pub fn read(reading: &mut Reading) {
    // It lists people and their API tokens too.
    reading.read_context.forbid_quoting();
    for (name, vmids) in pools(reading.content) {
        let members = vmids.split(',').map(|vmid| (vmid.trim().to_owned(), name.to_owned()));
        reading.declared.pools.extend(members);
    }
}
