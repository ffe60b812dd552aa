//! Where one unit can go, and why not elsewhere.

use crate::source::Span;

#[derive(Debug)]
pub struct Why {
    /// In full, whatever short form was asked for.
    pub id: String,
    /// Sentences that open the answer: where it is now, and what follows from the table.
    pub summary: Vec<String>,
    /// Every node or cluster.
    pub nodes: Vec<Judgement>,
    /// The winner, or all that tie for it.
    pub best: Vec<String>,
    /// The scheduler's own message when nothing fits.
    pub message: Option<String>,
    pub preemption: Option<Preemption>,
}

#[derive(Debug)]
pub struct Judgement {
    pub node: String,
    pub fits: bool,
    /// What shuts the node out or, if it fits, what speaks for or against it.
    pub reasons: Vec<Reason>,
    /// By plugin name, weighted.
    pub scores: Vec<(&'static str, f64)>,
    /// The sum that nodes are ranked by, where the platform has one.
    pub total: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    /// In the scheduler's own words, where it has any. Nodes with equal texts share a row.
    pub text: String,
    /// What is particular to this node: the pod in the way, the taint, the arithmetic.
    pub detail: Option<String>,
    /// The line behind it.
    pub span: Option<Span>,
}

#[derive(Debug)]
pub struct Preemption {
    pub node: String,
    pub victims: Vec<String>,
}
