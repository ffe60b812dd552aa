//! `too-few-nodes`: more pods must be kept apart than there are nodes or zones for them.

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::fit::{Member, TooFewDomains};
use crate::kube::analysis::{Analysis, MOST_LABELS, PodRule, at_size, topology, while_jobs_run};
use crate::kube::model::HOSTNAME;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "too-few-nodes",
    severity: Severity::Error,
    summary: "More pods must be kept apart than there are nodes or zones for them",
    explanation: "\
        Under required anti-affinity or with a host port, each pod needs a node (or a zone) of its \
        own, and only the nodes that suit it count. The pods beyond that stay pending. So do those \
        of a spread constraint with fewer domains than its `minDomains`.\n\n\
        Add nodes, run fewer replicas, or make the rule preferred. If only an autoscaler's \
        maximum is too high, this is a warning.",
    bad: example!("--nodes 2", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
    good: example!("--nodes 4", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let finding = |problem: &TooFewDomains| match *problem {
        TooFewDomains::Apart { ref rule, port, ref members, domains } => {
            let finding = apart(analysis, rule.as_ref(), port, members, domains);
            let key = rule.as_ref().map_or(HOSTNAME, PodRule::key);
            analysis.within_pools(finding, &analysis.sets[members[0].set], key)
        }
        TooFewDomains::BelowMinDomains { set, pods, ref rule, min_domains, max_skew, domains } => {
            let (set, place) = (&analysis.sets[set], topology(rule.key()).to_string());
            let message = format!(
                "{} must spread over {min_domains} {place}s, and with only {domains} there is a place for {} of its {}",
                set.name,
                domains as u64 * u64::from(max_skew),
                set.count(pods.value)
            );
            let more = words::count(min_domains as usize - domains, &place);
            let template = PodTemplate::for_set(&analysis.settled, set);
            let edit = template.and_then(|it| it.set(rule.term.span, "minDomains", domains.max(1)));
            let finding = at_size(Finding::new(&DOC, message), set, pods);
            analysis
                .within_pools(finding, set, rule.key())
                .subject(set.name.to_string())
                .label(
                    rule.term.span,
                    format!("below minDomains, a {place} takes at most {max_skew}"),
                )
                .help(format!("add {more}, or lower `minDomains`"))
                .with_fix(edit.map(|edit| Fix::new(Safety::Unsafe, [edit])))
        }
    };
    analysis.fit.too_few_domains.iter().map(|it| analysis.on_these_nodes(finding(it))).collect()
}

fn apart(
    analysis: &Analysis,
    rule: Option<&PodRule>,
    port: Option<u16>,
    members: &[Member],
    domains: usize,
) -> Finding {
    let (sets, place) = (&analysis.sets, topology(rule.map_or(HOSTNAME, PodRule::key)).to_string());
    let size = |member: &Member| member.pods.value as usize;
    let needs: usize = members.iter().map(size).sum();
    let names = sets.names(members.iter().map(|member| member.set));
    let who = match members {
        [only] => format!("the {} of {}", sets[only.set].count(only.pods.value), names[0]),
        _ => format!("{needs} pods of {}", words::list(&names)),
    };
    let (why, other_way) = match port {
        None => (format!("a {place} of their own"), "make the rule preferred"),
        Some(port) => (
            format!("host port {port} on a node of their own"),
            "use a Service instead of the host port",
        ),
    };
    let have = words::count(domains, &place);
    let message = format!("{who} each need {why}, but only {have} can take them");
    let mut finding = Finding::new(&DOC, message).subjects(names);
    for &Member { set, pods, rule } in members.iter().take(MOST_LABELS) {
        finding = match pods.value < sets[set].pods.value {
            true => finding.label(pods.span, format!("these take up at least 1 {place}")),
            false => at_size(finding, &sets[set], pods),
        };
        finding = rule.into_iter().fold(finding, |it, span| it.label(span, "kept apart by this"));
    }
    if members.iter().filter(|member| !sets[member.set].job).map(size).sum::<usize>() <= domains {
        finding = while_jobs_run(finding);
    }
    let more = words::count(needs - domains, &place);
    finding
        .help(format!("add {more}, run fewer replicas, or {other_way}"))
        .with_fix(fix(analysis, rule, members, domains))
}

fn fix(
    analysis: &Analysis,
    rule: Option<&PodRule>,
    members: &[Member],
    domains: usize,
) -> Option<Fix> {
    let [only] = members else { return None };
    let set = &analysis.sets[only.set];
    if let Some(scaler) = &set.autoscaler
        && only.pods != set.pods
        && scaler.min.value as usize <= domains
        && !analysis.objects.is_made_primary(&set.name)
    {
        let edit =
            edits::object(&scaler.meta).set(&*format!("spec.{}", scaler.fields().1), domains);
        return Some(Fix::new(Safety::Unsafe, [edit]));
    }
    // A host port would go on keeping them apart.
    let rule = rule.filter(|_| set.spec.host_ports.is_empty())?;
    PodTemplate::for_set(&analysis.settled, set)?.make_preferred(rule.term.span)
}
