//! Divides the input where folders or files define the same objects, as `dev` and `prod` do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{self, FileId, Result, Sources, Span, limits};

/// The files of all environments together, counting a shared file once for each.
const MOST_READS: usize = 1_000_000;

/// The files of one environment.
pub struct Plan {
    pub name: String,
    pub files: Vec<FileId>,
}

/// Something defined more than once, and where.
pub struct Repeat {
    pub id: String,
    /// At least two. The last counts.
    pub spans: Vec<Span>,
}

fn path(sources: &Sources, file: FileId) -> &Path {
    Path::new(sources.file(file).name())
}

/// The folders or files where the paths of these places part ways; none within one file.
fn sides(spans: &[Span], sources: &Sources) -> Vec<PathBuf> {
    let files = spans.iter().map(|span| path(sources, span.file)).dedup();
    let paths = files.map(|path| path.components().collect_vec()).collect_vec();
    if paths.len() < 2 {
        return Vec::new();
    }
    let agree = |depth: &usize| paths.iter().map(|path| path.get(*depth)).all_equal();
    let shared = (0..paths[0].len()).take_while(agree).count();
    paths.iter().map(|path| path.iter().take(shared + 1).collect()).unique().collect()
}

/// The sides of each repeat that lies between environments. An environment is a
/// folder that repeats anything, or a file that repeats several things.
fn environment_sides(repeats: &[Repeat], sources: &Sources) -> Vec<Vec<PathBuf>> {
    let all = repeats.iter().map(|repeat| sides(&repeat.spans, sources)).collect_vec();
    let counts = all.iter().flatten().counts().into_iter();
    let environments: FxHashSet<PathBuf> =
        counts.filter(|(side, count)| *count > 1 || side.is_dir()).map(|it| it.0.clone()).collect();
    let are_environments =
        |sides: &[PathBuf]| sides.iter().filter(|side| environments.contains(*side)).count() > 1;
    all.into_iter().filter(|sides| are_environments(sides)).collect()
}

#[derive(Default)]
pub struct Split {
    /// Empty if the input is one environment.
    pub plans: Vec<Plan>,
    /// The folders and files that repeat one another.
    pub sides: IndexSet<PathBuf>,
    /// What is defined twice within one environment, by its places.
    pub mistakes: BTreeMap<Vec<Span>, String>,
    reads: usize,
}

impl Split {
    pub fn new(files: &[FileId], repeats: &[Repeat], sources: &Sources) -> Result<Self> {
        let mut split = Self::default();
        split.divide(None, files.to_vec(), repeats, sources)?;
        Ok(split)
    }

    /// A file under no side belongs to every environment. An environment may divide again.
    fn divide(
        &mut self,
        name: Option<String>,
        files: Vec<FileId>,
        repeats: &[Repeat],
        sources: &Sources,
    ) -> Result<()> {
        self.reads += files.len() + repeats.len();
        if name.is_some() && self.reads > MOST_READS {
            let error = limits::passed("the number of environments times their files", MOST_READS);
            return Err(error.help("pass the folders of fewer environments"));
        }
        let sides = environment_sides(repeats, sources);
        let groups = group(&sides);
        if groups.is_empty() {
            self.mistakes.extend(repeats.iter().map(|it| (it.spans.clone(), it.id.clone())));
            self.plans.extend(name.map(|name| Plan { name, files }));
            return Ok(());
        }
        self.sides.extend(sides.into_iter().flatten());
        let group_of: FxHashMap<&Path, usize> = (groups.iter().enumerate())
            .flat_map(|(index, (_, sides))| sides.iter().map(move |side| (&**side, index)))
            .collect();
        let owner = |file| path(sources, file).ancestors().find_map(|it| group_of.get(it).copied());
        let owners: FxHashMap<_, _> = files.iter().map(|&file| (file, owner(file))).collect();
        for (index, (own_name, _)) in groups.iter().enumerate() {
            let has = |file: &FileId| owners[file].is_none_or(|owner| owner == index);
            let within = repeats.iter().filter_map(|Repeat { id, spans }| {
                let spans = spans.iter().copied().filter(|span| has(&span.file)).collect_vec();
                (spans.len() > 1).then(|| Repeat { id: id.clone(), spans })
            });
            let own_name = match &name {
                Some(outer) if !own_name.starts_with(outer) => format!("{outer}+{own_name}"),
                _ => own_name.clone(),
            };
            let own_files = files.iter().copied().filter(has).collect();
            self.divide(Some(own_name), own_files, &within.collect_vec(), sources)?;
        }
        Ok(())
    }
}

/// The outermost sides, with their names. Those of one name, such as `api/prod` and `web/prod`,
/// are one environment.
fn group(sides: &[Vec<PathBuf>]) -> Vec<(String, Vec<PathBuf>)> {
    let all: IndexSet<&Path> = sides.iter().flatten().map(|side| &**side).collect();
    let outermost = all.iter().filter(|side| !side.ancestors().skip(1).any(|it| all.contains(it)));
    let mut by_name = BTreeMap::<_, Vec<PathBuf>>::new();
    for side in outermost {
        by_name.entry(side.iter().next_back()).or_default().push(side.to_path_buf());
    }
    let named = by_name.into_iter().map(|(word, sides)| match &sides[..] {
        [only] => (source::path_name(only), sides),
        _ => (word.unwrap_or_default().to_string_lossy().into_owned(), sides),
    });
    named.collect()
}
