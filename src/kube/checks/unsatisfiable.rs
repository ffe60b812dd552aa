//! `unsatisfiable`: no placement at all meets the rules, though each alone could.

use itertools::Itertools;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, KubeLintNote, Notes, Severity, resource_name};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::feasibility::assumed_node_rules;
use crate::kube::analysis::fit::Unsatisfiable;
use crate::kube::analysis::{
    Analysis, MOST_LABELS, PodSet, SetId, at_size, growth, while_jobs_run,
};
use crate::kube::model::{HOSTNAME, Resources};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::source::Span;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unsatisfiable",
    severity: Severity::Error,
    summary: "No placement at all has a node for every pod, though each rule alone could be met",
    explanation: "\
        The scheduler leaves a pod pending, and a search shows that no other arrangement would do \
        better. The finding names the few rules that cause it, or the resource that runs out.\n\n\
        Where an arrangement exists that the scheduler misses, or the search reaches its limit, there is a \
        note instead. If only an autoscaler's maximum does not fit, this is a warning.",
    bad: example!(
        "--nodes 2 --node-size pods=2",
        deployment!("web", 3, pod: [spread!("web", "kubernetes.io/hostname", "ScheduleAnyway")]),
        deployment!("mail", 2, pod: [spread!("mail", "kubernetes.io/hostname", "ScheduleAnyway")]),
    ),
    good: example!(
        "--nodes 4 --node-size pods=2",
        deployment!("web", 3, pod: [spread!("web", "kubernetes.io/hostname", "ScheduleAnyway")]),
        deployment!("mail", 2, pod: [spread!("mail", "kubernetes.io/hostname", "ScheduleAnyway")]),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, notes: &mut Notes) -> Vec<Finding> {
    for &(doubt, set) in analysis.fit.doubts.iter().sorted() {
        notes.about(KubeLintNote::Pending(doubt), [&analysis.sets[set].name]);
    }
    analysis.fit.unsatisfiable.iter().map(|problem| finding(analysis, problem)).collect()
}

fn finding(analysis: &Analysis, problem: &Unsatisfiable) -> Finding {
    let &Unsatisfiable { ref sets, pods, pending, ref core } = problem;
    let (cluster, set) = (&analysis.settled, &analysis.sets[sets[0]]);
    let capacity = core.resources.iter().map(|name| format!("the nodes' {}", resource_name(name)));
    let rules = core.rules.iter().map(|(_, kind)| kind.name().to_owned());
    let causes = rules.unique().chain(capacity).collect_vec();
    let given =
        if causes.is_empty() { String::new() } else { format!(", given {}", words::list(causes)) };
    let message = match pods.value {
        1 => format!("no placement has a node for {}{given}", set.name),
        all => format!("no placement has a node for all {} of {}{given}", set.count(all), set.name),
    };
    let mut finding = at_size(Finding::new(&DOC, message), set, pods)
        .subjects(analysis.sets.names(sets.iter().copied()))
        .detail(format!("The scheduler leaves {} without a node.", words::count(pending, "pod")));
    for (span, kind) in core.rules.iter().take(MOST_LABELS) {
        finding = finding.label(*span, kind.name());
    }
    for name in &core.resources {
        let request = set.spec.requests.sources.iter().filter(|source| *source.value == **name);
        finding = request
            .fold(finding, |finding, source| finding.label(source.span, "each needs this much"));
        finding.details.extend(balance(analysis, sets[0], pods.value, name));
    }
    if sets.len() > 1 {
        let others = words::list(analysis.sets.names(sets[1..].iter().copied()));
        finding = finding.detail(format!("This also involves {others}."));
    }
    let may_go = |set: &PodSet| cluster.class(set.class).admitted_pod.foreign_owner && !set.daemon;
    let is_assumed =
        |set: &PodSet| set.daemon && assumed_node_rules(cluster, set.class).next().is_some();
    let capacity_goes_to = |is_it: &dyn Fn(&PodSet) -> bool| {
        !core.resources.is_empty() && analysis.sets.iter().any(|(_, set)| is_it(set))
    };
    if capacity_goes_to(&may_go) {
        finding = finding
            .severity(Severity::Warning)
            .detail("Pods of Jobs or operators use some of the capacity, and may finish.");
    } else if capacity_goes_to(&is_assumed) {
        finding = finding
            .severity(Severity::Warning)
            .detail("DaemonSets use some of the capacity, and may run on fewer of the real nodes.");
    } else if sets.iter().any(|&id| analysis.sets[id].job) {
        finding = while_jobs_run(finding);
    }
    analysis.on_these_nodes(match counting_tainted_nodes(analysis, problem) {
        Some(rule) => {
            let template = PodTemplate::for_set(cluster, set);
            let candidate = template.and_then(|it| edits::honor_taints(&it, |span| span == rule));
            finding
                .detail("Nodes whose taints keep the pods off still count as empty domains.")
                .help("leave tainted nodes out of the count")
                .with_fix(candidate.map(|it| it.fix))
        }
        None if core.is_only_capacity() => analysis
            .within_pools(finding, set, HOSTNAME)
            .help("add nodes or use larger ones, or lower the requests or the replicas"),
        None => finding.help("relax one of these rules, or add nodes that meet them"),
    })
}

/// A spread constraint of the core, for which a domain counts whose nodes are all tainted.
fn counting_tainted_nodes(analysis: &Analysis, problem: &Unsatisfiable) -> Option<Span> {
    let (cluster, set) = (&analysis.settled, &analysis.sets[problem.sets[0]]);
    let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
    let tolerated =
        |node| cycle_state.class.nodes.untolerated(&cluster.node(node).conditions.taints).is_none();
    let spread = cycle_state.class.hard_spread.iter().find(|spread| {
        let key = cluster.topology().key(spread.term.key);
        let eligible = growth::nodes_and_possible(cluster)
            .filter(|&node| cycle_state.is_eligible(spread, node));
        let domains = eligible
            .into_grouping_map_by(|&node| key.domain(node))
            .fold(false, |open, _, node| open || tolerated(node));
        problem.core.rules.iter().any(|(span, _)| *span == spread.term.span)
            && domains.values().any(|open| !open)
    })?;
    Some(spread.term.span)
}

/// What all pods ask for against what all nodes have, if that alone shows it.
fn balance(analysis: &Analysis, grown: SetId, pods: u32, name: &str) -> Option<String> {
    let asked = analysis.sets.iter().map(|(id, set)| {
        let each = analysis.settled.class(set.class).usage.get(name);
        each * i128::from(if id == grown { pods } else { set.pods.value })
    });
    let (asked, capacity) = (asked.sum::<i128>(), growth::capacity(&analysis.settled, name));
    let [shown, of] = [asked, capacity].map(|amount| Resources::format(name, amount));
    (asked > capacity).then(|| {
        format!(
            "All pods together request {shown} {}, and all nodes have {of}.",
            resource_name(name)
        )
    })
}
