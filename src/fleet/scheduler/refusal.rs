//! Why a filter refuses a cluster, and how to say so.

use itertools::Itertools;

use super::filters::first_miss;
use super::spread::Violation;
use crate::answer::Reason;
use crate::fleet::cluster::{Cluster, NamespaceReport, Unfit};
use crate::fleet::policy::{PropertyRule, Term};
use crate::meta::{Located, Requirement, Taint};
use crate::source::Span;

pub enum Refusal<'a> {
    /// The cluster matches none of these terms.
    Affinity(&'a [Located<Term>]),
    Unfit(Located<Unfit>),
    Namespace(&'a NamespaceReport),
    Taint(&'a Located<Taint>),
    Held,
    Spread(Violation<'a>),
}

/// The filter plugins, in the order that they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Affinity,
    Eligibility,
    Namespace,
    Taints,
    SamePlacement,
    Spread,
}

impl Filter {
    pub fn plugin(self) -> &'static str {
        match self {
            Filter::Affinity => "ClusterAffinity",
            Filter::Eligibility => "ClusterEligibility",
            Filter::Namespace => "NamespaceAffinity",
            Filter::Taints => "TaintToleration",
            Filter::SamePlacement => "SamePlacementAntiAffinity",
            Filter::Spread => "TopologySpreadConstraints",
        }
    }
}

/// The condition of a term that a cluster fails.
pub enum Miss<'a> {
    Label(&'a Located<Requirement>),
    Property(&'a Located<PropertyRule>),
}

impl Miss<'_> {
    fn span(&self) -> Span {
        match self {
            Miss::Label(rule) => rule.span,
            Miss::Property(rule) => rule.span,
        }
    }

    fn describe(&self, cluster: &Cluster) -> String {
        let (wanted, found) = match self {
            Miss::Label(rule) => (rule.to_string(), cluster.meta.labels.get(&rule.key)),
            Miss::Property(rule) => {
                (rule.to_string(), cluster.property(&rule.name).map(|it| &it.text))
            }
        };
        match found {
            Some(value) => format!("needs {wanted}, has `{value}`"),
            None => format!("needs {wanted}, has none"),
        }
    }
}

impl Refusal<'_> {
    pub fn filter(&self) -> Filter {
        match self {
            Refusal::Affinity(_) => Filter::Affinity,
            Refusal::Unfit(_) => Filter::Eligibility,
            Refusal::Namespace(_) => Filter::Namespace,
            Refusal::Taint(_) => Filter::Taints,
            Refusal::Held => Filter::SamePlacement,
            Refusal::Spread(_) => Filter::Spread,
        }
    }

    /// The plugin and its message, in the scheduler's words where those name no value.
    pub fn reason(&self, cluster: &Cluster) -> Reason {
        let (message, detail, span) = match self {
            Refusal::Affinity(terms) => {
                let misses = terms.iter().filter_map(|term| first_miss(term, cluster).ok()?);
                let misses = misses.collect_vec();
                let detail = misses.iter().map(|miss| miss.describe(cluster)).join("; or ");
                let text = "cluster does not match with any of the required cluster affinity terms";
                (text.to_owned(), Some(detail), misses.first().map(Miss::span))
            }
            Refusal::Unfit(unfit) => (unfit.message(), None, Some(unfit.span)),
            Refusal::Namespace(report) => {
                let text = match report.listed {
                    Some(_) => "target namespace does not exist on cluster",
                    None => "cluster has no namespace information available",
                };
                let doubt = "its collection of namespaces failed, so the list may be incomplete";
                (text.to_owned(), (!report.complete).then(|| doubt.to_owned()), Some(report.span))
            }
            Refusal::Taint(taint) => {
                (format!("taint {} cannot be tolerated", taint.value), None, Some(taint.span))
            }
            Refusal::Held => ("the placement already has this cluster".to_owned(), None, None),
            Refusal::Spread(Violation { constraint, skew }) => {
                let (key, most) = (&constraint.key, constraint.max_skew);
                let text = format!("the skew over `{key}` would pass {most}");
                let domain = cluster.meta.labels.get(key).map_or("", |value| value);
                let detail = format!("one more in `{domain}` makes the skew {skew}");
                (text, Some(detail), Some(constraint.span))
            }
        };
        Reason { text: format!("{}: {message}", self.filter().plugin()), detail, span }
    }
}
