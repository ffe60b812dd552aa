//! Merges and sets Helm values.

use std::path::Path;

use crate::finding::RenderReason;
use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::repository::{Rendering, Repository};
use crate::workspace::render::tree::{Data, Tree};

/// Of list indexes, and of the steps of a path.
const MOST: usize = 100;
/// Parts of the keys of values that bear on placement.
const PLACEMENT_WORDS: [&str; 14] = [
    "affinity",
    "architecture",
    "autoscaling",
    "available",
    "count",
    "enabled",
    "instances",
    "priority",
    "replica",
    "resources",
    "selector",
    "spread",
    "strategy",
    "toleration",
];

/// The documents of a values file, merged as Helm 4 does.
pub fn read(repository: &Repository, file: &Path) -> Rendering<Tree> {
    let mut values = Tree::default();
    for document in repository.documents(file)?.iter() {
        // Helm refuses it too.
        if !matches!(document.data, Data::Map(_) | Data::Null) {
            return Err(RenderReason::NotParsed {
                place: repository.name(file),
                error: "it is not a mapping of keys to values".into(),
                help: Some("write `key: value`, with a normal space after the colon".into()),
            });
        }
        merge(&mut values, document);
    }
    readable(values)
}

/// Refuses a file that SOPS has encrypted whole, keys and all.
pub fn readable(values: Tree) -> Rendering<Tree> {
    let is_whole = !values.get("sops").is_null() && values.get("data").text() == Some(UNKNOWN);
    if is_whole { Err(RenderReason::UnknownValue) } else { Ok(values) }
}

/// A template would turn an unknown number into 0, and an unknown switch into true.
pub fn leave_placement_unknown(values: &Tree) -> bool {
    values.any_text(&|keys, text| text.contains(UNKNOWN) && is_about_placement(keys))
}

/// Tells by the keys that lead to a value.
pub fn is_about_placement(keys: &[&str]) -> bool {
    let is_placement = |key: &&str| {
        let key = key.to_lowercase().replace("account", "");
        PLACEMENT_WORDS.iter().any(|word| key.contains(word))
    };
    !keys.contains(&"env") && keys.iter().rev().take(3).any(is_placement)
}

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
        return Err(RenderReason::past_limit(MOST, "steps in the name of a Helm parameter"));
    }
    for step in path.split('.') {
        let mut parts = step.split('[');
        target = target.entry(&parts.next().unwrap_or_default().replace('\0', "."));
        for index in parts {
            let index =
                index.trim_end_matches(']').parse::<usize>().ok().filter(|index| *index < MOST);
            let too_long = || RenderReason::past_limit(MOST, "list items for a Helm parameter");
            let (index, items) = (index.ok_or_else(too_long)?, target.list());
            items.resize(items.len().max(index + 1), Tree::default());
            target = &mut items[index];
        }
    }
    *target = value;
    Ok(())
}

/// A `--set` for each integer of `assigned` that `values` still has below `path`. Helm reads every
/// number of a values file as a float, which templates compare and print differently.
pub fn integer_flags(assigned: &Tree, values: &Tree, path: &str) -> Vec<String> {
    if let Data::Int(number) = assigned.data {
        return Vec::from_iter((assigned == values).then(|| format!("--set={path}={number}")));
    }
    let entries = assigned.entries().flat_map(|(key, inner)| {
        let escape = |key: String, mark| key.replace(mark, &format!("\\{mark}"));
        let escaped = "\\.,=[".chars().fold(key.to_owned(), escape);
        let dot = if path.is_empty() { "" } else { "." };
        integer_flags(inner, values.get(key), &format!("{path}{dot}{escaped}"))
    });
    let items = assigned.items().iter().zip(values.items()).enumerate();
    let items =
        items.flat_map(|(at, (own, all))| integer_flags(own, all, &format!("{path}[{at}]")));
    entries.chain(items).collect()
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
