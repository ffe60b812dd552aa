//! `quorum-at-risk`: one node or zone may hold too many members of a quorum system.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{PodTemplate, Strength};
use crate::kube::analysis::quorums::{self, Concentration, Quorum, most_under_skew};
use crate::kube::analysis::{Analysis, MOST_LABELS, topology};
use crate::kube::model::{CONTROL_PLANE, Component, ZONE};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "quorum-at-risk",
    severity: Severity::Warning,
    summary: "One node or zone may hold so many members of a quorum system that the rest are no majority",
    explanation: "\
        etcd, ZooKeeper, Kafka's controllers and the like serve only while a majority of their \
        members runs. If the rules allow two of three members on one node, or in one of several \
        zones, then that one failure stops the system. A preferred or soft rule does not prevent \
        that.\n\n\
        Spread the members with a hard rule, over at least three nodes and zones. Two zones are \
        never enough, and two members tolerate no failure at all.\n\n\
        A quorum system is known by its operator, by its image together with a sign of clustering, \
        or by the annotation `ha-rules/needs: majority`.",
    bad: example!("--nodes 4", etcd!(3)),
    good: example!(
        "--nodes 4",
        etcd!(3, pod: [spread!("etcd", "kubernetes.io/hostname", "DoNotSchedule", "nodeTaintsPolicy: Honor")])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let is_judged = |&set: &_| {
        !analysis.is_excluded(set) && !analysis.objects.has_hidden_rules(&analysis.sets[set].name)
    };
    let quorums = quorums::all(analysis).into_iter().filter(|it| it.sets.iter().all(is_judged));
    let judge = |quorum: Quorum| {
        // Spreading over zones spreads over nodes too, so the zone comes first where that helps.
        let found = quorum.concentrations(analysis);
        let widest = found.iter().rfind(|it| can_be_spread(&quorum, it)).or(found.first())?;
        Some(finding(analysis, &quorum, widest))
    };
    quorums.filter_map(judge).chain(control_plane(analysis)).collect()
}

/// Static pods stay where they are, so only their present zones count.
fn control_plane(analysis: &Analysis) -> Option<Finding> {
    let cluster = &analysis.settled;
    let zone = |node| cluster.node(node).spec.labels.get(ZONE);
    let members = cluster.control_plane(Component::Etcd);
    let all = members.clone().count() as u32;
    let has_zones = !cluster.node_ids().filter_map(zone).all_equal();
    let by_zone = members.filter_map(|(it, node)| Some((zone(node?)?, it.span))).into_group_map();
    let (zone, held) = by_zone.into_iter().max_by_key(|(zone, held)| (held.len(), *zone))?;
    let needed = Component::Etcd.need().members(all);
    (has_zones && all > 1 && held.len() as u32 > all - needed).then_some(())?;
    let message = format!(
        "the zone {zone} holds {} of the {all} etcd members of {CONTROL_PLANE}, which needs {needed} to serve",
        held.len()
    );
    let finding = Finding::new(&DOC, message)
        .subject(CONTROL_PLANE)
        .help("run control plane nodes in at least three zones");
    Some(held.into_iter().fold(finding, |it, span| it.label(span, format!("runs in {zone}"))))
}

fn can_be_spread(quorum: &Quorum, found: &Concentration) -> bool {
    let domains = found.domains.map_or(quorum.members, |count| count as u32);
    most_under_skew(quorum.members, 1, 1, domains) <= quorum.spare()
}

fn finding(analysis: &Analysis, quorum: &Quorum, found: &Concentration) -> Finding {
    let (names, noun) = (analysis.sets.names(quorum.sets.iter().copied()), topology(found.key));
    let (members, needed) = (quorum.members, quorum.members - quorum.spare());
    let message = format!(
        "one {noun} may hold {} of the {members} members of {}, which needs {needed} to serve",
        found.held,
        words::list(&names)
    );
    let mut finding = Finding::new(&DOC, message).subjects(names);
    for set in quorum.sets.iter().map(|&set| &analysis.sets[set]).take(MOST_LABELS) {
        finding = finding.label(set.pods.span, words::count(set.pods.value, "member"));
    }
    if finding.labels.iter().all(|label| label.span != quorum.need.need.span) {
        finding = finding.label(quorum.need.need.span, quorum.need.basis.describe());
    }
    if let Some(name) = &found.name {
        finding = analysis
            .on_these_nodes(finding.detail(format!("No hard rule keeps that many out of {name}.")));
    }
    match quorum.spare() {
        0 => finding.help("add members: it cannot lose even one"),
        spare if !can_be_spread(quorum, found) => finding.help(format!(
            "spread them over at least {} {noun}s; they can use only {}",
            members.div_ceil(spare),
            found.domains.unwrap_or_default()
        )),
        _ => finding
            .help(format!("spread them over the {noun}s with a hard rule"))
            .with_fix(spread(analysis, quorum, found.key)),
    }
}

/// The members of several workloads would need one selector for all, which only their author can write.
fn spread(analysis: &Analysis, quorum: &Quorum, key: &str) -> Option<Fix> {
    let (cluster, [set]) = (&analysis.settled, &quorum.sets[..]) else { return None };
    let id = analysis.sets[*set].workload?;
    let edit = PodTemplate::for_workload(cluster, id)?.spread(
        cluster.workload(id),
        key,
        Strength::Required,
    );
    Some(Fix::new(Safety::Safe, [edit]))
}
