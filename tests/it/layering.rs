//! Holds the source to the boundaries that `docs/architecture.md` states.

mod circles;

use std::path::Path;

use crate::run::{entries, repository};

/// Each module may use those of earlier layers, and none of its own layer.
const LAYERS: &[&[&str]] = &[
    &["words", "stable_hash", "progress", "solve"],
    &["source"],
    &["edit"],
    &["finding", "answer"],
    &["sim", "triage"],
    &["verify"],
    &["platform", "diff"],
    &["meta", "size"],
    &["proxmox", "kube", "fleet", "report"],
    &["layers"],
    &["workspace"],
    &["cli"],
];

/// Paths that only some modules may name.
const RESERVED: &[(&str, &[&str])] = &[
    ("serde_yaml::", &["source"]),
    ("serde_json::", &["source", "edit", "report"]),
    ("miette::", &["report"]),
    ("comfy_table::", &["report"]),
    ("clap::", &["cli"]),
    ("std::fs", &["source", "workspace", "cli"]),
    ("std::env", &["workspace", "cli"]),
    ("std::process", &["workspace", "cli", "main"]),
    ("std::time", &["workspace", "cli"]),
    ("std::net", &[]),
    ("println!", &[]),
];

/// Each file's top-level module, path, and code without its tests.
fn sources(path: &Path, found: &mut Vec<(String, String, String)>) {
    let inside = path.strip_prefix(repository().join("src")).unwrap().with_extension("");
    if inside.iter().any(|part| part == "tests" || part == "testing") {
        return;
    }
    if path.is_dir() {
        entries(path).iter().for_each(|entry| sources(entry, found));
    } else if path.extension().is_some_and(|ending| ending == "rs") {
        let module = inside.iter().next().unwrap().to_string_lossy().into_owned();
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        found.push((module, inside.display().to_string(), code));
    }
}

fn layer(module: &str) -> usize {
    let index = LAYERS.iter().position(|layer| layer.contains(&module));
    index.unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

fn all_sources() -> Vec<(String, String, String)> {
    let mut found = Vec::new();
    sources(&repository().join("src"), &mut found);
    found
}

/// The modules named after each `crate::`, also in braces.
fn used_modules(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    let first = paths
        .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next());
    first.filter(|name| LAYERS.iter().any(|layer| layer.contains(name))).collect()
}

#[test]
fn modules_use_only_earlier_layers() {
    for (module, path, code) in all_sources().iter().filter(|(m, ..)| m != "lib" && m != "main") {
        let own_layer = layer(module);
        for used in used_modules(code) {
            assert!(used == module || layer(used) < own_layer, "{path} uses {used}");
        }
    }
}

#[test]
fn crates_and_the_outside_stay_where_they_belong() {
    for (module, path, code) in all_sources() {
        for (name, owners) in RESERVED {
            assert!(owners.contains(&&module[..]) || !code.contains(name), "{path} uses {name}");
        }
    }
}
