//! Findings that come from one simulated run, and that only chance put on one side.

use std::collections::BTreeSet;

use super::grades::{Cells, GradeChange, Graded};
use crate::finding::Finding;
use crate::verify::Grade;
use crate::verify::impact::{Cell, Column};

/// The checks that simulate, with the column that shows the same and the least grade there.
const SIMULATED: [(&str, Column, Grade); 3] = [
    ("no-failover", Column::Node, Grade::Degraded),
    ("drain-blocked", Column::Drain, Grade::Blocked),
    ("rollout-deadlock", Column::Rollout, Grade::Blocked),
];

/// Takes this environment off each of `findings`, which only `own` has, if none of its subjects was
/// edited and `other` does the same to its services with some ties. `moved` are the grades that are
/// worse in `own`. Returns those services.
pub fn set_aside_chance(
    findings: &mut Vec<Finding>,
    [own, other]: [&Graded; 2],
    moved: &[GradeChange],
    is_edited: &dyn Fn(&str) -> bool,
) -> BTreeSet<String> {
    let mut set_aside = BTreeSet::new();
    let Some(grid) = own.grids.iter().find(|grid| grid.ties.is_some()) else { return set_aside };
    let (own, other) = (Cells::new(std::slice::from_ref(grid)), Cells::new(&other.grids));
    let moved: BTreeSet<_> = moved.iter().map(|it| (&it.id, it.column)).collect();
    findings.retain_mut(|finding| {
        let Some(&(_, column, least)) = SIMULATED.iter().find(|it| it.0 == finding.code) else {
            return true;
        };
        let is_no_worse = |id: &String| {
            let (grade, before) =
                (own.get(id, column).and_then(Cell::grade), other.get(id, column));
            // `interrupted` does not tell whether a service also ends short of pods.
            let was_short = before.and_then(Cell::example).is_some_and(|it| it.result.is_short());
            grade >= Some(least)
                && before.is_some()
                && !moved.contains(&(id, column))
                && (grade != Some(Grade::Interrupted) || was_short)
        };
        let services: Vec<_> =
            finding.subjects.iter().filter(|id| own.get(id, column).is_some()).collect();
        let is_chance = grid.environment.iter().all(|name| finding.environments.contains(name))
            && !services.is_empty()
            && services.iter().all(|id| is_no_worse(id))
            && !finding.subjects.iter().any(|id| is_edited(id));
        if is_chance {
            set_aside.extend(services.into_iter().cloned());
            finding.environments.retain(|name| Some(name) != grid.environment.as_ref());
        }
        !is_chance || !finding.environments.is_empty()
    });
    set_aside
}
