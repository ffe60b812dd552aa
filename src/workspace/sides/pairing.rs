//! Tells which environment of the old side became which of the new.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::objects;
use crate::source::Sources;
use crate::workspace::load::Contents;
use crate::workspace::read::Scope;

/// The positions of each environment on the two sides. They go by name, as `renamed` carries it to
/// the new side, and then by the objects that they share.
pub fn pair(
    old: &[Contents],
    new: &[Contents],
    renamed: &dyn Fn(&str) -> String,
    sources: &Sources,
) -> Vec<[Option<usize>; 2]> {
    if let ([_], [_]) = (old, new) {
        return vec![[Some(0), Some(0)]];
    }
    let by_name = |own: &Contents| old.iter().position(|it| renamed(&it.name) == own.name);
    let mut partners = new.iter().map(by_name).collect_vec();
    let old_left = (0..old.len()).filter(|at| !partners.contains(&Some(*at))).collect_vec();
    let new_left = partners.iter().positions(Option::is_none).collect_vec();
    if !old_left.is_empty() && !new_left.is_empty() {
        let [old_left, new_left] = [(old_left, old), (new_left, new)].map(|(left, all)| {
            left.into_iter().map(|at| (at, fingerprints(&all[at], sources))).collect_vec()
        });
        let likeness = old_left.iter().cartesian_product(&new_left).map(|(old, new)| {
            let shared = old.1.intersection(&new.1).count();
            (shared * 1000 / (old.1.len() + new.1.len() - shared).max(1), old.0, new.0)
        });
        for (_, old, new) in likeness.filter(|it| it.0 > 0).sorted_by_key(|it| Reverse(it.0)) {
            if partners[new].is_none() && !partners.contains(&Some(old)) {
                partners[new] = Some(old);
            }
        }
    }
    let removed = (0..old.len()).filter(|at| !partners.contains(&Some(*at)));
    let kept = partners.iter().enumerate().map(|(at, partner)| [*partner, Some(at)]);
    kept.chain(removed.map(|at| [Some(at), None])).collect()
}

/// The name of each object, and its name with its content.
fn fingerprints(contents: &Contents, sources: &Sources) -> FxHashSet<(objects::Key, Option<u64>)> {
    let own = objects::files(contents).filter(|(_, scope)| *scope == Scope::All);
    let items = own.flat_map(|(file, scope)| objects::take_apart(sources.file(file), scope));
    items.flat_map(|item| [(item.key.clone(), None), (item.key, Some(item.digest))]).collect()
}
