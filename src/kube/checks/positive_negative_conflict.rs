//! `positive-negative-conflict`: pods that must be both together and apart.

use itertools::Itertools;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::fit::Conflict;
use crate::kube::analysis::{Analysis, at_size, topology};

static DOC: CheckDoc = CheckDoc {
    code: "positive-negative-conflict",
    severity: Severity::Error,
    summary: "Required affinity puts pods together, directly or through a chain, that required anti-affinity keeps apart",
    explanation: "\
        No cluster can meet both rules, so some of the pods stay pending however many nodes there \
        are. It also happens within one workload: replicas that must be apart cannot all sit beside \
        a partner that has one pod.\n\n\
        Remove one of the rules, or make it preferred. A chain is followed only while each term \
        matches one workload of the input.",
    bad: example!(
        "",
        deployment!("web", 1, pod: [required!(podAffinity: "cache", podAntiAffinity: "db")]),
        deployment!("cache", 1, pod: [required!(podAffinity: "db")]),
        deployment!("db", 1),
    ),
    good: example!(
        "",
        deployment!("web", 1, pod: [required!(podAffinity: "cache")]),
        deployment!("cache", 1, pod: [required!(podAffinity: "db")]),
        deployment!("db", 1),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    analysis.fit.conflicts.iter().map(|conflict| finding(analysis, conflict)).collect()
}

fn finding(analysis: &Analysis, conflict: &Conflict) -> Finding {
    let &Conflict { a, b, ref apart, together: ref links } = conflict;
    let (sets, place) = (&analysis.sets, topology(apart.key()));
    let who = match a == b {
        true => format!("the pods of {}", sets[a].name),
        false => format!("{} and {}", sets[a].name, sets[b].name),
    };
    let message = format!("{who} must share a {place}, and must not");
    let mut finding = Finding::new(&DOC, message)
        .subjects(sets.names([a, b].into_iter().chain(links.iter().map(|link| link.to))))
        .label(apart.term.span, "this keeps them apart")
        .help("remove one of these rules, or make it preferred");
    for link in links {
        let (from, to) = (&sets[link.from].name.name, &sets[link.to].name.name);
        let text = if link.from == link.to { "its own pods" } else { &**to };
        finding = finding.label(link.span, format!("this keeps {from} beside {text}"));
    }
    let end = links.last().map(|link| &sets[link.to]).filter(|end| end.pods.value == 1);
    if let Some(end) = end.filter(|end| ![a, b].iter().any(|&id| sets[id].name == end.name)) {
        finding = finding.detail(format!("All must join the one pod of {}.", end.name));
    } else if links.len() > 1 {
        let steps =
            links.iter().map(|it| format!("{} needs {}", sets[it.from].name, sets[it.to].name));
        finding = finding.detail(format!("It follows from a chain: {}.", steps.format(", and ")));
    }
    if a == b {
        let size = sets[a].grows_to().filter(|_| sets[a].pods.value == 1).unwrap_or(sets[a].pods);
        finding = at_size(finding, &sets[a], size);
    }
    let one_sided = a == b || sets[b].avoids(a, apart.key()).is_none();
    let template = PodTemplate::for_set(&analysis.settled, &sets[a]).filter(|_| one_sided);
    finding.with_fix(template.and_then(|it| it.make_preferred(apart.term.span)))
}
