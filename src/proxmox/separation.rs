//! Adds the negative rules that keep guests apart, and sees that the manager then does so.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::analysis::SingleFailures;
use super::cluster::Cluster;
use super::declared::{HaResource, Rule, RuleKind, Text, WrittenIn};
use super::ids::ResourceId;
use super::manager::Manager;
use crate::edit::{Edit, Fix, Safety, Target, Value};
use crate::words;

pub struct Separation {
    /// With the rules, and with the guests under HA.
    pub cluster: Arc<Cluster>,
    pub fix: Fix,
    /// An imperative with a lower-case start.
    pub text: String,
    /// Some guest that HA could restart after a failure then has no node.
    pub costs_failover: bool,
}

/// A rule holds at most one guest a node, so more guests than nodes take several. `None` if
/// Proxmox would drop a rule, or the manager would leave guests together or down.
pub fn separate(cluster: &Arc<Cluster>, name: &str, guests: &[ResourceId]) -> Option<Separation> {
    let span = cluster.span_of(*guests.first()?)?;
    let id = |&guest: &ResourceId| Text::new(cluster.resource_name(guest), span);
    let outside = guests.iter().filter(|&&it| !cluster.resources[it].is_managed()).collect_vec();
    let mut declared = cluster.declared.clone();
    let mut commands = Vec::new();
    for &guest in &outside {
        let verb = if cluster.resources[*guest].request.is_some() { "set" } else { "add" };
        commands.push(format!(
            "ha-manager {verb} {} --state started",
            words::shell_word(&id(guest).text)
        ));
        declared.resources.insert(id(guest).text, HaResource::new(id(guest)));
    }
    let sets = guests.chunks(cluster.nodes.len().max(1)).filter(|set| set.len() > 1).collect_vec();
    let mut edits = Vec::new();
    for set in &sets {
        let name = Text::new(free_name(name, |it| declared.rules.contains_key(it)), span);
        let rule = Rule::new(name, RuleKind::Apart, set.iter().map(id).collect(), span);
        commands.push(command(&rule));
        edits.extend(edit(cluster, &rule).filter(|_| outside.is_empty()));
        declared.rules.insert(rule.name.text.clone(), rule);
    }
    let changed = Arc::new(Cluster::new(declared));
    let (before, after) = (settled(cluster)?, settled(&changed)?);
    let is_apart = |set: &&[ResourceId]| set.iter().map(|&it| after.service(it).node).all_unique();
    let works = !commands.is_empty()
        && dropped(&changed).is_subset(&dropped(cluster))
        && sets.iter().all(is_apart)
        && after.lost().all(|it| before.lost().contains(&it));
    works.then_some(())?;
    let names = cluster.resource_names(guests.iter().copied());
    let rules = if sets.len() == 1 { "a negative rule" } else { "negative rules" };
    let mut text = match (outside.is_empty(), sets.is_empty()) {
        (true, _) => format!("keep {names} apart with {rules}"),
        (false, true) => format!("put {names} under HA"),
        (false, false) => format!("put {names} under HA, and keep them apart with {rules}"),
    };
    // The API refuses a rule while a group exists.
    if !sets.is_empty() && !cluster.declared.groups.is_empty() {
        text += ", once the legacy groups are migrated";
    }
    let costs_failover = !without_failover(&changed).is_subset(&without_failover(cluster));
    if costs_failover {
        text += ", though HA then cannot restart every guest of a failed host";
    }
    let safety = if costs_failover || !outside.is_empty() { Safety::Unsafe } else { Safety::Safe };
    let fix = Fix { command: Some(commands.join(" && ")), ..Fix::new(safety, edits) };
    Some(Separation { cluster: changed, fix, text, costs_failover })
}

/// The resources that the failure of some node leaves down.
fn without_failover(cluster: &Arc<Cluster>) -> BTreeSet<ResourceId> {
    let weaknesses =
        SingleFailures::new(cluster).into_iter().flat_map(|it| it.weaknesses.into_values());
    weaknesses.flat_map(|weakness| weakness.resources).collect()
}

/// `None` if it never comes to rest.
fn settled(cluster: &Arc<Cluster>) -> Option<Manager> {
    let mut manager = Manager::new(cluster.clone());
    (!manager.settle().endless).then_some(manager)
}

fn dropped(cluster: &Cluster) -> BTreeSet<&str> {
    let (book, enabled) = (&cluster.rules, &cluster.rules.enabled);
    enabled.ids().filter(|&it| !book.is_in_force(it)).map(|it| enabled.name(it)).collect()
}

/// One that Proxmox takes as the id of a rule.
fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let plain = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let stem = format!("keep-apart-{plain}");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|nth| format!("{stem}-{nth}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

fn command(rule: &Rule) -> String {
    let resources = rule.resources.iter().map(|it| words::shell_word(&it.text)).join(",");
    let name = &rule.name.text;
    format!(
        "ha-manager rules add resource-affinity {name} --affinity negative --resources {resources}"
    )
}

/// Adds it after the last rule that someone wrote, or else to a plan. `None` if there is neither.
fn edit(cluster: &Cluster, rule: &Rule) -> Option<Edit> {
    let (kind, name) = (rule.type_name(), &rule.name.text);
    let resources = Value::list(rule.resources.iter().map(|it| &it.text));
    let properties = [("affinity", "negative".into()), ("resources", resources)];
    let in_plan =
        match cluster.declared.rules.values().rfind(|it| it.written_in != WrittenIn::Export) {
            Some(last) if last.written_in == WrittenIn::Section => {
                let last = Target::section(&last.name.text, last.name.span);
                return Some(last.add_section(kind, name, properties));
            }
            Some(last) => last.name.span,
            None => cluster.declared.plan?,
        };
    let entries = [("id", name.into()), ("type", kind.into())].into_iter().chain(properties);
    Some(Target::object("the plan", in_plan).append("rules", Value::map(entries)))
}
