//! The small coloured button that stands for a guest, pod, workload or placement.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::answer::{Origin, Rule, RuleKind, RuleSet};
use crate::sim::Run;

/// The classes `c1` to `c9` in `unit.css`. `c0` is grey.
const COLOURS: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub struct Chip<'a> {
    pub id: &'a str,
    pub workload: Option<&'a str>,
    pub colour: usize,
    /// The platform's word for its state, unless it simply runs.
    pub state: Option<&'a str>,
    pub mark: Option<Mark<'a>>,
}

impl Chip<'_> {
    /// The id without its kind: `shop/web`. As in kubectl, the default namespace is left out.
    pub fn label(&self) -> &str {
        let name = self.id.split_once('/').map_or(self.id, |(_, name)| name);
        name.strip_prefix("default/").unwrap_or(name)
    }

    pub fn has_left(&self) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.change == Change::Left)
    }
}

/// What a step did to a unit on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark<'a> {
    pub change: Change,
    /// A few words: `from node1`.
    pub text: String,
    pub reason: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Arrived,
    Left,
    InPlace,
}

impl Change {
    pub fn class(self) -> &'static str {
        match self {
            Change::Arrived => "arrived",
            Change::Left => "left",
            Change::InPlace => "altered",
        }
    }
}

/// Gives each workload and placement a colour, and each guest that of its group.
#[derive(Default)]
pub struct Palette<'a> {
    colours: FxHashMap<&'a str, usize>,
    groups: usize,
}

impl<'a> Palette<'a> {
    pub fn new(runs: impl IntoIterator<Item = &'a Run>, rules: &'a RuleSet) -> Self {
        let mut palette = Self::default();
        let stages = runs.into_iter().flat_map(|run| &run.stages);
        let mut owners = IndexSet::new();
        for snapshot in stages.flat_map(|stage| &stage.state) {
            owners.extend(snapshot.workloads.iter().map(|workload| &workload.id));
            owners.extend(snapshot.units.iter().filter_map(|unit| unit.workload.as_ref()));
            owners.extend(snapshot.placements.iter().map(|placement| &placement.id));
        }
        owners.into_iter().for_each(|id| palette.add_group(std::slice::from_ref(id)));
        let together = |rule: &&Rule| matches!(rule.kind, RuleKind::Together { .. });
        let apart = |rule: &&Rule| {
            matches!(rule.kind, RuleKind::Apart { .. }) && rule.origin != Origin::Implicit
        };
        for rule in rules.rules.iter().filter(together).chain(rules.rules.iter().filter(apart)) {
            palette.add_group(&rule.members);
        }
        palette
    }

    /// Members that have a colour keep it.
    fn add_group(&mut self, members: &'a [String]) {
        let (colour, known) = (self.groups % COLOURS + 1, self.colours.len());
        for member in members {
            self.colours.entry(member).or_insert(colour);
        }
        self.groups += usize::from(self.colours.len() > known);
    }

    pub fn chip<'b>(&self, id: &'b str, workload: Option<&'b str>) -> Chip<'b> {
        let colour = self.colours.get(workload.unwrap_or(id)).copied().unwrap_or(0);
        Chip { id, workload, colour, state: None, mark: None }
    }
}
