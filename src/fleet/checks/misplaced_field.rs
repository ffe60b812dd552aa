//! `misplaced-field`: a key of a placement that KubeFleet does not know in that place.

use super::{Run, target};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Example, Finding, Severity};
use crate::fleet::hub::Hub;
use crate::fleet::model::UnknownField;
use crate::meta::Metadata;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "misplaced-field",
    severity: Severity::Warning,
    summary: "A field of a placement is misspelt or at the wrong depth",
    explanation: "\
`kubectl apply` refuses an unknown field, but a client that does not ask for strict validation has \
it dropped. The placement then runs without the rule: one that loses its `affinity` goes to every \
cluster. The other checks, `simulate` and `why` read the policy without the field too.",
    bad: Example {
        flags: "",
        files: &[(
            "placement.yaml",
            "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata: {name: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: Namespace, name: shop}]
  placementType: PickN
  numberOfClusters: 2
",
        )],
    },
    good: Example {
        flags: "",
        files: &[(
            "placement.yaml",
            "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata: {name: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: Namespace, name: shop}]
  policy:
    placementType: PickN
    numberOfClusters: 2
",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    // What a dump holds, the hub knew, even if it is newer than this model.
    let written = hub.fleet().input.placements.iter().filter(|placement| !placement.meta.live);
    let fields = written.flat_map(|one| one.unknown_fields.iter().map(|field| (&one.meta, field)));
    let finding = |(meta, field): (&Metadata, &UnknownField)| {
        let (name, key) = (&meta.name, words::excerpt(&field.key));
        let edit = field.correction.as_ref().map(|(from, to)| target(meta).move_key(from, to));
        Finding::new(&DOC, format!("{name} has `{key}` where KubeFleet knows no such field"))
            .subject(name.to_string())
            .label(field.key.span, "refused by kubectl, or else dropped")
            .help(&field.help)
            .with_fix(edit.map(|edit| Fix::new(Safety::Safe, [edit])))
    };
    fields.map(finding).collect()
}
