//! The words for why `--fix` skipped a fix, and for what to add instead.

use itertools::Itertools;

use super::fix;
use crate::edit::{Indent, JsonPatch, Refusal, Value, list_item, under_key};
use crate::finding::{Override, SkipReason, Unwritable};
use crate::words::{self, yaml_string};

/// A clause with a lower-case start.
pub(super) fn reason(reason: &SkipReason) -> String {
    let fixed = match reason {
        SkipReason::NeedsUnsafeFixes => {
            "the fix changes what the author meant; pass --unsafe-fixes to apply it"
        }
        SkipReason::IsCommand => "the fix is a command for you to run",
        SkipReason::Edit(Refusal::Shared) => "a YAML anchor shares the value with another place",
        SkipReason::Edit(Refusal::Dump) => "it is in a dump, which is never rewritten",
        SkipReason::Edit(Refusal::RenderedOutput) => {
            "it is rendered output; pass --render and the chart or kustomization instead"
        }
        SkipReason::Edit(Refusal::NoSourceLine) => "no line of its source can take the change",
        SkipReason::Edit(Refusal::KeyExists) => "the key that it would write is there already",
        SkipReason::Edit(Refusal::NotFound | Refusal::Ambiguous | Refusal::Unsupported) => {
            "the text is written in a way that cannot be edited safely; make the change by hand"
        }
        SkipReason::File { name, why } => return format!("{name} {}", unwritable(*why)),
        SkipReason::FindingStays => "the finding would still be there after the fix",
        SkipReason::NewFinding { code, subjects } => {
            return format!("the fix would bring {code} on {}", words::list(subjects));
        }
        SkipReason::WorseGrade { id, when, before, after } => {
            return format!(
                "the fix would take {id} from {before} to {after} in `impact` ({when})"
            );
        }
        SkipReason::BreaksInput => "part of the input could not be checked after the fix",
        SkipReason::TooManyTrials => {
            "too many other fixes had to be taken back; pass fewer files, or --allow their checks"
        }
    };
    fixed.to_owned()
}

fn unwritable(why: Unwritable) -> &'static str {
    match why {
        Unwritable::NotAFile => "comes from standard input or a pipe, which is never rewritten",
        Unwritable::LiveProxmox => "is in force on this cluster; use `ha-manager`, or fix a copy",
        Unwritable::ReadOnly => "is read-only",
        Unwritable::ChangedSinceRead => "has changed since it was read; run the command again",
        Unwritable::Encrypted => "would no longer decrypt; make the change with `sops edit`",
        Unwritable::InvalidText => {
            "is not valid UTF-8, or mixes CR with other line ends, so saving it would change more"
        }
        Unwritable::OutsidePaths => {
            "is outside the paths given, and other environments may use it; pass a folder that holds them all"
        }
        Unwritable::Patched => "may be changed by a Kustomize patch; pass --render to apply that",
    }
}

/// Where to add it, and the YAML.
pub(super) fn instead(change: &Override) -> (String, String) {
    match change {
        Override::Values { chart, edits } => {
            (format!("add these values for the chart {chart}"), fix::text(edits))
        }
        Override::Patches(patches) => {
            let lines = under_key("patches", patches.iter().flat_map(patch).collect(), 2);
            let place = "add this to a kustomization, or to the `postRenderers` of a HelmRelease";
            (place.to_owned(), lines.join("\n"))
        }
    }
}

fn patch(JsonPatch { kind, name, operations }: &JsonPatch) -> Vec<String> {
    let target = format!("target: {{kind: {}, name: {}}}", yaml_string(kind), yaml_string(name));
    let operations = Value::List(operations.clone()).yaml_lines(Indent::USUAL);
    let operations = operations.iter().map(|line| format!("  {line}"));
    list_item([target, "patch: |-".to_owned()].into_iter().chain(operations).collect_vec())
}
