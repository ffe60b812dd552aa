//! The notes: what each answer assumed or left out.

use super::hub::{Hub, Member};
use crate::finding::Notes;
use crate::words;

impl Hub<'_> {
    pub fn note_assumptions(&self, notes: &mut Notes) {
        if !self.fleet().has_clusters() {
            return notes.add(
                "The input has no MemberCluster, so its KubeFleet placements were not scheduled. \
                 Add the output of `kubectl get memberclusters -o yaml` from the hub.",
            );
        }
        let mut note = |names: String, sentence: &str| {
            if !names.is_empty() {
                notes.add(sentence.replace("{}", &names));
            }
        };
        let clusters = |is_meant: fn(&Member) -> bool| {
            self.cluster_list(self.members.iter().filter(|one| is_meant(one)).map(|one| one.id))
        };
        note(
            clusters(|member| member.spec.status.is_none()),
            "A MemberCluster without a status is taken to have joined in good health: {}.",
        );
        if self.slots.values().any(|slot| slot.spec.policy.reads_properties()) {
            note(
                clusters(|member| member.spec.status.is_none()),
                "A MemberCluster without a status has no properties, so it fails every property \
                 selector and gets nothing from a sorter: {}.",
            );
        }
        if self.slots.values().any(|slot| slot.spec.namespace().is_some()) {
            note(
                clusters(|member| member.spec.namespaces().is_none()),
                "A cluster that does not report its namespaces passes the namespace filter, and a \
                 ResourcePlacement fails there if its namespace is missing: {}.",
            );
        }
        note(
            self.cluster_list(self.fleet().cluster_ids().filter(|&id| !self.fleet().defines(id))),
            "A cluster that an earlier decision names and the input lacks is taken to have left \
             the fleet: {}.",
        );
        let in_doubt = self.carriages.iter().filter(|(_, one)| one.possible_carrier.is_some());
        note(
            words::list(in_doubt.map(|(namespace, _)| namespace)),
            "A ClusterResourcePlacement selects namespaces by label, and is taken not to select \
             those whose Namespace object the input lacks: {}.",
        );
        let leaving =
            self.fleet().input.placements.iter().filter(|one| one.on_hub().meta.terminating);
        note(
            words::list(leaving.map(|placement| &placement.meta.name)),
            "A placement that is being deleted is left out: {}.",
        );
    }
}
