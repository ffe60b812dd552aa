//! `too-few-nodes`: more pods must be kept apart than there are nodes or zones for them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::crowd::{Barrier, Crowd, Crowds};
use super::fix::{self, Patch};
use super::shared::{MOST_LABELS, at_size, domain, headcount, while_jobs_run};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::pod_sets::{Aim, SetId};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::meta::Located;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "too-few-nodes",
    severity: Severity::Error,
    summary: "More pods must be kept apart than there are nodes or zones for them",
    explanation: "\
        Under required anti-affinity or with a host port, each pod needs a node (or a zone) of its \
        own, and only the nodes that suit it count. The pods beyond that stay pending. So do those \
        of a spread constraint with fewer domains than its `minDomains`.\n\n\
        Add nodes, run fewer replicas, or make the rule a preference. If only an autoscaler's \
        maximum is too high, this is a warning.",
    bad: example!("--nodes 2", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
    good: example!("--nodes 4", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !context.has_nodes() {
        return findings;
    }
    for (together, at_max) in [(false, false), (true, false), (false, true), (true, true)] {
        let (crowds, mut told, mut tried) =
            (Crowds::new(context), FxHashSet::default(), FxHashSet::default());
        for (id, set) in context.sets.iter() {
            let Some(pods) = (if at_max { set.grows_to() } else { Some(set.pods) }) else {
                continue;
            };
            if context.explained.contains(&id) || at_max && context.explained_at_max.contains(&id) {
                continue;
            }
            let waits = |other| at_max || !context.pending(other).is_empty();
            for barrier in crowds.barriers(id) {
                let worth_a_count = waits(id) || together && crowds.behind(barrier).any(waits);
                if told.contains(&id) || tried.contains(&(id, barrier.key())) || !worth_a_count {
                    continue;
                }
                let alone = crowds.alone(id, barrier, pods);
                let crowd = if together { crowds.grown(alone) } else { alone };
                if let Some(domains) = crowd.shortage(context) {
                    findings.push(crowded(context, &crowd, domains));
                    told.extend(crowd.sets());
                } else if !at_max && crowd.members.len() > 2 {
                    tried.extend(
                        crowd.sets().filter(|&other| other != id).map(|it| (it, barrier.key())),
                    );
                }
            }
            if !together
                && waits(id)
                && !told.contains(&id)
                && let Some(finding) = below_min_domains(context, id, pods)
            {
                findings.push(finding);
                told.insert(id);
            }
        }
        if at_max { context.explained_at_max.extend(told) } else { context.explained.extend(told) }
    }
    findings.into_iter().map(|finding| context.on_these_nodes(finding)).collect()
}

fn crowded(context: &Context, crowd: &Crowd, domains: usize) -> Finding {
    let (sets, needs, place) = (&context.sets, crowd.needs(), domain(crowd.barrier.key()));
    let (first, names) = (crowd.members[0].0, sets.names(crowd.sets()));
    let alone = crowd.members.len() == 1;
    let who = match alone {
        true => format!("the {} of {}", headcount(&sets[first], needs as u32), names[0]),
        false => format!("{needs} pods of {}", words::list(&names)),
    };
    let why = match crowd.barrier {
        Barrier::Term(_) => format!("each need a {place} of their own"),
        Barrier::Port(port) => format!("each need host port {} on a node of their own", port.port),
    };
    let have = words::count(domains, &place);
    let mut finding =
        Finding::new(&DOC, format!("{who} {why}, but only {have} can take them")).subjects(names);
    for &(id, pods) in crowd.members.iter().take(MOST_LABELS) {
        finding = match pods.value < sets[id].pods.value {
            true => finding.label(pods.span, format!("these take up at least 1 {place}")),
            false => at_size(finding, &sets[id], pods),
        };
        let rule = crowd.sets().find_map(|other| crowd.barrier.between(context, id, other));
        finding = rule
            .into_iter()
            .fold(finding, |finding, span| finding.label(span, "kept apart by this"));
    }
    let jobs = crowd.members.iter().filter(|&&(id, _)| sets[id].job);
    if needs - jobs.map(|(_, pods)| pods.value as usize).sum::<usize>() <= domains {
        finding = while_jobs_run(finding);
    }
    let more = words::count(needs - domains, &place);
    let (other_way, fix) = match crowd.barrier {
        Barrier::Term(rule) => ("make the rule a preference", fix::loosened(context, first, rule)),
        Barrier::Port(_) => ("use a Service instead of the host port", None),
    };
    let finding = finding.help(format!("add {more}, run fewer replicas, or {other_way}"));
    match sets[first].autoscaler.as_ref().filter(|it| {
        alone && crowd.members[0].1 != sets[first].pods && it.min.value as usize <= domains
    }) {
        Some(scaler) if !context.objects.is_made_primary(&sets[first].name) => {
            finding.patch(&scaler.meta.name, "spec", &format!("{}: {domains}", scaler.fields().1))
        }
        // A host port would go on keeping them apart.
        _ => finding.offer(fix.filter(|_| alone && sets[first].spec.host_ports.is_empty())),
    }
}

/// With fewer domains than `minDomains`, each takes no more than `maxSkew` pods.
fn below_min_domains(context: &Context, id: SetId, pods: Located<u32>) -> Option<Finding> {
    let (cluster, set) = (&context.settled, &context.sets[id]);
    let constraints = cluster.class(set.class).hard_spread.iter();
    constraints.filter(|it| it.min_domains > 1 && it.counts_pods && !set.daemon).find_map(|spread| {
        let rule = set.required(Aim::Spread).find(|rule| rule.term.span == spread.term.span && rule.selects(id))?;
        let (cycle_state, key) = (CycleState::new(cluster, PodInfo::new(set.class)), cluster.topology().key(spread.term.key));
        let eligible = cluster.node_ids().filter(|&node| cycle_state.is_eligible(spread, node));
        let domains = eligible.map(|node| key.domain(node)).unique().take(spread.min_domains as usize).count();
        let (room, place) = (domains as u64 * u64::from(spread.max_skew), domain(rule.key()));
        if domains >= spread.min_domains as usize || room >= pods.value.into() {
            return None;
        }
        let message = format!(
            "{} must spread over {} {place}s, and with only {domains} there is room for {room} of its {}",
            set.name, spread.min_domains, headcount(set, pods.value)
        );
        let more = words::count(spread.min_domains as usize - domains, &place);
        let finding = at_size(Finding::new(&DOC, message), set, pods)
            .subject(set.name.to_string())
            .label(rule.term.span, format!("below minDomains, a {place} takes at most {}", spread.max_skew))
            .help(format!("add {more}, or lower `minDomains`"));
        Some(finding.offer(fix::of_rule(context, id, rule, &format!("minDomains: {}", domains.max(1)))))
    })
}
