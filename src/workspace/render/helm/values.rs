//! Merges and sets Helm values.

use crate::finding::RenderReason;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};

/// Of list indexes, and of the steps of a path.
const MOST: usize = 100;

/// An empty file or a missing key changes nothing.
pub fn merge(values: &mut Tree, stronger: &Tree) {
    if matches!(stronger.data, Data::Map(_)) {
        values.merge(stronger);
    }
}

/// As `--set path=value`, where the path is like `a.b[0].with\.dots`.
pub fn assign(values: &mut Tree, path: &str, value: Tree) -> Rendering<()> {
    let (mut target, path) = (values, path.replace("\\.", "\0"));
    if path.split(['.', '[']).count() > MOST {
        return Err(RenderReason::LimitPassed);
    }
    for step in path.split('.') {
        let mut parts = step.split('[');
        target = target.entry(&parts.next().unwrap_or_default().replace('\0', "."));
        for index in parts {
            let index =
                index.trim_end_matches(']').parse::<usize>().ok().filter(|index| *index < MOST);
            let (index, items) = (index.ok_or(RenderReason::LimitPassed)?, target.list());
            items.resize(items.len().max(index + 1), Tree::default());
            target = &mut items[index];
        }
    }
    *target = value;
    Ok(())
}

/// The value that `--set` makes of text.
pub fn typed(written: &Tree) -> Tree {
    let scalar = |text: &str| {
        let data = match (&text.to_lowercase()[..], text.parse()) {
            ("true", _) => Data::Bool(true),
            ("false", _) => Data::Bool(false),
            ("null", _) => Data::Null,
            (_, Ok(number)) if text == "0" || !text.starts_with('0') => Data::Int(number),
            _ => Data::Text(text.to_owned()),
        };
        Tree { data, place: written.place.clone() }
    };
    let text = written.scalar().unwrap_or_default();
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(list) => {
            Tree { data: Data::List(list.split(',').map(scalar).collect()), ..written.clone() }
        }
        None => scalar(&text),
    }
}
