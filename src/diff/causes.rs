//! Finds the changed line that moves a grade, by bisecting the differences between two sides.

use std::collections::VecDeque;
use std::sync::Arc;

use super::difference::Difference;
use super::grades::{Cells, GradeChange, again, exactly, retry};
use crate::source::Result;
use crate::verify::impact::{Cell, Grid};
use crate::verify::{Detail, Question};

/// Grades the milder side with the differences at these positions as the other side has them.
type Trial<'a> = &'a dyn Fn(&[usize], &Question) -> Result<Vec<Grid>>;

/// A difference is a cause if the milder side gets the worse grade with it alone. That is an example
/// in hand, where undoing it on the worse side might only spoil a lucky run.
pub fn find_causes(
    changes: &mut [GradeChange],
    differences: &[Difference],
    trial: Trial,
    mut trials_left: usize,
    question: &Question,
) {
    let all: Vec<usize> = (0..differences.len()).collect();
    let mut pending = VecDeque::from([(Vec::from_iter(changes), &all[..])]);
    while let Some((mut changes, suspects)) = pending.pop_front() {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        for half in [first, second].into_iter().filter(|_| suspects.len() > 1) {
            if changes.is_empty() || trials_left == 0 {
                break;
            }
            trials_left -= 1;
            let retries = changes.iter().flat_map(|it| [again(&it.example), exactly(&it.example)]);
            let question = Question { samples: 0, detail: Detail::Grades, ..question.clone() };
            // Half of a change may be no valid input, and then explains nothing.
            let grids = retry(&|it| trial(half, it), retries, question).unwrap_or_default();
            let cells = Cells::new(&grids);
            let explained = changes.extract_if(.., |it| {
                cells.get(&it.id, it.column).and_then(Cell::grade) >= Some(it.example.grade())
            });
            pending.push_back((explained.collect(), half));
        }
        let causes: Arc<[_]> = suspects.iter().map(|&it| differences[it].clone()).collect();
        changes.into_iter().for_each(|change| change.causes = causes.clone());
    }
}
