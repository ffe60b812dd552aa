//! Why a filter refuses a cluster, and how to say so.

use itertools::Itertools;

use super::affinity::{Miss, first_miss};
use super::spread::Violation;
use crate::answer::Reason;
use crate::fleet::model::{Cluster, Ineligible, NamespaceReport, Term};
use crate::meta::{Located, Taint};

pub enum Rejection<'a> {
    /// The cluster matches none of these terms.
    Affinity(&'a [Located<Term>]),
    Ineligible(Located<Ineligible>),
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

impl Rejection<'_> {
    pub fn filter(&self) -> Filter {
        match self {
            Rejection::Affinity(_) => Filter::Affinity,
            Rejection::Ineligible(_) => Filter::Eligibility,
            Rejection::Namespace(_) => Filter::Namespace,
            Rejection::Taint(_) => Filter::Taints,
            Rejection::Held => Filter::SamePlacement,
            Rejection::Spread(_) => Filter::Spread,
        }
    }

    /// The plugin and its message, in the scheduler's words where those name no value.
    pub fn reason(&self, cluster: &Cluster) -> Reason {
        let (message, detail, span) = match self {
            Rejection::Affinity(terms) => {
                let misses = terms.iter().filter_map(|term| first_miss(term, cluster).ok()?);
                let misses = misses.collect_vec();
                let detail = misses.iter().map(|miss| miss.describe(cluster)).join("; or ");
                let text = "cluster does not match with any of the required cluster affinity terms";
                (text.to_owned(), Some(detail), misses.first().map(Miss::span))
            }
            Rejection::Ineligible(ineligible) => {
                (ineligible.message(), None, Some(ineligible.span))
            }
            Rejection::Namespace(report) => {
                let text = match report.listed {
                    Some(_) => "target namespace does not exist on cluster",
                    None => "cluster has no namespace information available",
                };
                let doubt = "its collection of namespaces failed, so the list may be incomplete";
                (text.to_owned(), (!report.complete).then(|| doubt.to_owned()), Some(report.span))
            }
            Rejection::Taint(taint) => {
                (format!("taint {} cannot be tolerated", taint.value), None, Some(taint.span))
            }
            Rejection::Held => ("the placement already has this cluster".to_owned(), None, None),
            Rejection::Spread(Violation { constraint, skew }) => {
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
