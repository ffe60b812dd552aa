//! Tells Proxmox's formats apart by content. A file's name only settles what content leaves open.

use std::path::Path;

use super::reading::ReadDocument;
use super::sections::{self, Line};
use super::{guest, ha_files, plan, pvereport, pvesh, status, status_text, storage, terraform};
use crate::proxmox::declared::MappingKind;
use crate::source::{Node, SourceFile};
use crate::words;

/// How far into a file its format must show.
const LINES_SAMPLED: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub enum TextFormat {
    Rules,
    Resources,
    Groups,
    Storage,
    Replication,
    Corosync,
    Datacenter,
    Guest { id: String },
    Ceph,
    Pools,
    Mappings(MappingKind),
    EmptyStatus,
    StatusText,
    Report,
}

pub fn text_format(file: &SourceFile) -> Option<TextFormat> {
    let path = Path::new(file.name());
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let content = file.text().trim_start();
    if name == "ceph.conf" || content.starts_with("[global]") && content.contains("\n[mon.") {
        return Some(TextFormat::Ceph);
    }
    if super::pools::recognise(name, content) {
        return Some(TextFormat::Pools);
    }
    if content.starts_with(['{', '[']) {
        let is_empty = name == "manager_status" && content.trim_end() == "{}";
        return is_empty.then_some(TextFormat::EmptyStatus);
    }
    let lines = file.text().lines().filter(|line| !line.trim().is_empty());
    let lines = lines.filter(|line| !line.trim_start().starts_with('#'));
    let lines: Vec<&str> = lines.take(LINES_SAMPLED).collect();
    let Some(first) = lines.first() else { return empty_file(name) };
    if let Some(id) = guest::recognise(file.real_path(), &lines) {
        return Some(TextFormat::Guest { id });
    }
    let is_other_format =
        path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "md");
    if !is_other_format && pvereport::recognise(&lines) {
        return Some(TextFormat::Report);
    }
    if !is_other_format && status_text::recognise(&lines) {
        return Some(TextFormat::StatusText);
    }
    if let Some(kind) = storage::mapping_kind(name, &lines).filter(|_| !is_other_format) {
        return Some(TextFormat::Mappings(kind));
    }
    if first.trim_end().ends_with('{') && lines.iter().any(|line| opens(line, "nodelist")) {
        return Some(TextFormat::Corosync);
    }
    let is_option = |line: &&str| match line.split_once(':') {
        Some(("crs", value)) => value.trim().starts_with("ha"),
        Some(("ha", value)) => value.trim().starts_with("shutdown_policy="),
        _ => false,
    };
    if !is_other_format && (name == "datacenter.cfg" || lines.iter().any(is_option)) {
        return Some(TextFormat::Datacenter);
    }
    section_file(name, &lines).filter(|format| !is_other_format || *format == TextFormat::Rules)
}

fn opens(line: &str, block: &str) -> bool {
    line.trim().strip_suffix('{').is_some_and(|name| name.trim_end() == block)
}

fn empty_file(name: &str) -> Option<TextFormat> {
    match name {
        "rules.cfg" => Some(TextFormat::Rules),
        "resources.cfg" => Some(TextFormat::Resources),
        "groups.cfg" => Some(TextFormat::Groups),
        "manager_status" => Some(TextFormat::EmptyStatus),
        _ => None,
    }
}

fn section_file(name: &str, lines: &[&str]) -> Option<TextFormat> {
    let (mut headers, mut keys) = (Vec::new(), Vec::new());
    for line in lines {
        match sections::classify(line, &ha_files::RULE_TYPES) {
            Line::Header { kind, id } => headers.push((kind.to_ascii_lowercase(), id)),
            Line::Property { key, .. } if !headers.is_empty() || name.ends_with(".cfg") => {
                keys.push(key)
            }
            _ => return None,
        }
    }
    let has_key = |key: &str| keys.contains(&key);
    let has_type = |types: &[&str]| {
        headers.iter().any(|(kind, id)| !id.is_empty() && types.contains(&kind.as_str()))
    };
    let is_guest = |(kind, id): &(String, &str)| {
        ha_files::RESOURCE_TYPES.contains(&kind.as_str()) && id.parse::<u32>().is_ok()
    };
    let near_rule =
        |(kind, _): &(String, &str)| words::closest(kind, ha_files::RULE_TYPES).is_some();
    let is_named_rules = name == "rules.cfg" && headers.iter().any(near_rule);
    let has_rules =
        has_type(&ha_files::RULE_TYPES) && (has_key("resources") || name.ends_with(".cfg"));
    if has_rules || is_named_rules {
        Some(TextFormat::Rules)
    } else if has_type(&ha_files::RESOURCE_TYPES)
        && (name == "resources.cfg" || headers.iter().all(is_guest))
    {
        Some(TextFormat::Resources)
    } else if has_type(&["group"]) && has_key("nodes") {
        Some(TextFormat::Groups)
    } else if has_type(&["local"]) && has_key("target") {
        Some(TextFormat::Replication)
    } else if (has_type(&storage::LOCAL_TYPES) || has_type(&storage::SHARED_TYPES))
        && (has_key("content") || name == "storage.cfg")
    {
        Some(TextFormat::Storage)
    } else {
        None
    }
}

/// The reader for a YAML or JSON document, and the part of the document to give it.
pub fn document_format<'n, 'a>(root: &'n Node<'a>) -> Option<(ReadDocument, &'n Node<'a>)> {
    if let Some(version) = root.get("apiVersion") {
        let is_ours = version.as_str()?.starts_with("ha-rules/")
            && root.get("events").is_none()
            && root.get("kind").and_then(Node::as_str) != Some("NodePools");
        return is_ours.then_some((plan::read, root));
    }
    if terraform::has_ha_resources(root) {
        return Some((terraform::read, root));
    }
    // The API wraps what `pvesh` prints, and its status call wraps the manager's file.
    let content = root.get("data").unwrap_or(root);
    let content = content.get("manager_status").unwrap_or(content);
    let has = |key| content.get(key).is_some();
    let read: ReadDocument = if has("service_status") || has("node_status") && has("master_node") {
        status::read_manager_status
    } else if has("nodename") && has("nodelist") {
        status::read_members
    } else if status::is_guest_list(content) {
        status::read_guest_list
    } else {
        pvesh::recognise(content)?
    };
    Some((read, content))
}

/// Whether YAML or JSON that does not parse was meant as one of these formats.
pub fn shows_marks(text: &str) -> bool {
    let is_json = text.trim_start().starts_with(['{', '[']);
    let json_marks = [
        "\"service_status\"",
        "\"master_node\"",
        "\"maxcpu\"",
        "\"resource-affinity\"",
        "\"node-affinity\"",
        "\"sid\":\"vm:",
        "_harule\"",
    ];
    let declares_plan = |line: &str| line.starts_with("apiVersion:") && line.contains("ha-rules/");
    if is_json {
        json_marks.iter().any(|mark| text.contains(mark))
    } else {
        text.lines().any(declares_plan)
    }
}
