//! Finds the least change with which a stuck release finishes, by playing each in turn.

use std::sync::Arc;

use itertools::Itertools;

use super::Context;
use super::context::raise_to_minimum;
use super::fix::{self, Patch};
use super::rollout_deadlock::{LET_ONE_GO, NO_SURGE};
use crate::finding::Finding;
use crate::kube::controllers::events;
use crate::kube::model::{
    ArgoRollout, Avoidance, Controller, Delivery, IntOrPercent, Objects, PREFERRED, PodSource,
    REQUIRED, ROLLOUT_HASH, Rolling, Strategy, TEMPLATE_HASH, Template, Workload,
};
use crate::kube::state::{Cluster, WorkloadId};
use crate::meta::{Located, ObjectName, Text};
use crate::sim::Seeded;
use crate::source::Span;
use crate::words;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Remedy {
    LetOneGo,
    NoSurge,
    /// The strategy's own anti-affinity becomes a preference.
    Prefer,
    /// Required anti-affinity holds only among the pods of one side.
    OwnSide,
}

use Remedy::*;

/// Those that give up least come first.
const TRIED: [&[Remedy]; 6] =
    [&[LetOneGo], &[NoSurge], &[Prefer], &[OwnSide], &[OwnSide, LetOneGo], &[OwnSide, Prefer]];

impl Remedy {
    fn help(self) -> &'static str {
        match self {
            LetOneGo | NoSurge => "let one old pod stop first",
            Prefer => "make the strategy's anti-affinity a preference",
            OwnSide => "let old and new pods share a node",
        }
    }
}

/// The object that a user would edit, while it is being changed.
enum Draft {
    Workload(Workload),
    Rollout(ArgoRollout),
}

/// `pods` is the size at which the release is stuck.
pub fn offer(context: &Context, id: WorkloadId, pods: u32, finding: Finding) -> Finding {
    let name = context.settled.workload(id).name();
    let works = |remedies: &&[Remedy]| {
        let (mut draft, key) = Draft::of(context, id, remedies)?;
        let parts: Vec<_> =
            remedies.iter().map(|&remedy| draft.take(remedy, &key)).collect::<Option<_>>()?;
        let edited = draft.name().clone();
        let help = remedies.iter().map(|remedy| remedy.help()).join(" and ");
        finishes(&context.objects, draft, name, pods)?.then(|| (edited, parts.join("\n"), help))
    };
    match TRIED.iter().filter(|_| !context.is_large).find_map(works) {
        Some((edited, yaml, help)) => finding
            .help(format!("{help}, or make room for both sides"))
            .patch(&edited, "spec", &yaml),
        None => finding.help("make room for both sides at once"),
    }
}

/// Whether the input settles and the release finishes with the draft in place of the object.
fn finishes(objects: &Objects, draft: Draft, name: &ObjectName, pods: u32) -> Option<bool> {
    let (mut changed, mut change, edited) =
        (objects.clone(), Objects::default(), draft.name().clone());
    match draft {
        Draft::Workload(workload) => change.workloads.insert(edited.clone(), false, workload),
        Draft::Rollout(rollout) => change.rollouts.insert(edited.clone(), false, rollout),
    }
    changed.retain(|name| !objects.is_made_primary(name));
    changed.apply(&change);
    changed.derive_workloads(|name| *name == edited);
    let (mut cluster, chooser) = (Cluster::new(Arc::new(changed)).ok()?, &mut Seeded::default());
    events::start(&mut cluster, chooser);
    raise_to_minimum(&mut cluster);
    let id = cluster.workload_named(name)?;
    let serving = cluster.pair(id).map_or(id, |pair| pair.primary);
    events::scale(&mut cluster, serving, pods, chooser);
    Some(events::rollout(&mut cluster, id, chooser))
}

impl Draft {
    /// With the label that tells the two sides apart. `None` if the remedies lie in two objects.
    fn of(context: &Context, id: WorkloadId, remedies: &[Remedy]) -> Option<(Self, Text)> {
        let (objects, spec) = (&context.objects, &context.settled.workload(id).spec);
        let Some(rollout) = spec.argo() else {
            let key = objects
                .release_of(&spec.meta.name)
                .and_then(|_| objects.flagger.chosen_label(spec));
            let key = key.map_or_else(|| TEMPLATE_HASH.into(), |chosen| chosen.key.clone());
            return Some((Self::Workload(Workload::clone(spec)), key));
        };
        let draft = match rollout.lender().filter(|_| remedies.contains(&OwnSide)) {
            Some(_) if remedies.len() > 1 => return None,
            Some(lender) => Self::Workload(Workload::clone(objects.workloads.get(lender)?)),
            None => Self::Rollout(rollout.clone()),
        };
        Some((draft, ROLLOUT_HASH.into()))
    }

    fn name(&self) -> &ObjectName {
        match self {
            Self::Workload(workload) => &workload.meta.name,
            Self::Rollout(rollout) => &rollout.meta.name,
        }
    }

    /// Makes the change, and gives it as YAML beneath `spec`. `None` if it does not apply.
    fn take(&mut self, remedy: Remedy, key: &Text) -> Option<String> {
        match (self, remedy) {
            (Self::Workload(Workload { template, .. }), OwnSide)
            | (Self::Rollout(ArgoRollout { pods: PodSource::Template(template), .. }), OwnSide) => {
                narrow(Arc::make_mut(template), key)
            }
            (Self::Workload(workload), LetOneGo | NoSurge) => {
                let Controller::Deployment { strategy, .. } = &mut workload.controller else {
                    return None;
                };
                let Strategy::Rolling(rolling) = &mut strategy.value else { return None };
                Some(fix::under("strategy.rollingUpdate", give_way(rolling, remedy, strategy.span)))
            }
            (Self::Rollout(ArgoRollout { strategy, .. }), LetOneGo | NoSurge) => {
                let Delivery::Canary { rolling, .. } = &mut strategy.value else { return None };
                Some(fix::under("strategy.canary", give_way(rolling, remedy, strategy.span)))
            }
            (Self::Rollout(rollout), Prefer) => {
                let how = rollout
                    .anti_affinity
                    .as_mut()
                    .filter(|how| how.value == Avoidance::Required)?;
                how.value = Avoidance::Preferred(100);
                let blue_green = matches!(rollout.strategy.value, Delivery::BlueGreen { .. });
                Some(fix::under(
                    &format!(
                        "strategy.{}.antiAffinity",
                        if blue_green { "blueGreen" } else { "canary" }
                    ),
                    &format!("{REQUIRED}: null\n{PREFERRED}: {{weight: 100}}"),
                ))
            }
            _ => None,
        }
    }
}

fn give_way(rolling: &mut Rolling, remedy: Remedy, span: Span) -> &'static str {
    let count = |pods| Some(Located::new(IntOrPercent::Count(pods), span));
    rolling.max_unavailable = count(1);
    if remedy == LetOneGo {
        return LET_ONE_GO;
    }
    rolling.max_surge = count(0);
    NO_SURGE
}

/// Adds the key to each required anti-affinity term that matches the template's own pods.
fn narrow(template: &mut Template, key: &Text) -> Option<String> {
    let mut items = Vec::new();
    for term in &mut Arc::make_mut(&mut template.spec.value).anti_affinity.required {
        let pods = &mut term.value.pods;
        // The API server refuses a key that the selector has too.
        let applies = pods.for_pod(&template.labels).is_some_and(|selector| {
            selector.matches(&template.labels)
                && selector.requirements.iter().all(|rule| rule.key != *key)
        });
        if applies && !pods.match_label_keys.contains(key) {
            pods.match_label_keys.push(key.clone());
            items.push(format!(
                "- topologyKey: {}\n  labelSelector: {}\n  matchLabelKeys: [{}]",
                words::yaml_string(&term.value.topology_key),
                fix::selector(pods.selector.as_ref()?),
                pods.match_label_keys.iter().map(|key| words::yaml_string(key)).join(", ")
            ));
        }
    }
    let path = format!("template.spec.affinity.podAntiAffinity.{REQUIRED}");
    (!items.is_empty()).then(|| fix::under(&path, &items.join("\n")))
}
