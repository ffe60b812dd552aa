//! `pod-refused`: the API server or admission refuses a workload or its pods.

use super::Run;
use crate::edit::{self, Fix, KeyPath, Safety, Step};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::admission::{self, Refused, When};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::{Analysis, PodSet, at_size};
use crate::kube::model::{Bound, InvalidField, Refusal};
use crate::meta::ObjectName;
use crate::words;

macro_rules! quota {
    ($pods:literal) => {
        concat!(
            "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team}\nspec: {hard: {pods: ",
            $pods,
            "}}\n"
        )
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "pod-refused",
    severity: Severity::Error,
    summary: "The API server will refuse a workload or its pods",
    explanation: "\
        A refused pod is never created, so `kubectl get pods` shows nothing: the error is only in \
        the events of its controller. A pod is refused if it exceeds a ResourceQuota, lacks a \
        request or limit that a quota counts, breaks a LimitRange, has an invalid placement field, \
        or differs from its PriorityClass or RuntimeClass.\n\n\
        A class that does not exist is reported only if a dump lists the classes of that kind. \
        A quota that is too small only for a rolling update is `rollout-deadlock`.",
    bad: example!("", deployment!("web", 4), quota!(3)),
    good: example!("", deployment!("web", 4), quota!(5)),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    analysis.refused.iter().filter_map(|refused| for_set(analysis, refused)).collect()
}

fn never(name: &ObjectName) -> String {
    match &*name.kind {
        "pod" => format!("{name} cannot be created"),
        _ => format!("{name} cannot create its pods"),
    }
}

fn for_set(
    analysis: &Analysis,
    Refused { set: id, pods, refusal, when }: &Refused,
) -> Option<Finding> {
    let set = &analysis.sets[*id];
    let effect = match when {
        When::Always | When::After(0) => never(&set.name),
        When::After(made) => format!("{} gets only {made} of its {} pods", set.name, pods.value),
        When::InRollout(..) => return None,
    };
    let (Refusal::QuotaExceeded(excess), When::After(_)) = (refusal, when) else {
        return Some(finding(&set.name, effect, refusal).with_fix(fix(analysis, set, refusal)));
    };
    let mut finding = at_size(finding(&set.name, effect, refusal), set, *pods);
    let others = admission::sharing(analysis, *id, excess);
    if !others.is_empty() {
        let names = words::list(&others);
        finding = finding.detail(format!(
            "It shares the quota with {names}. The pods that are created last are refused."
        ));
    }
    Some(finding.subjects(others.iter().filter(|_| *pods == set.pods).map(ToString::to_string)))
}

fn finding(name: &ObjectName, effect: String, refusal: &Refusal) -> Finding {
    let finding = Finding::new(&DOC, format!("{effect}: {refusal}")).subject(name.to_string());
    let places = refusal.places().into_iter();
    places.fold(finding, |finding, (span, text)| finding.label(span, text)).help(help(refusal))
}

/// For a field that has only one sensible correction.
fn fix(analysis: &Analysis, set: &PodSet, refusal: &Refusal) -> Option<Fix> {
    let target = PodTemplate::for_set(&analysis.settled, set)?.target;
    let paths = |span| edit::paths_to(analysis.sources, &target, span);
    let remove = |span, key: &str| {
        let is_meant = |last: &Step| matches!(last, Step::Key(it) if it == key);
        Some(target.remove(paths(span).pop().filter(|it| it.steps().last().is_some_and(is_meant))?))
    };
    let (safety, edit) = match refusal {
        Refusal::Invalid(field) => match field.value {
            InvalidField::RollingUpdateWithOnDelete => {
                (Safety::Safe, remove(field.span, "rollingUpdate")?)
            }
            InvalidField::HostPortDiffers => {
                let port = paths(field.span).into_iter().next()?;
                let in_list = port.steps().iter().rposition(|it| matches!(it, Step::Index(_)))?;
                let port: KeyPath = port.steps()[..=in_list].iter().cloned().collect();
                (Safety::Unsafe, target.remove(port.key("hostPort")))
            }
            InvalidField::TolerationSeconds => {
                let toleration = paths(field.span).into_iter().next()?;
                (Safety::Unsafe, target.remove(toleration.key("tolerationSeconds")))
            }
            InvalidField::LabelKeysWithoutSelector => {
                let own = edits::selector(&analysis.settled.workload(set.workload?).spec.selector);
                let rule = PodTemplate::for_set(&analysis.settled, set)?.rule(field.span)?;
                (Safety::Safe, target.set(rule.key("labelSelector"), own))
            }
            _ => return None,
        },
        Refusal::DiffersFromClass { field, span, .. } => (Safety::Unsafe, remove(*span, field)?),
        _ => return None,
    };
    Some(Fix::new(safety, [edit]))
}

fn help(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::Invalid(field) => match field.value {
            InvalidField::TolerationSeconds => {
                "set `effect: NoExecute`, or remove `tolerationSeconds`"
            }
            InvalidField::LabelKeysWithoutSelector => "add a `labelSelector`",
            InvalidField::LabelKeyInBothLists(_) | InvalidField::LabelKeyInSelector(_) => {
                "keep the key in only one of them"
            }
            InvalidField::LabelKey(_)
            | InvalidField::TopologyKey(_)
            | InvalidField::LabelValue(_) => {
                "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end; a key may have a prefix such as `example.com/`"
            }
            InvalidField::PodRequestBelowContainers(_) => "raise the pod's request, or remove it",
            InvalidField::ExtendedResourceLimit(_) => "set the same amount under `limits`",
            InvalidField::HostPortTwice(_) => "give each container another host port",
            InvalidField::HostPortDiffers => "remove `hostPort`",
            InvalidField::NodeNameWithGates => "remove one of them",
            InvalidField::RollingUpdateWithOnDelete => "remove `rollingUpdate`",
        },
        Refusal::InvalidRollout(_) => {
            "correct the Rollout: until then, Argo marks it as degraded and creates no pods"
        }
        Refusal::MissingClass { .. } => "create the class first, or correct its name",
        Refusal::DiffersFromClass { .. } => {
            "remove the field from the pod, or use a class that has this value"
        }
        Refusal::LimitRange(it) if it.bound == Bound::DefaultLimit => {
            "give the container its own limit"
        }
        Refusal::LimitRange(_) => "change the container's `resources`, or the LimitRange",
        Refusal::QuotaNeedsValue { .. } => {
            "set it in every container, init containers too, or add a LimitRange with a default"
        }
        Refusal::QuotaExceeded(_) => "raise the quota, or ask for less",
    }
}
