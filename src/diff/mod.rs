//! What a change makes worse or better: findings, grades, and what is no longer checked.

mod causes;
mod chance;
mod difference;
mod findings;
mod grades;
mod unchecked;

use std::collections::BTreeSet;

use indexmap::IndexMap;

pub use causes::find_causes;
pub use chance::set_aside_chance;
pub use difference::{Difference, DifferenceKind, Side};
pub use findings::{FindingChanges, compare_findings};
pub use grades::{GradeChange, GradeChanges, Graded, compare_grades};
pub use unchecked::{Coverage, NoLongerChecked, no_longer_checked};

use crate::verify::impact::Column;

/// The answer for a whole input.
#[derive(Default)]
pub struct Diff {
    pub findings: FindingChanges,
    pub worse: Vec<GradeChange>,
    pub better: Vec<GradeChange>,
    pub no_longer_checked: Vec<NoLongerChecked>,
    /// The named environments that are the same on both sides.
    pub unchanged: Vec<String>,
    /// Those that the new side was graded in.
    pub columns: BTreeSet<Column>,
    /// Nothing was compared, and the findings are all those of the new side.
    pub is_base_unreadable: bool,
}

impl Diff {
    pub fn has_worse(&self) -> bool {
        !self.worse.is_empty() || !self.no_longer_checked.is_empty()
    }

    /// Joins what is the same in several environments, and puts the worst first.
    pub fn tidy(&mut self) {
        for changes in [&mut self.worse, &mut self.better] {
            let mut joined = IndexMap::<_, GradeChange>::new();
            for change in changes.drain(..) {
                let GradeChange { id, column, before, after, .. } = &change;
                let causes = (change.causes.len(), change.causes.first().map(|it| it.span));
                let environments = change.environments.clone();
                joined
                    .entry((id.clone(), *column, *before, *after, causes))
                    .and_modify(|known| known.environments.extend(environments))
                    .or_insert(change);
            }
            changes.extend(joined.into_values());
            changes.sort_by_cached_key(|it| {
                (std::cmp::Reverse(it.example.grade()), it.id.clone(), it.column)
            });
        }
    }
}
