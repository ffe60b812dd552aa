//! What `ha-manager status` prints.

use super::reading::Reading;
use crate::proxmox::declared::{NodeList, ServiceStatus};
use crate::sim::DisarmMode;

/// `lrm pve1 (active, ...)` gives `pve1` and `active, ...`.
fn entry<'a>(line: &'a str, kind: &str) -> Option<(&'a str, &'a str)> {
    let (name, details) = line.trim().strip_prefix(kind)?.strip_prefix(' ')?.split_once(" (")?;
    Some((name, details.strip_suffix(')')?)).filter(|_| !name.contains(' '))
}

pub fn recognise(lines: &[&str]) -> bool {
    let has = |kind| lines.iter().any(|line| entry(line, kind).is_some());
    has("lrm") && (has("master") || has("service"))
}

pub fn read(reading: &mut Reading) {
    for line in reading.content.lines() {
        if let Some((node, details)) = entry(line, "lrm") {
            reading.declared.status_text.get_or_insert(reading.file.span_of(line));
            let facts = reading.declared.list_node(NodeList::ManagerStatus, node);
            let away = ["old timestamp", "unable to read", "restart mode", "shutdown mode"];
            facts.down |= away.iter().any(|sign| details.starts_with(sign));
            facts.maintenance |= details.starts_with("maintenance mode");
        } else if let Some((id, details)) = entry(line, "service")
            && let Some((node, state)) = details.split_once(", ")
        {
            let state = match state {
                "deleting" | "not found" => continue,
                "queued" => "request_start",
                "stopping" => "request_stop",
                "clearing error flag" => "disabled",
                state => state,
            };
            let status = ServiceStatus::new(reading.text(node), state);
            reading.declared.services.insert(id.to_owned(), status);
        } else if let Some((_, mode)) = line.split_once("resource mode: ") {
            let is_ignore = mode.starts_with("ignore");
            reading.declared.disarmed =
                Some(if is_ignore { DisarmMode::Ignore } else { DisarmMode::Freeze });
        }
    }
}
