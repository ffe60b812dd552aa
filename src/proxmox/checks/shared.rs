//! Wording that several checks share.

use crate::edit::{Fix, Safety};
use crate::finding::Finding;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::describe;
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::rules::Group;
use crate::words;

/// Beyond this many labels a finding gets no clearer.
pub const MOST_LABELS: usize = 40;

/// Adds the rules to a finding's subjects, and labels each with what it asks for.
pub fn with_rules(mut finding: Finding, cluster: &Cluster, rules: &[RuleId]) -> Finding {
    for &rule in rules.iter().take(MOST_LABELS) {
        let (span, label) = describe::rule_label(cluster, rule);
        finding = finding.label(span, label);
    }
    finding.subjects(names(cluster, rules))
}

pub fn names<'a>(cluster: &'a Cluster, rules: &'a [RuleId]) -> impl Iterator<Item = &'a str> {
    rules.iter().map(|&rule| cluster.rules.enabled.name(rule))
}

/// Those of `resources`, which must be sorted, that the rule names.
pub fn named_by(cluster: &Cluster, rule: RuleId, resources: &[ResourceId]) -> Vec<ResourceId> {
    let members = cluster.rules.enabled.members(rule);
    let (few, many) =
        if members.len() < resources.len() { (members, resources) } else { (resources, members) };
    few.iter().copied().filter(|resource| many.binary_search(resource).is_ok()).collect()
}

/// What Proxmox does about the rules of a finding, and about the rest of their `group`.
pub fn what_proxmox_does(cluster: &Cluster, rules: &[RuleId], group: Option<&Group>) -> String {
    let book = &cluster.rules;
    let is_kept =
        |rule: &RuleId| book.misgrouping.as_ref().is_some_and(|it| it.dropped[*rule].is_empty());
    let (kept, dropped): (Vec<RuleId>, Vec<RuleId>) = rules.iter().copied().partition(is_kept);
    let drops = cluster.rule_names(dropped.iter().copied());
    if !kept.is_empty() {
        let drops = if dropped.is_empty() { drops } else { format!(" It drops {drops}.") };
        return format!(
            "Proxmox does not join all of these positive rules (see incomplete-merge), so it keeps {}, \
             and cannot be relied on to honour them.{drops}",
            cluster.rule_names(kept)
        );
    }
    let shown = rules.iter().filter(|&&rule| book.enabled.is_positive(rule)).count();
    match (group.map_or(0, |group| group.rules.len().saturating_sub(shown)), rules.len()) {
        (0, 1) => format!("Proxmox drops {drops}, so it has no effect."),
        (0, _) => format!("Proxmox drops {drops}, so none of them has any effect."),
        (others, _) => {
            let others = words::count(others, "more positive rule");
            format!("Proxmox drops {drops}, and with them up to {others} of the same group.")
        }
    }
}

/// Says so if the nodes that a finding counts on come from `--nodes`.
pub fn on_given_nodes(finding: Finding, cluster: &Cluster) -> Finding {
    if !cluster.declared.has_stand_ins() {
        return finding;
    }
    finding.detail(format!(
        "The nodes are those of --nodes: {}.",
        cluster.node_names(cluster.node_ids())
    ))
}

pub fn resource_list(
    cluster: &Cluster,
    resources: impl Iterator<Item = ResourceId>,
) -> Vec<String> {
    resources.map(|resource| cluster.resource_name(resource).to_owned()).collect()
}

/// One fix of several rules, if each has one.
pub fn joined(fixes: impl Iterator<Item = Option<Fix>>) -> Option<Fix> {
    fixes.reduce(|all, next| Some(all?.and(next?)))?
}

/// Takes `resources`, which must be sorted, out of the rules. A rule that has no others is removed.
pub fn take_out(cluster: &Cluster, resources: &[ResourceId], rules: &[RuleId]) -> Option<Fix> {
    let enabled = &cluster.rules.enabled;
    joined(rules.iter().map(|&rule| {
        let members = enabled.members(rule).iter().copied();
        let rest =
            resource_list(cluster, members.filter(|it| resources.binary_search(it).is_err()));
        let change = if rest.is_empty() { RuleChange::Remove } else { RuleChange::Resources(rest) };
        change.fix(enabled.get(rule), Safety::Unsafe)
    }))
}
