//! The small coloured button that stands for a guest, pod, workload or placement.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::answer::{Origin, Rule, RuleKind, RuleSet};
use crate::finding::Notes;
use crate::sim::{Run, Snapshot};

/// The classes `c1` to `c9` in `unit.css`. `c0` is grey.
const COLOURS: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub struct Chip<'a> {
    pub id: &'a str,
    /// That of a guest.
    pub name: Option<String>,
    pub workload: Option<&'a str>,
    pub colour: usize,
    /// The platform's word for its state, unless it simply runs.
    pub state: Option<&'a str>,
    pub mark: Option<Mark<'a>>,
}

impl Chip<'_> {
    /// `vm:101 (mail)`, or the id without its kind: `shop/web`. As in kubectl, the default namespace
    /// is left out.
    pub fn label(&self) -> Cow<'_, str> {
        if let Some(name) = &self.name {
            return format!("{} ({name})", self.id).into();
        }
        let name = self.id.split_once('/').map_or(self.id, |(_, name)| name);
        name.strip_prefix("default/").unwrap_or(name).into()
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
pub struct Palette<'a> {
    colours: FxHashMap<&'a str, usize>,
    groups: usize,
    notes: &'a Notes,
}

impl<'a> Palette<'a> {
    pub fn new(
        runs: impl IntoIterator<Item = &'a Run>,
        rules: &'a RuleSet,
        notes: &'a Notes,
    ) -> Self {
        let mut palette = Self { colours: FxHashMap::default(), groups: 0, notes };
        let none = Snapshot::default();
        for run in runs {
            let mut earlier: &[Snapshot] = &[];
            for stage in &run.stages {
                for (platform, now) in stage.state.iter().enumerate() {
                    palette.add_owners(now, earlier.get(platform).unwrap_or(&none));
                }
                earlier = &stage.state;
            }
        }
        let together = |rule: &&Rule| matches!(rule.kind, RuleKind::Together { .. });
        let apart = |rule: &&Rule| {
            matches!(rule.kind, RuleKind::Apart { .. }) && rule.origin != Origin::Implicit
        };
        for rule in rules.rules.iter().filter(together).chain(rules.rules.iter().filter(apart)) {
            palette.add_group(&rule.members);
        }
        palette
    }

    /// Those of the `earlier` snapshot have been added.
    fn add_owners(&mut self, now: &'a Snapshot, earlier: &Snapshot) {
        let workloads = now.workloads.not_shared_with(&earlier.workloads).map(|it| &it.id);
        let owners =
            now.units.not_shared_with(&earlier.units).filter_map(|it| it.workload.as_ref());
        let placements = now.placements.not_shared_with(&earlier.placements).map(|it| &it.id);
        for id in workloads.chain(owners).chain(placements) {
            self.add_group(std::slice::from_ref(id));
        }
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
        Chip {
            id,
            name: self.notes.names.get(id).cloned(),
            workload,
            colour,
            state: None,
            mark: None,
        }
    }
}
