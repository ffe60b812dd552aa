//! The words for the cause of a loss.

use super::diagnosis;
use crate::source::Span;
use crate::verify::{Cause, DependencyCause, KubeCause, PdbRef};
use crate::words;

/// A clause with a lower-case start and no full stop.
pub fn summary(cause: &Cause) -> String {
    let cause = match cause {
        Cause::Kube(cause) => cause,
        Cause::Dependency(cause) => return chain(cause),
        Cause::GuestsDown { why, then } => return format!("{why}, and {}", summary(then)),
        Cause::Worded { summary, .. } => return summary.clone(),
    };
    let fixed = match cause {
        KubeCause::NoNode { diagnosis, .. } => return diagnosis::clause(diagnosis),
        KubeCause::PdbWaits(pdb, why) => {
            return format!(
                "{} waits for a replacement pod, and {}",
                pdb.id,
                diagnosis::clause(why)
            );
        }
        KubeCause::PdbAllowsNoEviction(pdb) => return format!("{} allows no eviction", pdb.id),
        KubeCause::SeveralPdbs(pdbs) => {
            let names = words::list(pdbs.iter().map(|pdb| &pdb.id));
            return format!("more than one PodDisruptionBudget selects it: {names}");
        }
        KubeCause::WebhookDown { name, .. } => {
            return format!("the webhook {name} has no backend left");
        }
        KubeCause::NeedAboveReplicas { needed, .. } => {
            return format!("it needs {}, and has fewer replicas", words::count(*needed, "pod"));
        }
        KubeCause::NotSpread => "no hard rule keeps its pods far enough apart",
        KubeCause::NoPdb => "no PodDisruptionBudget keeps its pods from being evicted together",
        KubeCause::OldPodsStopFirst => "the rollout stops its pods before others are ready",
        KubeCause::Preempted => {
            "a pod of higher priority preempts it, and no controller replaces it"
        }
        KubeCause::NoMorePods(why) => {
            why.as_deref().unwrap_or("its controller creates no more pods")
        }
        KubeCause::StaysOnNode => "it stays on the node",
        KubeCause::ControlPlaneDown => "the control plane is down, so no pod is replaced",
        KubeCause::EtcdLost => "etcd has no majority of its static pods left",
        KubeCause::ApiServersLost => "no API server is left",
    };
    fixed.to_owned()
}

/// `db is down because ...; api depends on db, and web on api`
fn chain(DependencyCause { chain, is_down, root }: &DependencyCause) -> String {
    let Some((first, others)) = chain.split_first() else { return String::new() };
    let state = if *is_down { "down" } else { "interrupted" };
    let why = root.as_ref().map_or("it has no second replica".to_owned(), summary);
    let others: String =
        others.iter().map(|it| format!(", and {} on {}", it.service, it.on)).collect();
    format!("{} is {state} because {why}; {} depends on it{others}", first.on, first.service)
}

/// Where the rules are written, each with a few words.
pub fn places(cause: &Cause) -> Vec<(Span, String)> {
    let cause = match cause {
        Cause::Kube(cause) => cause,
        Cause::Dependency(cause) => {
            let links = cause.chain.iter().map(|it| (it.span, format!("depends on {}", it.on)));
            return cause.root.iter().flat_map(places).chain(links).collect();
        }
        Cause::GuestsDown { then, .. } => return places(then),
        Cause::Worded { places, .. } => return places.clone(),
    };
    let limit = |pdb: &PdbRef| {
        pdb.limit.clone().unwrap_or((pdb.name_span, "the PodDisruptionBudget".to_owned()))
    };
    match cause {
        KubeCause::NoNode { diagnosis, old_pods_stay } => {
            let strategy =
                old_pods_stay.map(|span| (span, "the old pods stay meanwhile".to_owned()));
            diagnosis::places(diagnosis).into_iter().chain(strategy).collect()
        }
        KubeCause::PdbWaits(pdb, why) => {
            diagnosis::places(why).into_iter().chain([limit(pdb)]).collect()
        }
        KubeCause::PdbAllowsNoEviction(pdb) => vec![limit(pdb)],
        KubeCause::SeveralPdbs(pdbs) => pdbs.iter().map(limit).collect(),
        KubeCause::WebhookDown { span, .. } => vec![(*span, "it fails closed".to_owned())],
        KubeCause::NeedAboveReplicas { span: Some(span), .. } => {
            vec![(*span, "this says what it needs".to_owned())]
        }
        _ => Vec::new(),
    }
}
