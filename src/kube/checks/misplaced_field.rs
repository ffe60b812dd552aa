//! `misplaced-field`: a placement field or well-known topology key that is misspelt, retired or misplaced.

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::misplaced::{self, WrongLabel};
use crate::kube::analysis::{Analysis, PodSet};
use crate::kube::model::UnknownField;
use crate::meta::Metadata;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "misplaced-field",
    severity: Severity::Warning,
    summary: "A placement field or well-known topology key is misspelt, retired or at the wrong depth",
    explanation: "\
        `kubectl apply` refuses an unknown field, but Helm and other clients that do not ask for \
        strict validation have it dropped, and the pods run without the rule. The other checks, \
        `simulate` and `why` read the manifest without the field too.\n\n\
        Nothing refuses a wrong topology key. No node has it, so anti-affinity by it does nothing, \
        and a hard spread constraint keeps every pod pending. A key that a node of the input has is \
        never reported.",
    bad: example!("", deployment!("web", 1, spec: ["nodeSelector: {disk: ssd}"])),
    good: example!("", deployment!("web", 1, pod: ["nodeSelector: {disk: ssd}"])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let objects = &analysis.objects;
    let fields = (objects.unknown_fields.iter()).flat_map(|object| {
        object.fields.iter().map(|field| unknown_field(analysis, &object.meta, field))
    });
    let labels = analysis.sets.iter().flat_map(|(_, set)| {
        misplaced::wrong_labels(objects, set).into_iter().map(|it| wrong_label(analysis, set, it))
    });
    fields.chain(labels).collect()
}

fn unknown_field(analysis: &Analysis, meta: &Metadata, field: &UnknownField) -> Finding {
    let (name, key) = (&meta.name, words::excerpt(&field.key));
    let help = match &field.home {
        Some(home) => format!("move it into {home}"),
        None => words::did_you_mean(field.meant),
    };
    let edit = field.moved.as_ref().map(|(from, to)| edits::object(meta).move_key(from, to));
    let fix = edit.map(|edit| Fix::new(Safety::Safe, [edit]));
    Finding::new(&DOC, format!("{name} has `{key}` where Kubernetes knows no such field"))
        .subject(name.to_string())
        .label(field.span, "refused by kubectl, or else dropped")
        .help(help)
        .with_fix(fix.filter(|fix| edits::is_valid(analysis.sources, &analysis.objects, fix)))
}

fn wrong_label(analysis: &Analysis, set: &PodSet, label: WrongLabel) -> Finding {
    let WrongLabel { key, meant, is_retired, uses } = label;
    let (what, text) = match is_retired {
        true => ("retired", "newer nodes lack this label"),
        false => ("unknown", "Kubernetes sets no such label"),
    };
    let template = PodTemplate::for_set(&analysis.settled, set);
    let finding =
        Finding::new(&DOC, format!("{} places its pods by the {what} label `{key}`", set.name))
            .subject(set.name.to_string())
            .help(format!("write `{meant}`"))
            .with_fix(template.map(|it| Fix::new(Safety::Safe, it.rename_node_label(key, meant))));
    uses.into_iter().fold(finding, |finding, span| finding.label(span, text))
}
