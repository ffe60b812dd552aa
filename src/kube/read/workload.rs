//! Reads Deployments, ReplicaSets, StatefulSets and DaemonSets.

use std::sync::Arc;

use super::{Context, choice, count, pod, storage};
use crate::kube::limits;
use crate::kube::model::{
    Controller, IntOrPercent, InvalidField, Rolling, StatefulSet, Strategy, Template, Workload,
};
use crate::meta::{Interner, Located, Metadata, Requirement, Selector};
use crate::source::{InputError, Node, Result, Span};

const REVISION: &str = "deployment.kubernetes.io/revision";

pub fn workload(meta: Metadata, root: &Node, context: &mut Context) -> Result<Workload> {
    let (spec, texts) = (root.require("spec")?, &mut context.texts);
    let mut template = pod::template(spec.require("template")?, texts)?;
    let controller = match &*meta.name.kind {
        "deployment" => Controller::Deployment {
            strategy: strategy(
                spec.field("strategy")?,
                ("Recreate", Strategy::Recreate),
                meta.span,
            )?,
            paused: Located::optional(spec, "paused", Node::bool)?
                .filter(|paused| paused.value)
                .map(|paused| paused.span),
        },
        "daemonset" => Controller::DaemonSet { strategy: daemon_strategy(spec, meta.span)? },
        "statefulset" => Controller::StatefulSet(StatefulSet {
            quorum_candidates: super::quorum::candidates(root, texts),
            ..stateful_set(spec, texts)?
        }),
        _ => Controller::ReplicaSet,
    };
    if let Controller::StatefulSet(StatefulSet { on_delete: Some(_), .. }) = controller
        && let Some(rolling) = spec.at(&["updateStrategy", "rollingUpdate"])
    {
        let invalid = Located::new(InvalidField::RollingUpdateWithOnDelete, rolling.span());
        Arc::make_mut(&mut template.spec.value).invalid = Some(invalid);
    }
    let revision = root.at(&["metadata", "annotations", REVISION]).and_then(Node::as_str);
    Ok(Workload {
        replicas: replicas(spec, "replicas", 0)?,
        selector: selector(spec, &template, texts)?,
        template: Arc::new(template),
        controller,
        revision: revision.and_then(|number| number.parse().ok()),
        update_revision: root
            .at(&["status", "updateRevision"])
            .and_then(Node::as_str)
            .map(|hash| texts.text(hash)),
        live: None,
        meta,
    })
}

/// A number of pods, from `least` up to the limit.
pub fn replicas(spec: &Node, key: &str, least: u32) -> Result<Option<Located<u32>>> {
    match Located::optional(spec, key, |node| count(node, least))? {
        Some(replicas) if replicas.value > limits::REPLICAS => {
            Err(limits::too_many_replicas(replicas.value.into()).or_at(replicas.span))
        }
        replicas => Ok(replicas),
    }
}

/// Where the selector is left out, as in a Kustomize base that gets it later, the pods' labels stand for it.
pub fn selector(
    spec: &Node,
    template: &Template,
    texts: &mut Interner,
) -> Result<Located<Selector>> {
    let labels = &template.labels;
    let Some(selector) = Selector::optional(spec, "selector", texts)? else {
        let requirements: Vec<_> = labels
            .iter()
            .map(|(key, value)| labels.with(Requirement::equals(key.clone(), value.clone())))
            .collect();
        return Ok(labels.with(Selector { match_labels: requirements.len(), requirements }));
    };
    if selector.requirements.is_empty() {
        return Err(InputError::at(selector.span, "a workload's `selector` must not be empty"));
    }
    match selector.requirements.iter().find(|rule| !rule.matches(labels)) {
        Some(rule) => Err(InputError::at(
            rule.span,
            format!(
                "the selector asks for `{}`, which the template's labels do not meet",
                rule.value
            ),
        )),
        None => Ok(selector),
    }
}

/// A rolling update, or the one `other` type that this kind of workload has.
fn strategy(
    node: Option<&Node>,
    other: (&str, Strategy),
    default_span: Span,
) -> Result<Located<Strategy>> {
    let Some(node) = node else {
        return Ok(Located::new(Strategy::Rolling(Rolling::default()), default_span));
    };
    let is_other = choice(node, "type", &[("RollingUpdate", false), (other.0, true)])?;
    if let Some(written) = is_other.filter(|is_other| is_other.value) {
        if let (Strategy::Recreate, Some(rolling)) = (&other.1, node.get("rollingUpdate")) {
            return Err(rolling.error("the strategy `Recreate` takes no `rollingUpdate`"));
        }
        return Ok(written.with(other.1));
    }
    let rolling = node.optional("rollingUpdate", rolling)?.unwrap_or_default();
    Ok(Located::new(Strategy::Rolling(rolling), node.span()))
}

pub fn rolling(node: &Node) -> Result<Rolling> {
    let max_surge = Located::optional(node, "maxSurge", int_or_percent)?;
    let max_unavailable = Located::optional(node, "maxUnavailable", share)?;
    if let (Some(surge), Some(unavailable)) = (max_surge, max_unavailable)
        && surge.is_zero()
        && unavailable.is_zero()
    {
        return Err(InputError::at(
            unavailable.span,
            "`maxUnavailable` and `maxSurge` cannot both be 0",
        ));
    }
    Ok(Rolling { max_surge, max_unavailable })
}

fn daemon_strategy(spec: &Node, default_span: Span) -> Result<Located<Strategy>> {
    let strategy =
        strategy(spec.field("updateStrategy")?, ("OnDelete", Strategy::OnDelete), default_span)?;
    let Strategy::Rolling(Rolling { max_surge, max_unavailable }) = strategy.value else {
        return Ok(strategy);
    };
    match (
        max_surge.filter(|surge| !surge.is_zero()),
        max_unavailable.filter(|unavailable| unavailable.is_zero()),
    ) {
        (Some(surge), None) => {
            Err(InputError::at(surge.span, "a DaemonSet with `maxSurge` needs `maxUnavailable: 0`"))
        }
        (None, Some(none)) => Err(InputError::at(
            none.span,
            "a DaemonSet with `maxUnavailable: 0` needs a `maxSurge`",
        )),
        _ => Ok(strategy),
    }
}

fn stateful_set(spec: &Node, texts: &mut Interner) -> Result<StatefulSet> {
    let parallel =
        choice(spec, "podManagementPolicy", &[("OrderedReady", false), ("Parallel", true)])?;
    let mut set = StatefulSet {
        parallel: parallel.is_some_and(|written| written.value),
        first_ordinal: spec.at(&["ordinals", "start"]).map_or(Ok(0), |start| count(start, 0))?,
        ..StatefulSet::default()
    };
    if let Some(strategy) = spec.field("updateStrategy")? {
        let on_delete = choice(strategy, "type", &[("RollingUpdate", false), ("OnDelete", true)])?;
        set.on_delete = on_delete.filter(|kind| kind.value).map(|kind| kind.span);
        let partition = strategy
            .at(&["rollingUpdate", "partition"])
            .map(|node| Located::read(node, |node| count(node, 0)));
        let limit = strategy.at(&["rollingUpdate", "maxUnavailable"]);
        set.max_unavailable = limit.filter(|it| it.int::<u32>().ok() != Some(1)).map(Node::span);
        set.partition = partition.transpose()?.filter(|partition| partition.value > 0);
    }
    for claim in spec.items_of("volumeClaimTemplates")? {
        set.claim_templates.push(storage::claim_template(claim, texts)?);
    }
    Ok(set)
}

/// A number of pods, or a percentage.
pub fn int_or_percent(node: &Node) -> Result<IntOrPercent> {
    let Some(text) = node.as_str() else { return count(node, 0).map(IntOrPercent::Count) };
    IntOrPercent::parse_percent(text)
        .map(IntOrPercent::Percent)
        .ok_or_else(|| node.expected("a whole number without quotes, or a percentage such as 25%"))
}

/// The same, of no more than 100%.
pub fn share(node: &Node) -> Result<IntOrPercent> {
    match int_or_percent(node)? {
        IntOrPercent::Percent(101..) => {
            Err(node.error(format!("`{}` must not be above 100%", node.key())))
        }
        value => Ok(value),
    }
}
