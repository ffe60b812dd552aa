//! Finds the values that a diff must not show. It shows whole lines, and in flow YAML or JSON one
//! line can hold a password beside the change.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::change::Format;
use super::layout::{self, Layout};
use super::replacement::line_end;
use super::template;
use crate::source::{ObjectText, SourceFile};

/// Nothing under these is shown, whatever the keys inside are called.
const NEVER_SHOWN: [&str; 7] =
    ["annotations", "args", "command", "data", "env", "envFrom", "stringData"];
/// All that is under these bears on placement.
const SHOWN_WHOLE: [&str; 20] = [
    "affinity",
    "clusterNames",
    "labelSelector",
    "labels",
    "limits",
    "matchExpressions",
    "matchLabelKeys",
    "matchLabels",
    "namespaceSelector",
    "nodeSelector",
    "nodes",
    "objectSelector",
    "podAffinityTerm",
    "ports",
    "requests",
    "resourceSelectors",
    "rollingUpdate",
    "selector",
    "tolerations",
    "topologySpreadConstraints",
];
/// Single values that the product reads, in YAML or in a Proxmox file.
const SHOWN: [&str; 40] = [
    "affinity",
    "apiVersion",
    "auto-rebalance",
    "claimName",
    "comment",
    "crs",
    "disable",
    "failback",
    "failurePolicy",
    "group",
    "ha",
    "id",
    "image",
    "kind",
    "maxReplicas",
    "maxSkew",
    "maxSurge",
    "maxUnavailable",
    "max_relocate",
    "max_restart",
    "minAvailable",
    "minReplicas",
    "name",
    "namespace",
    "nodeName",
    "nodes",
    "nofailback",
    "numberOfClusters",
    "placementType",
    "priorityClassName",
    "replicas",
    "resources",
    "restartPolicy",
    "restricted",
    "state",
    "strict",
    "topologyKey",
    "type",
    "weight",
    "whenUnsatisfiable",
];

/// A value and the keys that lead to it. Text that cannot be told apart has no keys.
struct Scalar<'a> {
    keys: Vec<&'a str>,
    range: Range<usize>,
}

/// In a file before and after edits: the values that are neither used nor changed, in order.
pub fn unused_values(files: [&SourceFile; 2], format: Format) -> [Vec<Range<usize>>; 2] {
    if format == Format::Section {
        return unused_properties(files.map(SourceFile::text));
    }
    let as_yaml = files.map(|it| (format == Format::Template).then(|| template::as_yaml(it)));
    let files = [0, 1].map(|side| as_yaml[side].as_ref().unwrap_or(files[side]));
    let all = files.map(|file| {
        let mut found = Vec::new();
        ObjectText::documents(file).for_each(|it| document(file.text(), it, &[], &mut found));
        found
    });
    let key =
        |side: usize, it: &Scalar| (it.keys.join("\n"), &files[side].text()[it.range.clone()]);
    let counts = [0, 1].map(|side| all[side].iter().map(|it| key(side, it)).counts());
    [0, 1].map(|side| {
        let is_shown = |it: &Scalar| {
            let is_changed = || counts[0].get(&key(side, it)) != counts[1].get(&key(side, it));
            it.keys.iter().all(|key| !NEVER_SHOWN.contains(key))
                && it.keys.last().is_some_and(|last| {
                    SHOWN.contains(last)
                        || it.keys.iter().any(|key| SHOWN_WHOLE.contains(key))
                        || is_changed()
                })
        };
        all[side].iter().filter(|it| !is_shown(it)).map(|it| it.range.clone()).collect()
    })
}

fn document<'a>(text: &'a str, range: Range<usize>, keys: &[&'a str], found: &mut Vec<Scalar<'a>>) {
    let Some(root) = layout::scan(&text[range.clone()]) else {
        return found.push(Scalar { keys: Vec::new(), range });
    };
    scalars(text, range.start, &root, &mut keys.to_vec(), found);
    let rest = line_end(&text[..range.end], range.start + root.range.end)..range.end;
    let is_content = |line: &str| !line.is_empty() && !line.starts_with('#');
    if text[rest.clone()].lines().map(str::trim).any(is_content) {
        found.push(Scalar { keys: Vec::new(), range: rest });
    }
}

/// The ranges of `node` count from `start`.
fn scalars<'a>(
    text: &'a str,
    start: usize,
    node: &Layout<'a>,
    keys: &mut Vec<&'a str>,
    found: &mut Vec<Scalar<'a>>,
) {
    let in_text = |range: &Range<usize>| start + range.start..start + range.end;
    // The count of keys bounds patches inside of patches.
    let is_patch = keys.len() <= 5 && keys.last().is_some_and(|key| key.starts_with("patch"));
    match node.literal_lines(&text[start..]) {
        Some(lines) if is_patch => {
            document(text, in_text(&lines), &[&keys[..], &[""]].concat(), found);
        }
        _ if node.style == layout::Style::Scalar && !node.range.is_empty() => {
            found.push(Scalar { keys: keys.clone(), range: in_text(&node.range) });
        }
        _ => {}
    }
    for member in &node.members {
        let depth = keys.len();
        keys.extend(member.key.map(|key| key.trim_matches(['"', '\''])));
        scalars(text, start, &member.value, keys, found);
        keys.truncate(depth);
    }
}

/// The value of a misspelt key is used once the key is corrected.
fn unused_properties(texts: [&str; 2]) -> [Vec<Range<usize>>; 2] {
    let all = texts.map(|text| {
        let lines = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some((*end - (line.len() - line.trim_end().len()), line.trim()))
        });
        let properties =
            lines.filter(|(_, line)| !line.starts_with('#')).filter_map(|(end, line)| {
                let (key, value) = line.split_once(char::is_whitespace)?;
                let is_header = key.ends_with("ity:") || ["vm:", "ct:"].contains(&key);
                let is_used = is_header || SHOWN.contains(&key.trim_end_matches(':'));
                Some((is_used, end - value.trim_start().len()..end))
            });
        properties.collect_vec()
    });
    let used: FxHashSet<_> =
        all[1].iter().filter(|it| it.0).map(|it| &texts[1][it.1.clone()]).collect();
    [0, 1].map(|side| {
        let unused = all[side].iter().filter(|it| !it.0).map(|it| it.1.clone());
        unused.filter(|it| !used.contains(&texts[side][it.clone()])).collect()
    })
}
