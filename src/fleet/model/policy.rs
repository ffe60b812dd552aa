//! A placement's `spec.policy`. Two policies are equal if the scheduler sees no change between them.

use std::cmp::Ordering;
use std::fmt;

use crate::meta::{Located, Quantity, Selector, Text, Toleration};

/// Properties under this prefix address `status.resourceUsage`.
pub const RESOURCE_PREFIX: &str = "resources.kubernetes-fleet.io/";

/// The word that follows the prefix, and the part of `resourceUsage` that it means.
pub const RESOURCE_AMOUNTS: [(&str, &str); 3] =
    [("total", "capacity"), ("allocatable", "allocatable"), ("available", "available")];

/// The most names that a PickFixed policy may list.
pub const MOST_CLUSTER_NAMES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlacementType {
    PickAll,
    PickN,
    PickFixed,
}

impl PlacementType {
    pub const NAMES: [(&str, Self); 3] =
        [("PickAll", Self::PickAll), ("PickN", Self::PickN), ("PickFixed", Self::PickFixed)];
}

impl fmt::Display for PlacementType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}

/// All of the policy but `numberOfClusters`, which can change without a fresh pick.
#[derive(Clone, PartialEq)]
pub struct Policy {
    pub kind: Located<PlacementType>,
    pub cluster_names: Vec<Located<Text>>,
    /// One must match, unless there are none.
    pub required: Vec<Located<Term>>,
    pub preferred: Vec<Preference>,
    pub spread: Vec<Located<Spread>>,
    pub tolerations: Vec<Located<Toleration>>,
}

impl Policy {
    pub fn reads_properties(&self) -> bool {
        self.required.iter().any(|term| !term.properties.is_empty())
            || self.preferred.iter().any(|term| term.sorter.is_some())
    }

    pub fn with_type(kind: Located<PlacementType>) -> Self {
        Self {
            kind,
            cluster_names: Vec::new(),
            required: Vec::new(),
            preferred: Vec::new(),
            spread: Vec::new(),
            tolerations: Vec::new(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Term {
    pub labels: Selector,
    pub properties: Vec<Located<PropertyRule>>,
}

#[derive(Clone, PartialEq)]
pub struct PropertyRule {
    pub name: Text,
    pub comparison: Comparison,
    pub bound: Quantity,
    /// The bound as written.
    pub text: Text,
}

impl PropertyRule {
    pub fn accepts(&self, value: Quantity) -> bool {
        self.comparison.accepts(value.cmp(&self.bound))
    }
}

impl fmt::Display for PropertyRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:?} {}", self.name, self.comparison, self.text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Gt,
    Ge,
    Lt,
    Le,
    Eq,
    Ne,
}

impl Comparison {
    pub const NAMES: [(&str, Self); 6] = [
        ("Gt", Self::Gt),
        ("Ge", Self::Ge),
        ("Lt", Self::Lt),
        ("Le", Self::Le),
        ("Eq", Self::Eq),
        ("Ne", Self::Ne),
    ];

    /// Whether it holds for a value that compares so with the rule's own.
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Preference {
    pub weight: Located<i32>,
    pub labels: Selector,
    pub sorter: Option<Sorter>,
}

#[derive(Clone, PartialEq)]
pub struct Sorter {
    pub property: Located<Text>,
    /// Higher values get more of the weight.
    pub descending: bool,
}

#[derive(Clone, PartialEq)]
pub struct Spread {
    pub key: Text,
    pub max_skew: i64,
    /// `DoNotSchedule`, rather than `ScheduleAnyway`.
    pub hard: bool,
}
