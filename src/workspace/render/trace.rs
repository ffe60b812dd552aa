//! Gives each value of a rendered object its place, by asking what could have set it.

use super::tree::{Data, Place, Tree};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    /// With the rendered item.
    Item(usize, &'a Tree),
}

/// A copy of `rendered` with the places that `find` gives for each path and value.
pub fn with_places(rendered: &Tree, find: &impl Fn(&[Step], &Tree) -> Option<Place>) -> Tree {
    fn copy<'a>(
        tree: &'a Tree,
        path: &mut Vec<Step<'a>>,
        find: &impl Fn(&[Step], &Tree) -> Option<Place>,
    ) -> Tree {
        let place = find(path, tree);
        let mut inner = |step, tree| {
            path.push(step);
            let copied = copy(tree, path, find);
            path.pop();
            copied
        };
        let data = match &tree.data {
            Data::List(items) => Data::List(
                items.iter().enumerate().map(|(at, it)| inner(Step::Item(at, it), it)).collect(),
            ),
            Data::Map(entries) => Data::Map(
                entries.iter().map(|(key, it)| (key.clone(), inner(Step::Key(key), it))).collect(),
            ),
            scalar => scalar.clone(),
        };
        Tree { data, place }
    }
    copy(rendered, &mut Vec::new(), find)
}

/// What `written` has at the end of `path`. Kubernetes merges some lists by a key, not by position.
pub fn follow<'a>(written: &'a Tree, path: &[Step]) -> Option<&'a Tree> {
    path.iter().try_fold(written, |tree, step| match *step {
        Step::Key(key) => Some(tree.get(key)).filter(|value| !value.is_null()),
        Step::Item(index, item) => {
            let key = ["name", "topologyKey"].into_iter().find(|key| !item.get(key).is_null());
            let is_same = |other: &&Tree| key.is_none_or(|key| other.get(key) == item.get(key));
            let at_index = tree.items().get(index).filter(is_same);
            at_index.or_else(|| key.and(tree.items().iter().find(is_same)))
        }
    })
}

/// Whether all that is written is in the rendered value.
pub fn is_part_of(written: &Tree, rendered: &Tree) -> bool {
    match (&written.data, &rendered.data) {
        (Data::Map(_), Data::Map(_)) => (written.entries())
            .all(|(key, value)| key.starts_with('$') || is_part_of(value, rendered.get(key))),
        (Data::List(items), Data::List(all)) => items.iter().enumerate().all(|(index, item)| {
            all.get(index).into_iter().chain(all).any(|other| is_part_of(item, other))
        }),
        (Data::Null, other) => *other == Data::Null,
        (written_data, rendered_data) => {
            written_data == rendered_data
                || written.scalar().is_some_and(|it| Some(it) == rendered.scalar())
        }
    }
}
