//! `rules.cfg`, `resources.cfg` and the legacy `groups.cfg`.

use rustc_hash::FxHashSet;

use super::fields::Fields;
use super::reading::Reading;
use super::sections::{self, Section};
use super::values::{self, Invalid, boolean, node_list, resource_list, word};
use crate::edit::{Fix, Safety};
use crate::proxmox::declared::{
    HaResource, LegacyGroup, Misreading, NodeRule, Request, Rule, RuleKind, Text, WrittenIn,
};
use crate::source::Result;
use crate::words;

pub const RULE_TYPES: [&str; 2] = ["node-affinity", "resource-affinity"];
pub const RESOURCE_TYPES: [&str; 2] = ["vm", "ct"];
/// Whether each word keeps apart.
pub const AFFINITIES: [(&str, bool); 2] = [("positive", false), ("negative", true)];

pub fn read_rules(reading: &mut Reading) -> Result<()> {
    reading.declared.lists_rules = true;
    read_sections(reading, &RULE_TYPES, values::config_id, read_rule)
}

pub fn read_resources(reading: &mut Reading) -> Result<()> {
    reading.declared.lists_resources = true;
    let folder = reading.file.real_path().parent();
    reading.declared.in_ha_folder |= folder.is_some_and(|it| it.ends_with("ha"));
    read_sections(reading, &RESOURCE_TYPES, vmid, read_resource)
}

pub fn read_groups(reading: &mut Reading) -> Result<()> {
    reading.declared.lists_groups = true;
    read_sections(reading, &["group"], values::config_id, read_group)
}

fn vmid(id: &str) -> Result<&str, Invalid<'_>> {
    values::count(id)
        .map(|_| id)
        .map_err(|_| Invalid::new(id, "not a VMID", "write the guest's number"))
}

/// Calls `read` for each section whose type and id Proxmox accepts.
fn read_sections(
    reading: &mut Reading,
    types: &[&str],
    check_id: fn(&str) -> Result<&str, Invalid>,
    read: fn(&mut Reading, &Section) -> Result<()>,
) -> Result<()> {
    let (sections, layout_mistakes) = sections::parse(reading.file, reading.content, types);
    let start = reading.declared.misreadings.len();
    for section in &sections {
        let checked = if types.iter().any(|kind| kind.eq_ignore_ascii_case(section.kind)) {
            check_id(section.id)
        } else {
            // One letter tells neither `vm` nor `ct`.
            let meant = words::closest(section.kind, types).filter(|it| it.len() > 2);
            Err(Invalid {
                meant: meant.map(ToString::to_string),
                ..Invalid::new(section.kind, "an unknown type", words::suggest(section.kind, types))
            })
        };
        match checked {
            Ok(_) => read(reading, section)?,
            Err(invalid) => {
                let part = if invalid.part.is_empty() { section.header } else { invalid.part };
                reading.declared.misreadings.push(Misreading {
                    subject: section.subject(),
                    message: format!(
                        "Proxmox will skip the section `{}`",
                        words::excerpt(section.header)
                    ),
                    label: Text::new(invalid.what, reading.file.span_of(part)),
                    consequence: None,
                    fix: invalid.correction(&section.subject(), reading.file),
                    help: invalid.help,
                });
            }
        }
    }
    // Where a line is no good as it stands, its layout is beside the point.
    let misreadings = &mut reading.declared.misreadings;
    let start_of = |misreading: &Misreading| misreading.label.span.range().start;
    let told: FxHashSet<usize> = misreadings[start..].iter().map(start_of).collect();
    misreadings.extend(layout_mistakes.into_iter().filter(|it| !told.contains(&start_of(it))));
    Ok(())
}

fn read_rule(reading: &mut Reading, section: &Section) -> Result<()> {
    let file = reading.file;
    let is_node_rule = section.kind.eq_ignore_ascii_case("node-affinity");
    let keys = ["resources", "affinity", "disable", "comment", "nodes", "strict"];
    let mut fields = Fields::new(file, section, if is_node_rule { &keys } else { &keys[..4] });
    let resources = fields.required("resources", |it| resource_list(it, |part| file.span_of(part)));
    let kind = if is_node_rule {
        node_rule_kind(reading, &mut fields)
    } else {
        let negative = fields.required("affinity", |it| word(it, &AFFINITIES));
        negative.map(|(negative, _)| if negative { RuleKind::Apart } else { RuleKind::Together })
    };
    let disabled = is_disabled(reading, section, &mut fields);
    let comment = fields.comment();
    reading.declared.misreadings.extend(fields.into_misreadings());
    if let (Some(kind), Some((resources, span))) = (kind, resources) {
        let rule = Rule {
            disabled,
            written_in: WrittenIn::Section,
            ..Rule::new(reading.text(section.id), kind, resources, span)
        };
        reading.add_rule(rule, comment)?;
    }
    Ok(())
}

fn node_rule_kind(reading: &Reading, fields: &mut Fields) -> Option<RuleKind> {
    let nodes = node_rule(
        reading,
        fields,
        "strict",
        "The rule is not strict, so its resources may run on any node.",
    );
    let positive = (false, "The rule keeps its resources on these nodes.");
    let negative = fields.or_default("affinity", |it| word(it, &AFFINITIES), positive);
    nodes.map(|nodes| RuleKind::Nodes(NodeRule { negative, ..nodes }))
}

fn node_rule(
    reading: &Reading,
    fields: &mut Fields,
    strict_key: &'static str,
    if_lax: &str,
) -> Option<NodeRule> {
    let nodes = fields.required("nodes", |it| node_list(it, |part| reading.file.span_of(part)));
    let strict = fields.or_default(strict_key, boolean, (false, if_lax));
    nodes.map(|(nodes, span)| NodeRule::new(nodes, span, strict))
}

/// The presence of the key is what counts.
fn is_disabled(reading: &Reading, section: &Section, fields: &mut Fields) -> bool {
    let written = fields.or_default(
        "disable",
        |it| Ok(Some((boolean(it)?, it))),
        (None, "The rule stays enabled."),
    );
    if let Some((false, zero)) = written {
        let message = format!("`disable 0` disables {}", section.id);
        let label =
            Text::new("Proxmox looks only at whether the key is there", reading.file.span_of(zero));
        let fix = Fix::new(Safety::Safe, [fields.target().remove("disable")]);
        fields.misread(message, label, "remove the line to enable the rule", Some(fix));
    }
    written.is_some()
}

fn read_resource(reading: &mut Reading, section: &Section) -> Result<()> {
    let keys =
        ["state", "failback", "group", "max_restart", "max_relocate", "comment", "auto-rebalance"];
    let mut fields = Fields::new(reading.file, section, &keys);
    let started = (Request::Started, "The resource counts as `started`.");
    let resource = HaResource {
        id: Text::new(section.subject(), reading.file.span_of(section.header)),
        written_in: WrittenIn::Section,
        request: fields.or_default("state", |it| word(it, &Request::WORDS), started),
        failback: fields.or_default("failback", boolean, (true, "Failback stays on.")),
        max_relocate: fields
            .optional("max_relocate", values::count)
            .map_or(HaResource::MAX_RELOCATE, |it| it.0),
        auto_rebalance: fields.or_default(
            "auto-rebalance",
            boolean,
            (true, "It may be rebalanced."),
        ),
        group: fields
            .optional("group", values::config_id)
            .map(|(name, span)| Text::new(name, span)),
    };
    fields.optional("max_restart", values::count);
    let comment = fields.comment();
    reading.declared.misreadings.extend(fields.into_misreadings());
    reading.add_resource(resource, comment);
    Ok(())
}

fn read_group(reading: &mut Reading, section: &Section) -> Result<()> {
    let mut fields =
        Fields::new(reading.file, section, &["nodes", "restricted", "nofailback", "comment"]);
    let if_lax = "The group is not restricted, so its resources may run on any node.";
    let nodes = node_rule(reading, &mut fields, "restricted", if_lax);
    let failback = !fields.or_default("nofailback", boolean, (false, "Failback stays on."));
    let comment = fields.comment();
    reading.declared.misreadings.extend(fields.into_misreadings());
    if let Some(nodes) = nodes {
        let name = reading.text(section.id);
        reading.add_group(
            LegacyGroup { name, nodes, failback, written_in: WrittenIn::Section, comment: None },
            comment,
        );
    }
    Ok(())
}
