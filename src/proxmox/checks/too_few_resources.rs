//! A resource rule with nothing to relate.

use std::sync::Arc;

use super::Run;
use super::shared::what_proxmox_does;
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::RuleId;

static DOC: CheckDoc = CheckDoc {
    code: "too-few-resources",
    severity: Severity::Error,
    summary: "A resource-affinity rule has fewer than two resources",
    explanation: "\
        A resource-affinity rule relates its resources to one another, so it needs two different \
        ones. Proxmox drops a rule with fewer. This is often what is left after a guest was \
        removed, or one resource written twice.\n\n\
        Add the missing resource, or remove the rule.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    cluster.rules.dropped_for(DOC.code).map(|rule| finding(cluster, rule)).collect()
}

fn finding(cluster: &Cluster, id: RuleId) -> Finding {
    let (rule, name) = (cluster.rules.enabled.get(id), cluster.rules.enabled.name(id));
    let has =
        rule.resources.first().map_or("no resource".to_owned(), |it| format!("only {}", it.text));
    Finding::new(&DOC, format!("{name} has {has}, and a resource rule needs two"))
        .subject(name)
        .label(rule.resources_span, "fewer than two different resources")
        .detail(what_proxmox_does(cluster, &[id], None))
        .help("add another resource, or remove the rule")
        .with_fix(RuleChange::Remove.fix(rule, Safety::Unsafe))
}
