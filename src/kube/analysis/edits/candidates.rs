//! Small edits that may save a workload in a rollout, a drain or a failure.

use itertools::Itertools;

use super::template::{PodTemplate, Strength, object};
use crate::edit::{Edit, Fix, KeyPath, Safety, Value};
use crate::kube::controllers;
use crate::kube::model::{
    Avoidance, Controller, Delivery, PREFERRED, Pdb, PdbLimit, REQUIRED, ROLLOUT_HASH,
    TEMPLATE_HASH, Workload,
};
use crate::kube::state::{Cluster, WorkloadId};
use crate::source::Span;

pub struct Candidate {
    /// An imperative with a lower-case start, which names no object.
    pub action: String,
    /// The line that it changes, or the nearest.
    pub place: Span,
    pub fix: Fix,
}

impl Candidate {
    fn new(action: impl Into<String>, place: Span, safety: Safety, edits: Vec<Edit>) -> Self {
        Self { action: action.into(), place, fix: Fix::new(safety, edits) }
    }

    fn and(&self, other: &Self) -> Self {
        let action = format!("{} and {}", self.action, other.action);
        Self { action, place: self.place, fix: self.fix.clone().and(other.fix.clone()) }
    }
}

/// For a rollout that is stuck at this many `pods`. Those that give up least come first.
pub fn for_rollout(cluster: &Cluster, id: WorkloadId, pods: u32) -> Vec<Candidate> {
    let state = cluster.workload(id);
    if state.inferred {
        return Vec::new();
    }
    let one_unavailable = stop_old_pod_first(&state.spec, pods, true);
    let no_surge = stop_old_pod_first(&state.spec, pods, false);
    let preferred = prefer_strategy_anti_affinity(&state.spec);
    let own_side = own_side_only(cluster, id).filter(|_| !controllers::rolls_plainly(cluster, id));
    let pairs = own_side.iter().cartesian_product(one_unavailable.iter().chain(&preferred));
    let pairs = pairs.map(|(first, second)| first.and(second)).collect_vec();
    [one_unavailable, no_surge, preferred, own_side].into_iter().flatten().chain(pairs).collect()
}

fn stop_old_pod_first(workload: &Workload, pods: u32, keeps_surge: bool) -> Option<Candidate> {
    let path = KeyPath::from(match &workload.controller {
        Controller::Deployment { .. } => "spec.strategy.rollingUpdate",
        // The API server refuses a DaemonSet that has both.
        Controller::DaemonSet { .. } if !keeps_surge => "spec.updateStrategy.rollingUpdate",
        Controller::Rollout(_) => "spec.strategy.canary",
        _ => return None,
    });
    let (rolling, target) = (workload.rolling()?, object(&workload.meta));
    let no_surge = (!keeps_surge).then(|| target.set(path.clone().key("maxSurge"), 0));
    let edits = no_surge.into_iter().chain([target.set(path.key("maxUnavailable"), 1)]);
    let action = match keeps_surge {
        true => "set `maxUnavailable: 1`",
        false => "set `maxSurge: 0` and `maxUnavailable: 1`",
    };
    // With one replica, every release then has downtime.
    let safety = if pods == 1 && !workload.is_daemon_set() { Safety::Unsafe } else { Safety::Safe };
    let place = rolling.max_unavailable.map_or(rolling.span, |written| written.span);
    Some(Candidate::new(action, place, safety, edits.collect()))
}

fn prefer_strategy_anti_affinity(workload: &Workload) -> Option<Candidate> {
    let (rollout, target) = (workload.argo()?, object(&workload.meta));
    let written = rollout.anti_affinity.filter(|how| how.value == Avoidance::Required)?;
    let is_blue_green = matches!(rollout.strategy.value, Delivery::BlueGreen { .. });
    let strategy = if is_blue_green { "blueGreen" } else { "canary" };
    let path = KeyPath::from("spec.strategy").key(strategy).key("antiAffinity");
    let edits = vec![
        target.remove(path.clone().key(REQUIRED)),
        target.set(path.key(PREFERRED), Value::map([("weight", 100.into())])),
    ];
    let action = "make the strategy's anti-affinity preferred";
    Some(Candidate::new(action, written.span, Safety::Unsafe, edits))
}

/// Limits each required anti-affinity term on the workload's own pods to one side of the release.
fn own_side_only(cluster: &Cluster, id: WorkloadId) -> Option<Candidate> {
    let (objects, workload) = (cluster.objects(), &cluster.workload(id).spec);
    let flagger_label = objects
        .release_of(&workload.meta.name)
        .and_then(|_| objects.flagger.chosen_label(workload));
    let key = match flagger_label {
        _ if workload.argo().is_some() => ROLLOUT_HASH,
        Some(chosen) => &chosen.key,
        None => TEMPLATE_HASH,
    };
    let (template, labels) = (PodTemplate::for_workload(cluster, id)?, &workload.template.labels);
    let terms = template.spec().anti_affinity.required.iter().filter(|term| {
        // The API server refuses a key that the selector has too.
        term.pods.for_pod(labels).is_some_and(|selector| {
            selector.matches(labels) && selector.requirements.iter().all(|it| &*it.key != key)
        }) && term.pods.match_label_keys.iter().all(|had| &**had != key)
    });
    let place = terms.clone().next()?.span;
    let edits = terms.map(|it| template.match_label_key(it.span, &it.pods.match_label_keys, key));
    let action = "let old and new pods share a node";
    Some(Candidate::new(action, place, Safety::Unsafe, edits.collect::<Option<_>>()?))
}

pub fn allow_one_eviction(pdb: &Pdb) -> Candidate {
    let target = object(&pdb.meta);
    let has_minimum = pdb.limit.is_some_and(|it| matches!(it.value, PdbLimit::MinAvailable(_)));
    let minimum = has_minimum.then(|| target.remove("spec.minAvailable"));
    let edits = minimum.into_iter().chain([target.set("spec.maxUnavailable", 1)]).collect();
    let place = pdb.limit.map_or(pdb.meta.span, |limit| limit.span);
    Candidate::new("use `maxUnavailable: 1` as the only limit", place, Safety::Safe, edits)
}

/// For the hard spread constraints that `is_meant`, and that count tainted nodes as domains.
pub fn honor_taints(template: &PodTemplate, is_meant: impl Fn(Span) -> bool) -> Option<Candidate> {
    let constraints = template.spec().spread.iter();
    let rules = constraints.filter(|it| it.hard.value && !it.honors_taints && is_meant(it.span));
    let place = rules.clone().next()?.span;
    let edits = rules.map(|rule| template.set(rule.span, "nodeTaintsPolicy", "Honor"));
    let action = "set `nodeTaintsPolicy: Honor` in the spread constraint";
    Some(Candidate::new(action, place, Safety::Safe, edits.collect::<Option<_>>()?))
}

pub fn spread_over(cluster: &Cluster, id: WorkloadId, key: &str) -> Option<Candidate> {
    let state = cluster.workload(id);
    let edit = PodTemplate::for_workload(cluster, id)?.spread(state, key, Strength::Required);
    let action = format!("add a `DoNotSchedule` spread constraint on {key} with `maxSkew: 1`");
    Some(Candidate::new(action, state.spec.template.spec.span, Safety::Safe, vec![edit]))
}
