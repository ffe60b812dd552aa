//! Folders or files that define the same objects, as `dev` and `prod` do.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::Finding;
use crate::source::{Sources, Span};
use crate::words;
use crate::workspace::duplicate_definition::DOC;

/// Something defined more than once, and where.
pub struct Repeat {
    pub id: String,
    /// At least two. The last counts.
    pub spans: Vec<Span>,
    /// The folders or files where its paths part ways; none if it is repeated within one file.
    sides: Vec<PathBuf>,
}

impl Repeat {
    pub fn new(id: &str, spans: Vec<Span>, sources: &Sources) -> Self {
        Self { id: id.to_owned(), sides: sides(sources, &spans), spans }
    }
}

fn path_of(sources: &Sources, span: Span) -> &Path {
    Path::new(sources.file(span.file).name())
}

fn sides(sources: &Sources, spans: &[Span]) -> Vec<PathBuf> {
    let files = spans.iter().map(|span| path_of(sources, *span)).dedup();
    let paths = files.map(|path| path.components().collect_vec()).collect_vec();
    if paths.len() < 2 {
        return Vec::new();
    }
    let agree = |depth: &usize| paths.iter().map(|path| path.get(*depth)).all_equal();
    let shared = (0..paths[0].len()).take_while(agree).count();
    paths.iter().map(|path| path.iter().take(shared + 1).collect()).unique().collect()
}

/// What the environments of an input repeat.
pub struct Environments {
    repeats: Vec<Repeat>,
    by_id: FxHashMap<String, usize>,
}

impl Environments {
    /// Gives back the repeats that are mere slips. An environment is a folder that repeats
    /// anything, or a file that repeats several things.
    pub fn among(repeats: Vec<Repeat>) -> (Self, Vec<Repeat>) {
        let counts = repeats.iter().flat_map(|repeat| &repeat.sides).counts();
        let environments: FxHashSet<PathBuf> = (counts.into_iter())
            .filter(|(side, count)| *count > 1 || side.is_dir())
            .map(|(side, _)| side.clone())
            .collect();
        let (repeats, slips): (Vec<_>, Vec<_>) = repeats.into_iter().partition(|repeat| {
            repeat.sides.iter().filter(|side| environments.contains(*side)).count() > 1
        });
        let by_id = repeats.iter().map(|repeat| repeat.id.clone()).zip(0..).collect();
        (Self { repeats, by_id }, slips)
    }

    pub fn finding(&self) -> Option<Finding> {
        let example = self.repeats.first()?;
        let sides: IndexSet<_> = self.repeats.iter().flat_map(|repeat| &repeat.sides).collect();
        let names = sides.iter().map(|side| side.display().to_string()).collect_vec();
        let what = match self.repeats.len() {
            1 => example.id.clone(),
            count => format!("{count} objects or rules"),
        };
        let commands =
            sides.iter().map(|side| format!("`ha-rules lint {}`", words::shell_path(side)));
        let finding = Finding::new(&DOC, format!("{} repeat {what}", words::list(&names)))
            .subjects(names)
            .label(*example.spans.last()?, format!("{} counts as defined here", example.id))
            .label(*example.spans.first()?, "not here")
            .detail("All paths of a run describe one cluster, so only the later definitions count.")
            .help(format!("if these are environments, lint each alone: {}", words::list(commands)));
        Some(finding)
    }

    /// Whether the finding sets an object of one environment against another environment that
    /// has its own, as the budget of `prod` against the single replica of `staging`.
    pub fn are_mixed_in(&self, finding: &Finding, sources: &Sources) -> bool {
        let repeats = finding.subjects.iter().filter_map(|id| self.by_id.get(id));
        repeats.map(|&index| &self.repeats[index].sides).unique().any(|sides| {
            let files = finding.labels.iter().map(|label| path_of(sources, label.span)).dedup();
            !files.filter_map(|file| sides.iter().find(|side| file.starts_with(side))).all_equal()
        })
    }
}
