//! The rules in force.

use crate::source::Span;

#[derive(Debug, Default)]
pub struct RuleSet {
    pub rules: Vec<Rule>,
    pub dropped: Vec<DroppedRule>,
}

#[derive(Debug)]
pub struct Rule {
    pub id: String,
    pub kind: RuleKind,
    /// Resources or workloads. A workload kept apart from itself stands alone.
    pub members: Vec<String>,
    pub origin: Origin,
    /// The ids of the declared rules that a merged or implicit one follows from.
    pub derived_from: Vec<String>,
    /// Where it, or what it follows from, is written.
    pub spans: Vec<Span>,
    pub comment: Option<String>,
}

#[derive(Debug)]
pub enum RuleKind {
    /// On one node, or in one domain of the label `topology`.
    Together {
        topology: Option<String>,
    },
    Apart {
        topology: Option<String>,
    },
    Nodes {
        strict: bool,
        /// The nodes as listed, with their priorities.
        nodes: Vec<(String, i64)>,
        /// The members keep off these nodes, rather than to them.
        negative: bool,
        /// Members that are not listed, but kept together with one that is.
        inherited: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Declared,
    Merged,
    Implicit,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Declared => "declared",
            Origin::Merged => "merged",
            Origin::Implicit => "implicit",
        }
    }
}

#[derive(Debug)]
pub struct DroppedRule {
    pub id: String,
    /// The checks that drop it.
    pub codes: Vec<&'static str>,
    pub span: Span,
}
