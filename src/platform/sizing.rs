//! What `size` needs of a platform: the same input on another number of nodes.

use itertools::Itertools;

use super::{Platform, StandIn};
use crate::source::{InputError, Result};
use crate::verify::{Cause, Question};
use crate::words;

pub struct SizeRequest<'a> {
    /// `--pool`
    pub pool: Option<&'a str>,
    /// For input that lists no nodes. Its names may be none.
    pub stand_in: &'a StandIn,
    pub question: &'a Question,
}

pub trait Sizing: Sync {
    fn range(&self) -> &NodeRange;

    /// For a count within the range.
    fn with(&self, count: usize) -> Result<Resized>;

    /// What it takes to get from the nodes that the input lists to this many.
    fn difference(&self, count: usize) -> NodeDifference;
}

/// The nodes whose number is sought, and the numbers that make sense.
#[derive(Clone, Debug)]
pub struct NodeRange {
    pub nodes: SizedNodes,
    /// `None` if neither the input nor `--nodes` gives a number.
    pub now: Option<usize>,
    /// The nodes that are never left out.
    pub kept: Vec<String>,
    pub least: usize,
    /// With fewer, counting shows that not everything has a node.
    pub counted: usize,
    /// More would stay empty, or pass a limit.
    pub most: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SizedNodes {
    StandIns,
    /// Those that the input lists, which are of this many kinds.
    Listed {
        kinds: usize,
    },
    Pool(String),
}

pub enum Resized {
    Cluster(Box<dyn Platform>),
    /// The platform would drop a rule, so passing `verify` would mean nothing.
    DropsRule(Cause),
}

/// Both are sorted.
#[derive(Clone, Debug, Default)]
pub struct NodeDifference {
    pub left_out: Vec<String>,
    /// A node is named once for each copy.
    pub copied: Vec<String>,
}

impl NodeDifference {
    /// From the order in which the `now` nodes are left out, and that in which they are copied.
    pub fn new<T: ToString>(now: usize, count: usize, leaving: &[T], copying: &[T]) -> Self {
        let first =
            |names: &[T], count| names.iter().take(count).map(T::to_string).sorted().collect();
        Self {
            left_out: first(leaving, now.saturating_sub(count)),
            copied: first(copying, count.saturating_sub(now)),
        }
    }
}

/// `NAME-copy1`, or the next such name that is free.
pub fn copy_name(original: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = (1_usize..).map(|number| format!("{original}-copy{number}"));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub fn unknown_pool<T: AsRef<str>>(name: &str, known: impl Iterator<Item = T>) -> InputError {
    let mut known = known.peekable();
    let help = match known.peek() {
        Some(_) => words::suggest(name, known),
        None => "the input has no node pools: add a NodePools file, or leave out --pool".to_owned(),
    };
    InputError::new(format!("there is no pool `{}`", words::excerpt(name))).help(help)
}
