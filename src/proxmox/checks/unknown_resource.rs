//! A rule that names a resource which is not there.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{MOST_LABELS, joined, names, take_out};
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::ResourceId;
use crate::words;

const RESOURCES: (&str, &str) = (
    "resources.cfg",
    "\
    vm: 101\n\
    \n\
    ct: 102\n",
);

static DOC: CheckDoc = CheckDoc {
    code: "unknown-resource",
    severity: Severity::Warning,
    summary: "A rule names a resource that the input's list of resources or guests lacks",
    explanation: "\
        The API refuses to write a rule for a resource that HA does not manage, but nothing \
        checks a file that was edited by hand. The manager skips such a resource, \
        so the rule protects less than it seems to. The usual causes are `vm` \
        for `ct`, a guest that was removed, and one that was never added to HA.\n\n\
        This check needs `resources.cfg`, or a list of guests such as `.vmlist`.",
    bad: Example {
        flags: "--nodes 3",
        files: &[
            RESOURCES,
            (
                "rules.cfg",
                "\
                resource-affinity: dns-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n",
            ),
        ],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[
            RESOURCES,
            (
                "rules.cfg",
                "\
                resource-affinity: dns-apart\n\
                \taffinity negative\n\
                \tresources ct:102,vm:101\n",
            ),
        ],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    cluster.resource_ids().filter_map(|resource| finding(cluster, resource)).collect()
}

fn finding(cluster: &Cluster, resource: ResourceId) -> Option<Finding> {
    let (declared, enabled) = (&cluster.declared, &cluster.rules.enabled);
    let id = cluster.resource_name(resource);
    let is_no_guest = declared.lists_guests && !declared.guests.contains_key(id);
    let is_outside_ha = declared.lists_resources && !declared.resources.contains_key(id);
    let rules = enabled.naming(resource).collect_vec();
    if rules.is_empty() || !is_no_guest && !is_outside_ha {
        return None;
    }
    let vmid = cluster.vmid(resource);
    let is_known =
        |id: &String| declared.resources.contains_key(id) || declared.guests.contains_key(id);
    let twin = ["vm", "ct"]
        .map(|kind| format!("{kind}:{vmid}"))
        .into_iter()
        .find(|it| it != id && is_known(it));
    // No two guests share a VMID, so the other kind is surely the one that was meant.
    let fix = match &twin {
        Some(twin) => joined(rules.iter().map(|&rule| {
            let written = enabled.get(rule).resources.iter();
            let written = written.map(|it| if it.text == id { twin } else { &it.text });
            RuleChange::Resources(written.unique().cloned().collect())
                .fix(enabled.get(rule), Safety::Safe)
        })),
        None => take_out(cluster, &[resource], &rules).filter(|_| is_no_guest),
    };
    let help = match twin {
        Some(twin) => words::did_you_mean(twin),
        None if is_no_guest => "correct the id, or take it out of the rule".to_owned(),
        None => {
            format!("run `ha-manager add {}`, or take it out of the rule", words::shell_word(id))
        }
    };
    let what = if is_no_guest { "not a guest of this cluster" } else { "not an HA resource" };
    let finding = Finding::new(&DOC, format!("{id} is {what}"))
        .subjects(names(cluster, &rules))
        .subject(id)
        .detail("Proxmox keeps it in the rule, but the manager skips it.")
        .help(help)
        .with_fix(fix);
    Some(rules.iter().take(MOST_LABELS).fold(finding, |finding, &rule| {
        finding.label(enabled.span_of(rule, resource), format!("named by {}", enabled.name(rule)))
    }))
}
