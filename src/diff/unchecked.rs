//! Services that were judged, and no longer are.

use std::collections::{BTreeMap, BTreeSet};

use crate::finding::{KubeReason, Notes, ProxmoxReason, Reason, Unchecked};
use crate::verify::impact::Grid;

#[derive(Clone, Debug)]
pub struct NoLongerChecked {
    pub id: String,
    /// Its own, or that of the chart or file that it may now be in.
    pub entry: Unchecked,
    pub environments: Vec<String>,
}

/// What one side's environment has on each service.
#[derive(Default)]
pub struct Coverage {
    judged: BTreeSet<String>,
    /// Judged or not.
    present: BTreeSet<String>,
    /// Without those that the user accepts.
    unchecked: BTreeMap<String, Unchecked>,
}

impl Coverage {
    pub fn new(grids: &[Grid], notes: &Notes) -> Self {
        // Without nodes a service has no grade, but `lint` still judges it.
        let lacks_nodes = |entry: &Unchecked| {
            matches!(
                entry.reason,
                Reason::Kube(KubeReason::NoNodes) | Reason::Proxmox(ProxmoxReason::NoNodes)
            )
        };
        let rows = grids.iter().flat_map(|grid| &grid.rows).map(|row| row.id.clone());
        let linted = notes.unchecked().filter(|entry| lacks_nodes(entry)).map(|it| it.id.clone());
        let judged: BTreeSet<_> = rows.chain(linted).collect();
        let others = grids.iter().flat_map(|it| it.unmanaged.iter().map(|it| &it.id));
        let others = others.chain(notes.unchecked().chain(notes.accepted()).map(|it| &it.id));
        let present = others.chain(&judged).chain(&notes.accept.subjects).cloned().collect();
        let unchecked = notes.unchecked().map(|entry| (entry.id.clone(), entry.clone())).collect();
        Self { judged, present, unchecked }
    }

    pub fn lacks_check_of(&self, id: &str) -> bool {
        self.unchecked.contains_key(id)
    }
}

/// `new_input` is a chart, file or the like that only the new side leaves unchecked. A service
/// that is gone may be in it.
pub fn no_longer_checked(
    before: &Coverage,
    after: &Coverage,
    new_input: Option<&Unchecked>,
    environment: Option<&String>,
) -> Vec<NoLongerChecked> {
    let own = after.unchecked.values().filter(|it| before.judged.contains(&it.id));
    let own =
        own.filter(|it| before.unchecked.get(&it.id).is_none_or(|old| old.reason != it.reason));
    let gone = before.judged.difference(&after.present).filter_map(|id| Some((id, new_input?)));
    let environments = Vec::from_iter(environment.cloned());
    own.map(|entry| (&entry.id, entry))
        .chain(gone)
        .map(|(id, entry)| NoLongerChecked {
            id: id.clone(),
            entry: entry.clone(),
            environments: environments.clone(),
        })
        .collect()
}
