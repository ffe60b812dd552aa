//! Why the API server refuses to create a pod.

use std::fmt;

use super::containers::Side;
use super::resources::{Amount, Resources};
use crate::meta::{Located, ObjectName, Text};
use crate::source::Span;
use crate::words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Invalid(Located<InvalidField>),
    /// The Argo Rollouts controller rejects the spec for this reason, and asks for no pod.
    InvalidRollout(Located<Text>),
    /// A dump lists the classes of this kind, and this is not one of them.
    MissingClass {
        kind: &'static str,
        name: Located<Text>,
    },
    /// The pod has another value than its PriorityClass or RuntimeClass gives.
    DiffersFromClass {
        field: &'static str,
        span: Span,
        class: Option<Located<ObjectName>>,
    },
    LimitRange(Box<LimitViolation>),
    /// A quota on CPU or memory needs that request or limit from every container.
    QuotaNeedsValue {
        quota: ObjectName,
        key: Located<Text>,
        container: Located<Text>,
    },
    QuotaExceeded(Box<QuotaExcess>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InvalidField {
    TolerationSeconds,
    LabelKeysWithoutSelector,
    LabelKeyInBothLists(Text),
    LabelKeyInSelector(Text),
    LabelKey(Text),
    LabelValue(Text),
    TopologyKey(Text),
    PodRequestBelowContainers(Text),
    ExtendedResourceLimit(Text),
    HostPortTwice(u16),
    HostPortDiffers,
    NodeNameWithGates,
    RollingUpdateWithOnDelete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitViolation {
    pub range: ObjectName,
    /// `None` for the pod's totals.
    pub container: Option<Located<Text>>,
    pub resource: Text,
    pub side: Side,
    /// `None` if the value is missing. For [`Bound::Ratio`], the limit.
    pub value: Option<Located<Amount>>,
    pub bound: Bound,
    /// For [`Bound::Ratio`], in thousandths.
    pub allowed: Located<Amount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Min,
    Max,
    Ratio,
    /// The limit that `default` gives a container without one.
    DefaultLimit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuotaExcess {
    pub quota: ObjectName,
    /// As written under `hard`.
    pub key: Located<Text>,
    pub resource: Text,
    pub requested: Amount,
    pub used: Amount,
    pub hard: Amount,
}

impl Refusal {
    /// The lines behind it, the main one first, each with a few words.
    pub fn places(&self) -> Vec<(Span, String)> {
        match self {
            Self::Invalid(field) => vec![(field.span, "the API server rejects this".into())],
            Self::InvalidRollout(why) => vec![(why.span, "Argo Rollouts rejects this".into())],
            Self::MissingClass { name, .. } => vec![(name.span, "no such class".into())],
            Self::DiffersFromClass { span, class, .. } => {
                let class = class.iter().map(|it| (it.span, "this class has another value".into()));
                [(*span, "set here".into())].into_iter().chain(class).collect()
            }
            Self::LimitRange(it) => {
                let own = match (it.value, &it.container) {
                    (Some(value), _) => Some((value.span, format!("this {}", it.side))),
                    (None, name) => name.as_ref().map(|at| (at.span, format!("no {}", it.side))),
                };
                own.into_iter().chain([(it.allowed.span, "breaks this rule".into())]).collect()
            }
            Self::QuotaNeedsValue { key, container, .. } => vec![
                (container.span, format!("this container has no {}", key.value)),
                (key.span, "this quota needs it".into()),
            ],
            Self::QuotaExceeded(it) => vec![(it.key.span, "this quota is too small".into())],
        }
    }
}

/// A clause with a lower-case start.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(field) => field.value.fmt(f),
            Self::InvalidRollout(why) => f.write_str(why),
            Self::MissingClass { kind, name } => {
                write!(f, "the cluster has no {kind} named `{}`", name.value)
            }
            Self::DiffersFromClass { field, class: Some(class), .. } => {
                write!(f, "`{field}` differs from the value that {} gives", class.value)
            }
            Self::DiffersFromClass { field, class: None, .. } => {
                write!(f, "`{field}` can only come from a class, and the pod names none")
            }
            Self::LimitRange(violation) => violation.fmt(f),
            Self::QuotaNeedsValue { quota, key, container } => write!(
                f,
                "{quota} limits {}, and the container `{}` does not set it",
                key.value, container.value
            ),
            Self::QuotaExceeded(it) => {
                let [requested, used, hard] =
                    [it.requested, it.used, it.hard].map(|n| Resources::format(&it.resource, n));
                write!(
                    f,
                    "{} is exceeded: one more pod needs {requested} of {}, and {used} of {hard} is used",
                    it.quota, it.key.value
                )
            }
        }
    }
}

impl fmt::Display for InvalidField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Escaped, so that an invisible character shows.
        let quoted = |text: &Text| words::excerpt(&text.escape_default().to_string());
        f.write_str(&match self {
            Self::TolerationSeconds => "`tolerationSeconds` needs `effect: NoExecute`".into(),
            Self::LabelKeysWithoutSelector => {
                "`matchLabelKeys` and `mismatchLabelKeys` need a `labelSelector`".into()
            }
            Self::LabelKeyInBothLists(key) => {
                format!("`{key}` is in both `matchLabelKeys` and `mismatchLabelKeys`")
            }
            Self::LabelKeyInSelector(key) => {
                format!("`{key}` is in both `matchLabelKeys` and `labelSelector`")
            }
            Self::LabelKey(key) => format!("`{}` is not a valid label key", quoted(key)),
            Self::LabelValue(value) => format!("`{}` is not a valid label value", quoted(value)),
            Self::TopologyKey(key) => {
                format!("the `topologyKey` `{}` is not a valid label key", quoted(key))
            }
            Self::PodRequestBelowContainers(name) => {
                format!("the pod requests less {name} than its containers do together")
            }
            Self::ExtendedResourceLimit(name) => {
                format!("the request for {name} needs a limit of the same amount")
            }
            Self::HostPortTwice(port) => format!("the pod uses host port {port} twice"),
            Self::HostPortDiffers => {
                "with `hostNetwork`, `hostPort` must equal `containerPort`".into()
            }
            Self::NodeNameWithGates => "`nodeName` cannot be set with `schedulingGates`".into(),
            Self::RollingUpdateWithOnDelete => {
                "the update strategy `OnDelete` takes no `rollingUpdate`".into()
            }
        })
    }
}

impl fmt::Display for LimitViolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { range, resource, side, .. } = self;
        let holder = match &self.container {
            Some(name) => format!("the container `{}`", name.value),
            None => "the pod".to_owned(),
        };
        let Some(value) = self.value else {
            return write!(f, "{holder} has no {resource} {side}, and {range} needs one");
        };
        let [value, allowed] = [value, self.allowed].map(|it| Resources::format(resource, *it));
        let breaks = match self.bound {
            Bound::Min => format!("below the minimum of {allowed}"),
            Bound::Max => format!("above the maximum of {allowed}"),
            Bound::DefaultLimit => format!("above the default limit of {allowed}"),
            Bound::Ratio => {
                format!("above the {} times its request allowed", self.allowed.value as f64 / 1e3)
            }
        };
        write!(f, "{holder} has a {resource} {side} of {value}, {breaks} in {range}")
    }
}
