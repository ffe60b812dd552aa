//! `rules --format json`

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Location, document};
use crate::answer::{self, RuleKind, RuleSet};
use crate::finding::Notes;
use crate::source::Sources;

#[derive(Serialize)]
struct Body<'a> {
    rules: Vec<Rule<'a>>,
    dropped: IndexMap<&'a str, &'a [&'static str]>,
    /// Of the guests in those rules, by id.
    names: BTreeMap<&'a String, &'a String>,
}

#[derive(Serialize)]
struct Rule<'a> {
    id: &'a str,
    #[serde(flatten)]
    kind: Kind<'a>,
    resources: &'a [String],
    origin: &'a str,
    derived_from: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
    locations: Vec<Location<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Kind<'a> {
    ResourceAffinity {
        affinity: Affinity,
        #[serde(skip_serializing_if = "Option::is_none")]
        topology: Option<&'a str>,
    },
    NodeAffinity {
        affinity: Affinity,
        strict: bool,
        nodes: IndexMap<&'a str, i64>,
        inherited: &'a [String],
    },
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Affinity {
    Positive,
    Negative,
}

pub fn rules(sources: &Sources, set: &RuleSet, notes: &Notes) -> String {
    let members = set.rules.iter().flat_map(|rule| &rule.members);
    let body = Body {
        rules: set.rules.iter().map(|rule| convert(sources, rule)).collect(),
        dropped: set.dropped.iter().map(|rule| (&rule.id[..], &rule.codes[..])).collect(),
        names: members.filter_map(|id| notes.names.get_key_value(id)).collect(),
    };
    document(body, notes)
}

fn convert<'a>(sources: &'a Sources, rule: &'a answer::Rule) -> Rule<'a> {
    let kind = match &rule.kind {
        RuleKind::Together { topology } => {
            Kind::ResourceAffinity { affinity: Affinity::Positive, topology: topology.as_deref() }
        }
        RuleKind::Apart { topology } => {
            Kind::ResourceAffinity { affinity: Affinity::Negative, topology: topology.as_deref() }
        }
        RuleKind::Nodes { strict, nodes, negative, inherited } => Kind::NodeAffinity {
            affinity: if *negative { Affinity::Negative } else { Affinity::Positive },
            strict: *strict,
            nodes: nodes.iter().map(|(name, priority)| (&name[..], *priority)).collect(),
            inherited,
        },
    };
    Rule {
        id: &rule.id,
        kind,
        resources: &rule.members,
        origin: rule.origin.name(),
        derived_from: &rule.derived_from,
        comment: rule.comment.as_deref(),
        locations: rule.spans.iter().map(|span| Location::new(sources, *span)).collect(),
    }
}
