//! A `pvereport`: the output of many commands on one node, each under a `# command` line. It may
//! hold passwords and keys, so only the parts named here are read, and none is ever quoted.

use std::path::Path;

use itertools::Itertools;

use super::reading::Reading;
use super::{corosync, datacenter, guest, status_text, storage};
use crate::proxmox::declared::{NodeList, Size};
use crate::source::Result;

/// The programs whose output is read, and those that follow one of these. Any other line that
/// starts with `# ` may be a comment inside a file.
const PROGRAMS: [&str; 12] = [
    "hostname",
    "date",
    "cat",
    "pveversion",
    "pvesh",
    "pvesm",
    "pvecm",
    "qm",
    "pct",
    "ha-manager",
    "ceph",
    "pveceph",
];

pub fn recognise(lines: &[&str]) -> bool {
    lines.iter().any(|line| line.starts_with("==== ") && line.trim_end().ends_with(" ===="))
        && lines
            .iter()
            .any(|line| line.contains("general system info") || line.contains("info about "))
}

pub fn read(reading: &mut Reading) -> Result<()> {
    reading.read_context.forbid_quoting();
    let mut host = None;
    for (command, output) in outputs(reading.content) {
        reading.content = output;
        match command.split_whitespace().collect_vec()[..] {
            ["hostname"] => host = output.trim().split(['.', '\r', '\n']).next(),
            ["pvesh", "get", "/cluster/resources", ..] => read_nodes(reading),
            ["qm", "list"] => read_guest_list(reading, "vm"),
            ["pct", "list"] => read_guest_list(reading, "ct"),
            ["ha-manager", "status"] => status_text::read(reading),
            ["cat", path, ..] => read_file(reading, Path::new(path), host)?,
            _ => {}
        }
    }
    let start = reading.file.span(0..0);
    reading.declared.status_text.get_or_insert(start);
    Ok(())
}

fn outputs(report: &str) -> Vec<(&str, &str)> {
    let is_command = |line: &str| {
        let program = line.strip_prefix("# ").and_then(|it| it.split_whitespace().next());
        program.is_some_and(|it| PROGRAMS.contains(&it)) || line.starts_with("==== ")
    };
    let (mut offset, mut headers) = (0, Vec::new());
    for line in report.split_inclusive('\n') {
        headers.extend(is_command(line).then_some(offset..offset + line.len()));
        offset += line.len();
    }
    headers.push(offset..offset);
    let parts = headers.into_iter().tuple_windows();
    parts.map(|(it, next)| (&report[it.start + 2..it.end], &report[it.end..next.start])).collect()
}

fn read_file(reading: &mut Reading, path: &Path, host: Option<&str>) -> Result<()> {
    match path.file_name().and_then(|name| name.to_str()) {
        Some("storage.cfg") => storage::read_storage(reading),
        Some("replication.cfg") => storage::read_replication(reading),
        Some("ceph.conf") => storage::read_ceph(reading),
        Some("datacenter.cfg") => datacenter::read(reading),
        Some("corosync.conf") if reading.content.contains("nodelist") => corosync::read(reading)?,
        _ => guest::recognise(path, &[]).into_iter().for_each(|id| guest::read(reading, id, host)),
    }
    Ok(())
}

/// A flat YAML list, with one `key: value` a line.
fn read_nodes(reading: &mut Reading) {
    for item in reading.content.split("\n- ") {
        let value = |key: &str| {
            let mut lines = item.lines().map(|line| line.trim_start_matches(['-', ' ']));
            lines.find_map(|line| {
                Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().trim_matches('\''))
            })
        };
        let number = |key| value(key)?.parse::<f64>().ok();
        let Some(node) = value("node") else { continue };
        let facts = reading.declared.list_node(NodeList::ClusterResources, node);
        facts.down |= value("status") == Some("offline");
        if let Some((cores, bytes)) = number("maxcpu").zip(number("maxmem")) {
            facts.size = Some(Size::new(cores, bytes));
        }
    }
}

/// A table with the VMID in its first column.
fn read_guest_list(reading: &mut Reading, kind: &str) {
    for row in reading.content.lines().map(|line| line.split_whitespace().collect_vec()) {
        if let Some(vmid) = row.first().and_then(|it| it.parse::<u32>().ok()) {
            let guest = reading.declared.guests.entry(format!("{kind}:{vmid}")).or_default();
            guest.running = Some(row.contains(&"running"));
        }
    }
}
