//! `canary-selectors-collide`: two Flagger primaries get the same selector.

use indexmap::IndexMap;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::Analysis;
use crate::kube::model::Release;
use crate::meta::{Located, Requirement};
use crate::words;

/// A Deployment whose selector has the label `app`, and its Canary.
macro_rules! released {
    ($name:literal, $app:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ",
            $name,
            "}\nspec:\n",
            "  selector: {matchLabels: {app: ",
            $app,
            ", part: ",
            $name,
            "}}\n",
            "  template:\n    metadata: {labels: {app: ",
            $app,
            ", part: ",
            $name,
            "}}\n",
            "    spec: {containers: [{name: main, image: example.org/shop}]}\n",
            "---\napiVersion: flagger.app/v1beta1\nkind: Canary\nmetadata: {name: ",
            $name,
            "}\nspec:\n",
            "  targetRef: {apiVersion: apps/v1, kind: Deployment, name: ",
            $name,
            "}\n",
            "  service: {port: 80}\n  analysis: {interval: 1m, threshold: 3, iterations: 5}\n"
        )
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "canary-selectors-collide",
    severity: Severity::Warning,
    summary: "Two Flagger primaries get the same selector",
    explanation: "\
        Flagger builds the selector of a primary, and of its Services, from one label of the target: \
        the first of `app`, `name` and `app.kubernetes.io/name`. It drops the other labels of the \
        selector. So if two targets in a namespace share that label's value, as the components of \
        one Helm chart often do, each Service sends traffic to the pods of both.\n\n\
        Give each target a value of its own, best its name. A selector cannot be changed in place, \
        so the Deployment must be created again.",
    bad: example!("", released!("web", "shop"), released!("api", "shop")),
    good: example!("", released!("web", "web"), released!("api", "api")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// A release, and the label of its target that Flagger chooses.
type Chosen<'a> = (&'a Release, &'a Located<Requirement>);

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let objects = &analysis.objects;
    let mut by_selector: IndexMap<_, Vec<Chosen>> = IndexMap::new();
    for release in objects.all_releases() {
        let target = objects.workloads.get(&release.canary.target);
        if let Some(label) = target.and_then(|target| objects.flagger.chosen_label(target)) {
            let selector = (&release.primary.namespace, &label.key, &label.values);
            by_selector.entry(selector).or_default().push((release, label));
        }
    }
    by_selector.values().filter(|same| same.len() > 1).map(|same| finding(same)).collect()
}

fn finding(same: &[Chosen]) -> Finding {
    let canaries = same.iter().map(|(release, _)| &release.canary.meta.name);
    let (first, label) = same[0];
    let message = format!(
        "the primaries of {} all get the selector `{}`, so each selects the pods of the others",
        words::list(canaries.clone()),
        first.promoted.selector.value
    );
    let mut finding = Finding::new(&DOC, message)
        .subjects(canaries.map(ToString::to_string))
        .detail("Their Services select on the same label, and send traffic to the wrong pods.")
        .help(format!("give each target its own value of `{}`, such as its name", label.key));
    for (release, label) in same {
        let text = format!("Flagger keeps only this label of {}", release.canary.target.name);
        finding = finding.label(label.span, text);
    }
    finding
}
