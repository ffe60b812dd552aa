//! The fields or lines in which two versions of an object or file differ, and mixtures of the two.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use crate::diff::{Difference, DifferenceKind};
use crate::source::{Node, SourceFile, Span, Tree, Value};
use crate::words;

/// The keys whose values are shown. Any other value could be a secret.
const SHOWN: &str = "affinity cores count cpu instances maxReplicas maxSkew maxSurge maxUnavailable \
    memory minAvailable minDomains minReplicas nodes numberOfClusters priorityClassName replicas \
    resources state strict topologyKey whenUnsatisfiable zones";
/// Under these, any key may be another program's.
const FOREIGN: [&str; 7] =
    ["annotations", "data", "stringData", "env", "values", "valuesObject", "variables"];

/// Is told each difference in turn, and says whether the mixture takes it from the new side.
pub type TakesAfter<'a> = &'a mut dyn FnMut(Difference) -> bool;

/// Equal for trees that differ only in layout and the order of keys.
pub fn digest(node: &Node) -> u64 {
    match node.value() {
        Value::Null => 0,
        Value::Bool(value) => hash(value),
        Value::Int(value) => hash(value),
        Value::Float(value) => hash((value.to_bits(), 'f')),
        Value::Text(text) => hash(text),
        Value::List(items) => items.iter().fold(1, |all, item| hash((all, digest(item)))),
        Value::Map(entries) => entries
            .iter()
            .fold(2, |sum, entry| sum.wrapping_add(hash((entry.key(), digest(entry))))),
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn mix_trees(before: &Node, after: &Node, takes_after: TakesAfter) -> Tree {
    mix(Some(before), Some(after), &[], takes_after).unwrap_or_else(|| after.to_tree())
}

fn mix(
    before: Option<&Node>,
    after: Option<&Node>,
    path: &[String],
    takes_after: TakesAfter,
) -> Option<Tree> {
    if before.map(digest) == after.map(digest) {
        return after.map(Node::to_tree);
    }
    let below = |step: String| [path, &[step]].concat();
    let members = match (before.map(Node::value), after.map(Node::value)) {
        (Some(Value::Map(old)), Some(Value::Map(new))) => {
            let [old_by_key, new_by_key] = [old, new]
                .map(|all| all.iter().map(|it| (it.key(), it)).collect::<FxHashMap<_, _>>());
            let entries = new.iter().chain(old).map(Node::key).unique().filter_map(|key| {
                let [old, new] = [&old_by_key, &new_by_key].map(|all| all.get(key).copied());
                mix(old, new, &below(key.to_owned()), takes_after)
            });
            Value::Map(entries.collect())
        }
        (Some(Value::List(old)), Some(Value::List(new))) if old.len() == new.len() => {
            let items = old.iter().zip(new).enumerate().filter_map(|(index, (old, new))| {
                mix(Some(old), Some(new), &below(format!("[{index}]")), takes_after)
            });
            Value::List(items.collect())
        }
        (Some(Value::List(old)), Some(Value::List(new))) => {
            let [old_digests, new_digests] =
                [old, new].map(|all| all.iter().map(digest).collect_vec());
            let mut items = Vec::new();
            for (tag, gone, added) in runs(&old_digests, &new_digests) {
                let (gone, index, added) = (&old[gone], added.start, &new[added]);
                let path = below(format!("[{index}]"));
                let is_taken = tag == DiffTag::Equal
                    || takes_after(node_difference(gone.first(), added.first(), &path)?);
                items.extend(if is_taken { added } else { gone }.iter().map(Node::to_tree));
            }
            Value::List(items)
        }
        _ => {
            let is_taken = takes_after(node_difference(before, after, path)?);
            return if is_taken { after } else { before }.map(Node::to_tree);
        }
    };
    let mut tree = after?.to_tree();
    tree.set(&[], Tree::new(members, after?.span()));
    Some(tree)
}

type Run = (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>);

fn runs<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Run> {
    let operations = similar::capture_diff_slices(Algorithm::Patience, old, new);
    operations.iter().map(|operation| operation.as_tag_tuple()).collect()
}

fn node_difference(
    before: Option<&Node>,
    after: Option<&Node>,
    path: &[String],
) -> Option<Difference> {
    let is_shown = path.last().is_some_and(|key| is_shown(key))
        && !path.iter().any(|key| FOREIGN.contains(&&key[..]));
    let version = |node: &Node| {
        let value = node.text_or_number().ok().filter(|_| is_shown);
        (node.span(), value.map(|value| words::excerpt(&value)))
    };
    let field = path.iter().map(|key| words::excerpt(key)).join(".").replace(".[", "[");
    difference(field, before.map(version), after.map(version))
}

fn is_shown(key: &str) -> bool {
    SHOWN.split_whitespace().contains(&key)
}

/// Each version is a place, and the value if it may be shown. `None` if neither exists.
pub fn difference(
    field: String,
    before: Option<(Span, Option<String>)>,
    after: Option<(Span, Option<String>)>,
) -> Option<Difference> {
    let kind = match (&before, &after) {
        (None, _) => DifferenceKind::Added,
        (_, None) => DifferenceKind::Removed,
        _ => DifferenceKind::Changed,
    };
    let span = after.as_ref().or(before.as_ref())?.0;
    let [before, after] = [before, after].map(|version| version.and_then(|it| it.1));
    Some(Difference { kind, object: None, field, before, after, span })
}

/// For Proxmox's own formats. Comments and blank lines stay as the new side has them.
pub fn mix_lines(before: &SourceFile, after: &SourceFile, takes_after: TakesAfter) -> String {
    let [old, new] = [before, after].map(|file| file.text().lines().collect_vec());
    let mut mixed: Vec<&str> = Vec::new();
    for (tag, gone, added) in runs(&old, &new) {
        let (gone, added) = (&old[gone], &new[added]);
        let difference =
            (tag != DiffTag::Equal).then(|| line_difference([(before, gone), (after, added)]));
        mixed.extend(if difference.flatten().is_none_or(&mut *takes_after) { added } else { gone });
    }
    mixed.join("\n") + "\n"
}

fn line_difference(versions: [(&SourceFile, &[&str]); 2]) -> Option<Difference> {
    let [before, after] = versions.map(|(file, lines)| {
        let line =
            lines.iter().map(|it| it.trim()).find(|it| !it.is_empty() && !it.starts_with('#'))?;
        let (key, value) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        Some((key.trim_end_matches(':'), file.span_of(line), value.trim()))
    });
    let key = before.iter().chain(&after).map(|it| it.0).all_equal_value().ok();
    let key = key.filter(|key| is_shown(key));
    let version = |(_, span, value)| (span, key.map(|_| words::excerpt(value)));
    difference(key.unwrap_or_default().to_owned(), before.map(version), after.map(version))
}
