//! Limits on input, set far above real use. `docs/input.md` lists them.

use super::InputError;

pub const FILE_BYTES: usize = 1 << 30;
/// YAML takes five times as long as JSON to parse.
pub const YAML_FILE_BYTES: usize = 640 << 20;
/// One YAML document, or one item of a list. The parser needs many times its size.
pub const DOCUMENT_BYTES: usize = 64 << 20;
/// Values in one document or list item, counted by the marks that begin them.
pub const DOCUMENT_VALUES: usize = 2_000_000;
/// Levels of lists and mappings inside one another, as the parsers allow.
pub const NESTING: usize = 128;
/// Values that aliases may add to one document.
pub const ALIAS_VALUES: usize = 1_000_000;
/// Bytes of text that aliases may add to one document.
pub const ALIAS_BYTES: usize = 64 << 20;
/// Objects, rules and resources of a kind that is read, in all files together.
pub const DEFINITIONS: usize = 400_000;
/// One of Proxmox's own text files, of which its cluster file system holds none above 1 MiB.
pub const PROXMOX_FILE_BYTES: usize = 32 << 20;
/// Nodes, or member clusters, of one platform.
pub const NODES: usize = 10_000;
/// Nodes of a Proxmox cluster, where corosync tops out at a few dozen.
pub const PROXMOX_NODES: usize = 1_000;
/// Implicit negative rules that `rules` will list.
pub const IMPLICIT_RULES: usize = 500_000;

/// The refusal for anything past a limit: `passed("the number of nodes", NODES)`.
pub fn passed(what: &str, limit: impl std::fmt::Display) -> InputError {
    InputError::new(format!("{what} is past the limit of {limit}"))
}
