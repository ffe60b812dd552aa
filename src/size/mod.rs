//! The fewest nodes with which `verify` finds nothing.
//!
//! More nodes are not always safer, so the numbers are tried in turn, upward from where counting
//! stops. Most cost little: what was lost with one number is tried first with the next.

mod search;

pub use search::fewest;

use crate::finding::Notes;
use crate::platform::{NodeDifference, NodeRange, PlatformKind};
use crate::verify::{Cause, Counterexample, PlatformResult, Question, Verdict};

/// What `verify` found with one number of nodes, and what it noted.
#[derive(Clone)]
pub struct Verified {
    pub result: PlatformResult,
    pub notes: Notes,
}

/// Why a number of nodes will not do.
#[derive(Clone)]
pub enum Shortfall {
    /// It has a counterexample.
    Fails(Box<Verified>),
    DropsRule(Cause),
}

pub struct Size {
    pub platform: PlatformKind,
    pub question: Question,
    pub range: NodeRange,
    pub answer: Answer,
    /// What goes wrong with one node fewer, or if no number will do, with this number.
    pub shortfall: Option<(usize, Shortfall)>,
}

pub enum Answer {
    Needed {
        count: usize,
        verified: Box<Verified>,
        difference: NodeDifference,
        /// What goes wrong with the number that there is now, although that is larger.
        fails_now: Option<Shortfall>,
    },
    /// Every number up to `scanned` fails, and so do the `probed` ones above it.
    NoNumber { scanned: usize, probed: Vec<usize> },
}

impl Shortfall {
    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self {
            Shortfall::Fails(verified) => verified.result.counterexamples.first(),
            Shortfall::DropsRule(_) => None,
        }
    }

    /// The rule or shortage that binds.
    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Shortfall::Fails(_) => Some(&self.counterexample()?.losses.first()?.cause),
            Shortfall::DropsRule(cause) => Some(cause),
        }
    }
}

impl Size {
    pub fn needed(&self) -> Option<usize> {
        match self.answer {
            Answer::Needed { count, .. } => Some(count),
            Answer::NoNumber { .. } => None,
        }
    }

    /// That of `verify` on the number that is needed.
    pub fn verdict(&self) -> Verdict {
        match &self.answer {
            Answer::Needed { verified, .. } => verified.result.verdict(),
            Answer::NoNumber { .. } => Verdict::Fails,
        }
    }

    /// Those of the verification that the answer rests on.
    pub fn notes(&self) -> Option<&Notes> {
        match (&self.answer, &self.shortfall) {
            (Answer::Needed { verified, .. }, _) | (_, Some((_, Shortfall::Fails(verified)))) => {
                Some(&verified.notes)
            }
            _ => None,
        }
    }
}
