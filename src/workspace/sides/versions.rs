//! The two versions of one environment: where they differ, and environments that lie between them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields;
use super::objects::{self, Item, Part};
use crate::diff::{Difference, Side};
use crate::platform::Options;
use crate::source::{self, Document, FileId, Result, Sources};
use crate::workspace::environment::Environment;
use crate::workspace::load::Contents;
use crate::workspace::read::{Loader, Scope};

pub struct Versions {
    /// Of the old side and of the new, like all pairs here.
    items: [Vec<Item>; 2],
    matches: Vec<[Option<usize>; 2]>,
    options: [Options; 2],
    /// In the configuration files.
    in_config: Option<Difference>,
    live_dump: Option<FileId>,
}

/// Names a difference, for [`Versions::between`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DifferenceId {
    Config,
    /// A position in `matches`, and one among the differences of that match.
    Item(usize, usize),
}

type Documents<'a> = FxHashMap<(FileId, usize), Document<'a>>;

impl Versions {
    pub(super) fn new(
        contents: [&Contents; 2],
        options: [Options; 2],
        (in_config, live_dump): (Option<Difference>, Option<FileId>),
        with_duplicates: &FxHashSet<FileId>,
        sources: &Sources,
    ) -> Self {
        let items = objects::items(contents, with_duplicates, sources);
        let matches = objects::match_items(&items[0], &items[1]);
        Self { items, matches, options, in_config, live_dump }
    }

    fn all(&self) -> impl Iterator<Item = [Option<&Item>; 2]> + Clone {
        self.matches.iter().map(|it| [0, 1].map(|side| Some(&self.items[side][it[side]?])))
    }

    fn changed(&self) -> impl Iterator<Item = (usize, [Option<&Item>; 2])> + Clone {
        self.all()
            .enumerate()
            .filter(|(_, it)| it[0].map(|it| it.digest) != it[1].map(|it| it.digest))
    }

    pub fn are_equal(&self) -> bool {
        self.in_config.is_none() && self.changed().next().is_none()
    }

    /// Tells whether the object of an id differs. Namespaces play no part, since one may be implied.
    pub fn edited(&self) -> impl Fn(&str) -> bool {
        let short =
            |id: &str| Some((id.split_once('/')?.0.to_owned(), id.rsplit_once('/')?.1.to_owned()));
        let objects = self.changed().flat_map(|it| it.1).filter_map(|it| it?.key.object.as_deref());
        let edited: FxHashSet<_> = objects.filter_map(short).collect();
        move |id| short(id).is_some_and(|it| edited.contains(&it))
    }

    /// The order of objects is the order in which their pods are first tried.
    pub(super) fn is_reordered(&self) -> bool {
        !self.matches.iter().filter_map(|it| it[0]).is_sorted()
    }

    /// How much text [`Self::between`] reads.
    pub fn bytes(&self, sources: &Sources) -> usize {
        let files = self.items[1].iter().map(|item| item.file).dedup().chain(self.live_dump);
        files.map(|file| sources.file(file).text().len()).sum()
    }

    pub fn differences(&self, sources: &Sources) -> (Vec<DifferenceId>, Vec<Difference>) {
        let documents = parse(self.changed().flat_map(|it| it.1).flatten(), sources);
        let mut all = Vec::from_iter(self.in_config.clone().map(|it| (DifferenceId::Config, it)));
        for (at, versions) in self.changed() {
            let (object, first) =
                (versions.iter().flatten().find_map(|it| it.key.object.clone()), all.len());
            let mut keep = |difference: Difference| {
                let span = sources.set_by(difference.span).span;
                let difference = Difference { object: object.clone(), span, ..difference };
                all.push((DifferenceId::Item(at, all.len() - first), difference));
                true
            };
            let root = |item| document(item, &documents).map(|it| &it.root);
            match versions.map(|item| item.map(|it| (sources.file(it.file), root(it)))) {
                [Some((_, Some(old))), Some((_, Some(new)))] => {
                    fields::mix_trees(old, new, &mut keep);
                }
                [Some((old, _)), Some((new, _))] => drop(fields::mix_lines(old, new, &mut keep)),
                whole => {
                    let [old, new] = whole.map(|version| {
                        let (file, root) = version?;
                        let name = root.map(|it| it.at(&["metadata", "name"]).unwrap_or(it));
                        Some((name.map_or(file.span(0..0), |it| it.span()), None))
                    });
                    fields::difference(String::new(), old, new).map(keep);
                }
            }
        }
        all.into_iter().unzip()
    }

    /// One side with these differences as the other has them, and its objects in the new side's order.
    pub fn between(
        &self,
        start: Side,
        taken: &FxHashSet<DifferenceId>,
        sources: &Sources,
    ) -> Result<Environment> {
        let own = usize::from(start == Side::After);
        let touched: FxHashSet<_> = (taken.iter())
            .filter_map(|id| if let DifferenceId::Item(at, _) = id { Some(*at) } else { None })
            .collect();
        let needed = self.all().enumerate().flat_map(|(at, versions)| {
            [versions[own], versions[1 - own].filter(|_| touched.contains(&at))]
        });
        let mut documents = parse(needed.flatten(), sources);
        let options = &self.options[own ^ usize::from(taken.contains(&DifferenceId::Config))];
        let mut loader = Loader::new(options, false);
        for (at, versions) in self.all().enumerate() {
            let mut take = |item: &Item| match item.part {
                Part::Document(position) => documents.remove(&(item.file, position)),
                Part::Same | Part::Text => None,
            };
            let is_touched = touched.contains(&at);
            let ([Some(old), Some(new)], true) = (versions, is_touched) else {
                if let Some(item) = versions[own ^ usize::from(is_touched)] {
                    loader.read_part(sources.file(item.file), take(item), item.scope);
                }
                continue;
            };
            let mut ids = (0..).map(|nth| DifferenceId::Item(at, nth));
            let takes_after = &mut |_| {
                ids.next().is_some_and(|id| taken.contains(&id)) == (start == Side::Before)
            };
            let (file, scope) = (sources.file(new.file), new.scope);
            match take(old).zip(take(new)) {
                Some((old, new)) => {
                    let root = fields::mix_trees(&old.root, &new.root, takes_after);
                    loader.read_part(file, Some(Document { root, ..new }), scope);
                }
                None => {
                    let text = fields::mix_lines(sources.file(old.file), file, takes_after);
                    loader.read_part(&file.with_text(text), None, scope);
                }
            }
        }
        if let Some(dump) = self.live_dump {
            loader.read_part(sources.file(dump), None, Scope::Live);
        }
        let mut errors = Vec::new();
        let (platforms, notes) = loader.finish(&mut errors);
        errors.pop().map_or(Ok(Environment { platforms, notes, ..Environment::default() }), Err)
    }
}

fn document<'d, 'a>(item: &Item, documents: &'d Documents<'a>) -> Option<&'d Document<'a>> {
    let Part::Document(position) = item.part else { return None };
    documents.get(&(item.file, position))
}

/// Only these are kept, since the trees of a whole dump are many times its size.
fn parse<'a, 'i>(items: impl Iterator<Item = &'i Item>, sources: &'a Sources) -> Documents<'a> {
    let wanted = items.filter_map(|item| match item.part {
        Part::Document(position) => Some((item.file, position)),
        Part::Same | Part::Text => None,
    });
    let (wanted, mut documents) = (wanted.collect::<FxHashSet<_>>(), Documents::default());
    for file in wanted.iter().map(|it| it.0).unique() {
        let mut positions = (0..).map(|position| (file, position));
        // Reading the side has reported what does not parse.
        let _ = source::for_each_document(sources.file(file), |document| {
            documents.extend(positions.next().filter(|it| wanted.contains(it)).zip(Some(document)));
            Ok(())
        });
    }
    documents
}
