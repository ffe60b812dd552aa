//! The words for why a pod has no node.

use itertools::Itertools;

use crate::finding::{Diagnosis, Finding, Label, ObstacleKind, resource_name};
use crate::source::Span;
use crate::words;

/// Ends each message with its diagnosis, and labels the rules that the diagnosis names.
pub fn word_diagnoses(findings: &mut [Finding]) {
    for finding in findings {
        let Some(diagnosis) = &finding.diagnosis else { continue };
        finding.message = format!("{}: {}", finding.message, clause(diagnosis));
        let labels = places(diagnosis).into_iter().map(|(span, text)| Label { span, text });
        let after_main = finding.labels.len().min(1);
        finding.labels.splice(after_main..after_main, labels);
    }
}

/// With a lower-case start and no full stop.
pub(super) fn clause(diagnosis: &Diagnosis) -> String {
    let names = || {
        let names = diagnosis.obstacles().iter().map(|obstacle| name(&obstacle.kind));
        words::list(names.unique())
    };
    match diagnosis {
        Diagnosis::Gated(_) => "a scheduling gate holds the pod back".to_owned(),
        Diagnosis::NoNodeLeft => "no node is left".to_owned(),
        Diagnosis::OwnPodsEverywhere { domains: 1, topology, .. } => {
            format!("the only available {topology} already runs one of its pods")
        }
        Diagnosis::OwnPodsEverywhere { domains, topology, .. } => {
            format!("each of the {domains} available {topology}s already runs one of its pods")
        }
        Diagnosis::NoSuitableNode(_) | Diagnosis::Blocked(_) => {
            format!("no node can take the pod, because of {}", names())
        }
    }
}

/// Where each obstacle is written, with a few words.
pub(super) fn places(diagnosis: &Diagnosis) -> Vec<(Span, String)> {
    if let Diagnosis::Gated(gate) = diagnosis {
        return vec![(*gate, "nothing in the input removes this gate".to_owned())];
    }
    let written = diagnosis.obstacles().iter().filter_map(|it| Some((it.span?, label(&it.kind))));
    written.unique_by(|(span, _)| *span).collect()
}

fn name(kind: &ObstacleKind) -> String {
    match kind {
        ObstacleKind::Cordon => "a cordon".to_owned(),
        ObstacleKind::Taint => "a taint".to_owned(),
        ObstacleKind::NodeSelector => "its node selector or node affinity".to_owned(),
        ObstacleKind::VolumeLocation => "the location of its volume".to_owned(),
        ObstacleKind::AssumedVolumeLocation => {
            "the assumed zone of its volume (see --volumes)".to_owned()
        }
        ObstacleKind::NoVolume => "a claim that gets no volume".to_owned(),
        ObstacleKind::VolumeLimit => "the limit on attached volumes".to_owned(),
        ObstacleKind::VolumeInUse => "a volume that another pod mounts".to_owned(),
        ObstacleKind::PoolAtMaximum => "the maximum of a node pool".to_owned(),
        ObstacleKind::HostPort => "its host port".to_owned(),
        ObstacleKind::Resource(name) => format!("a lack of {}", resource_name(name)),
        ObstacleKind::Spread(by) => format!("its spread constraint by {by}"),
        ObstacleKind::Affinity(by) => format!("its pod affinity by {by}"),
        ObstacleKind::AntiAffinity(by) => format!("its anti-affinity by {by}"),
        ObstacleKind::OthersAntiAffinity(by) => format!("the anti-affinity of other pods by {by}"),
    }
}

fn label(kind: &ObstacleKind) -> String {
    match kind {
        ObstacleKind::Cordon => "this node is cordoned".to_owned(),
        ObstacleKind::Taint => "the pod does not tolerate this".to_owned(),
        ObstacleKind::NodeSelector => "this limits its nodes".to_owned(),
        ObstacleKind::VolumeLocation => "its volume is only here".to_owned(),
        ObstacleKind::AssumedVolumeLocation => {
            "this volume is assumed to stay in its zone".to_owned()
        }
        ObstacleKind::NoVolume => "no volume can be bound to this".to_owned(),
        ObstacleKind::VolumeLimit => "this is one volume too many".to_owned(),
        ObstacleKind::VolumeInUse => "only one pod at a time can mount this".to_owned(),
        ObstacleKind::PoolAtMaximum => "the pool can have no more nodes".to_owned(),
        ObstacleKind::HostPort => "only one pod on a node can use this port".to_owned(),
        ObstacleKind::Resource(_) => "a new pod needs this much".to_owned(),
        ObstacleKind::Spread(by) => format!("a new pod would exceed this skew by {by}"),
        ObstacleKind::Affinity(by) => format!("a new pod must share a {by} with these pods"),
        ObstacleKind::AntiAffinity(by) => {
            format!("a new pod must not share a {by} with these pods")
        }
        ObstacleKind::OthersAntiAffinity(by) => format!("this keeps a new pod out of the {by}"),
    }
}
