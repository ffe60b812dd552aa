//! `unsatisfiable`: no placement at all meets the rules, though each alone could.

use itertools::Itertools;

use super::blame::{Blame, blame};
use super::context::scaled;
use super::fix::{self, Patch};
use super::obstacles::{Obstacles, resource};
use super::shared::{MOST_LABELS, at_size, headcount, while_jobs_run};
use super::solver::Solver;
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::assumptions::about;
use crate::kube::model::Resources;
use crate::kube::pod_sets::{Aim, PodRule, PodSet, SetId};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Cluster, PodId};
use crate::meta::Located;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unsatisfiable",
    severity: Severity::Error,
    summary: "No placement at all has a node for every pod, though each rule alone could be met",
    explanation: "\
        The scheduler leaves a pod pending, and a search shows that no other arrangement would do \
        better. The finding names the few rules that are to blame, or the resource that runs out.\n\n\
        Where an arrangement exists that the scheduler misses, or the search gives up, there is a \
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

const LACKS_PARTNER: &str =
    "These pods must run beside others that the input lacks, so their fit is not judged";
const CIRCLE: &str =
    "Each of these must run beside another of them, so on an empty cluster none can be the first";
const WAITS: &str =
    "These pods, of no workload or of negative priority, are pending until others make room";
const MAY_NOT_MEET: &str = "These pods do not fit together on the made-up nodes, but their node selectors may send them to different real ones";

fn run(context: &mut Context, notes: &mut Notes) -> Vec<Finding> {
    let (mut solver, mut blames, mut remarks) =
        (Solver::default(), Vec::<Blame>::new(), Vec::new());
    for id in context.unexplained() {
        let (cluster, set, pod) = (&context.settled, &context.sets[id], context.pending(id)[0]);
        if context.explained.contains(&id) || context.is_surging(id) {
            continue;
        }
        let partners = context.sets.partners(id).collect_vec();
        let is_absent = |other: SetId| {
            cluster.pod_index().members(context.sets[other].class).healthy == 0
                && !context.pending(other).is_empty()
        };
        let needs_partner = set.required(Aim::Together).next().is_some();
        if needs_partner && partners.is_empty() {
            remarks.push((LACKS_PARTNER, id));
        } else if needs_partner && partners.iter().all(|&other| other != id && is_absent(other)) {
            // What keeps its partners out is the cause, unless that is this very set.
            let is_circle = context.sets.chain(id, |_| true).last().is_some_and(|it| it.to == id);
            remarks.extend(is_circle.then_some((CIRCLE, id)));
        } else if cluster.class(set.class).priority < 0
            && !Obstacles::of(cluster, pod).lacking().is_empty()
        {
            remarks.push((WAITS, id));
        } else if let Some(shared) =
            blames.iter_mut().find(|it| it.is_of_room() && wants(cluster, pod, it))
        {
            shared.sets.push(id);
        } else {
            match blame(cluster, &context.sets, id, pod, &mut solver) {
                Ok(blame) if blame.is_of_room() && set.workload.is_none() => {
                    remarks.push((WAITS, id))
                }
                Ok(blame) if blame.sets.iter().any(|&other| context.may_never_meet(id, other)) => {
                    remarks.push((MAY_NOT_MEET, id))
                }
                Ok(blame) => {
                    context.explained.extend(&blame.sets);
                    blames.push(blame);
                }
                Err(remark) => remarks.push((remark, id)),
            }
        }
        context.explained.insert(id);
    }
    // Their pods run, as a dump has them, but a rollout or a failure would seem to find no place.
    let unpartnered =
        context.running().filter(|(_, set, _)| is_partner_unseen(&context.settled, set.class));
    for id in unpartnered.map(|(id, ..)| id).collect_vec() {
        remarks.push((LACKS_PARTNER, id));
        context.explained.insert(id);
    }
    for (remark, sets) in remarks.into_iter().into_group_map().into_iter().sorted() {
        about(notes, remark, context.sets.names(sets));
    }
    context.out_of_room = blames.iter().any(Blame::is_of_room);
    let mut findings =
        blames.iter().map(|it| finding(context, it, context.sets[it.sets[0]].pods)).collect_vec();
    if !context.is_large && !context.out_of_room {
        findings.extend(at_maximum(context, &mut solver));
    }
    findings
}

/// Whether no node of the input has the pod that it must be beside, and not because that is scaled to 0.
fn is_partner_unseen(cluster: &Cluster, class: ClassId) -> bool {
    let (pod_index, Some(term)) = (cluster.pod_index(), cluster.class(class).affinity.first())
    else {
        return false;
    };
    let partners = pod_index.query(term.query);
    let exists = |&other: &ClassId| pod_index.members(other).existing > 0;
    partners.bound.iter().len() == 0
        && (partners.classes.is_empty() || partners.classes.iter().any(exists))
}

/// Whether the pod waits for a resource that is already known to run out.
fn wants(cluster: &Cluster, pod: PodId, blame: &Blame) -> bool {
    let lacking = Obstacles::of(cluster, pod).lacking();
    cluster.pod(pod).member.is_some()
        && blame.resources.iter().any(|name| lacking.iter().any(|it| it == resource(name)))
}

fn at_maximum(context: &mut Context, solver: &mut Solver) -> Vec<Finding> {
    let growing = context.running().filter(|(id, ..)| !context.explained_at_max.contains(id));
    let growing = growing.filter_map(|(id, set, workload)| Some((id, workload, set.grows_to()?)));
    let mut findings = Vec::new();
    for (id, workload, max) in growing.collect_vec() {
        let sets = &context.sets;
        let found = scaled(&mut context.settled, workload, max.value, |cluster| {
            blame(cluster, sets, id, cluster.first_pending(workload)?, solver).ok()
        });
        if let Some(blame) =
            found.filter(|it| !it.sets.iter().any(|&other| context.may_never_meet(id, other)))
        {
            findings.push(finding(context, &blame, max));
            context.explained_at_max.insert(id);
        }
    }
    findings
}

fn finding(context: &Context, blame: &Blame, pods: Located<u32>) -> Finding {
    let (cluster, set) = (&context.settled, &context.sets[blame.sets[0]]);
    let room = blame.resources.iter().map(|name| format!("the nodes' {}", resource(name)));
    let causes =
        blame.rules.iter().map(|(_, text)| (*text).to_owned()).unique().chain(room).collect_vec();
    let given =
        if causes.is_empty() { String::new() } else { format!(", given {}", words::list(causes)) };
    let message = match pods.value {
        1 => format!("no placement has a node for {}{given}", set.name),
        all => format!(
            "no placement has a node for all {} of {}{given}",
            headcount(set, all),
            set.name
        ),
    };
    let mut finding = at_size(Finding::new(&DOC, message), set, pods)
        .subjects(context.sets.names(blame.sets.iter().copied()))
        .detail(format!(
            "The scheduler leaves {} without a node.",
            words::count(blame.pending, "pod")
        ));
    for (span, text) in blame.rules.iter().take(MOST_LABELS) {
        finding = finding.label(*span, *text);
    }
    for name in &blame.resources {
        let request = set.spec.requests.sources.iter().filter(|source| *source.value == **name);
        finding = request
            .fold(finding, |finding, source| finding.label(source.span, "each needs this much"));
        finding.details.extend(balance(context, blame.sets[0], pods.value, name));
    }
    if blame.sets.len() > 1 {
        let others = words::list(context.sets.names(blame.sets[1..].iter().copied()));
        finding = finding.detail(format!("This also involves {others}."));
    }
    let may_go = |set: &PodSet| cluster.class(set.class).admitted_pod.foreign_owner && !set.daemon;
    if !blame.resources.is_empty() && context.sets.iter().any(|(_, set)| may_go(set)) {
        finding = finding
            .severity(Severity::Warning)
            .detail("Pods of Jobs or operators take up some of the room, and may go.");
    } else if !blame.resources.is_empty()
        && context
            .sets
            .iter()
            .any(|(id, set)| set.daemon && context.open_rules(id).next().is_some())
    {
        finding = finding
            .severity(Severity::Warning)
            .detail("DaemonSets take up some of the room, and may run on fewer of the real nodes.");
    } else if blame.sets.iter().any(|&id| context.sets[id].job) {
        finding = while_jobs_run(finding);
    }
    context.on_these_nodes(match counting_tainted_nodes(context, blame) {
        Some(rule) => finding
            .detail("Nodes whose taints keep the pods off still count as empty domains.")
            .help("leave tainted nodes out of the count")
            .offer(fix::of_rule(context, blame.sets[0], rule, "nodeTaintsPolicy: Honor")),
        None if blame.is_of_room() => {
            finding.help("add nodes or use larger ones, or lower the requests or the replicas")
        }
        None => finding.help("loosen one of these rules, or add nodes that meet them"),
    })
}

/// A spread constraint to blame, for which a domain counts whose nodes are all tainted.
fn counting_tainted_nodes<'a>(context: &'a Context, blame: &Blame) -> Option<&'a PodRule> {
    let (cluster, set) = (&context.settled, &context.sets[blame.sets[0]]);
    let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
    let tolerated =
        |node| cycle_state.class.nodes.untolerated(&cluster.node(node).conditions.taints).is_none();
    let spread = cycle_state.class.hard_spread.iter().find(|spread| {
        let key = cluster.topology().key(spread.term.key);
        let eligible = cluster.node_ids().filter(|&node| cycle_state.is_eligible(spread, node));
        let domains = eligible
            .into_grouping_map_by(|&node| key.domain(node))
            .fold(false, |open, _, node| open || tolerated(node));
        blame.rules.iter().any(|(span, _)| *span == spread.term.span)
            && domains.values().any(|open| !open)
    })?;
    set.required(Aim::Spread).find(|rule| rule.term.span == spread.term.span)
}

/// What all pods ask for against what all nodes have, if that alone shows it.
fn balance(context: &Context, grown: SetId, pods: u32, name: &str) -> Option<String> {
    let asked = context.sets.iter().map(|(id, set)| {
        let each = context.settled.class(set.class).usage.get(name);
        each * i128::from(if id == grown { pods } else { set.pods.value })
    });
    let room = context.objects.nodes.iter().map(|node| node.room.get(name));
    let (asked, room) = (asked.sum::<i128>(), room.sum::<i128>());
    let [shown, of] = [asked, room].map(|amount| Resources::format(name, amount));
    (asked > room).then(|| {
        format!("All pods together ask for {shown} {}, and all nodes have {of}.", resource(name))
    })
}
