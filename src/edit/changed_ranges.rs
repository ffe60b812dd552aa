//! Which parts of a text have changed, after any number of rounds of replacements.

use std::ops::Range;

use itertools::Itertools;

use super::replacement::Replacement;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedRange {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// In order. All text between them is unchanged.
#[derive(Clone, Debug, Default)]
pub struct ChangedRanges(Vec<ChangedRange>);

impl ChangedRanges {
    pub fn iter(&self) -> impl Iterator<Item = &ChangedRange> {
        self.0.iter()
    }

    /// After `replacements` in the changed text, which are in order.
    pub fn then(&self, replacements: &[Replacement]) -> Self {
        // Each has a range in today's text, and its lengths in the old text and in the next.
        let earlier = self.0.iter().map(|it| (it.new.clone(), it.old.len(), it.new.len()));
        let later = replacements.iter().map(|it| (it.range.clone(), it.range.len(), it.text.len()));
        let mut parts = earlier.merge_by(later, |a, b| a.0.start <= b.0.start).peekable();
        let (mut ranges, mut end, mut old_end, mut new_end) = (Vec::new(), 0, 0, 0);
        while let Some(start) = parts.peek().map(|(range, ..)| range.start) {
            let (old_start, new_start) = (old_end + start - end, new_end + start - end);
            let (mut today, mut old, mut new) = (0, 0, 0);
            end = start;
            while let Some((range, old_length, new_length)) = parts.next_if(|it| it.0.start <= end)
            {
                end = end.max(range.end);
                (today, old, new) = (today + range.len(), old + old_length, new + new_length);
            }
            old_end = old_start + (end - start) + old - today;
            new_end = new_start + (end - start) + new - today;
            ranges.push(ChangedRange { old: old_start..old_end, new: new_start..new_end });
        }
        Self(ranges)
    }

    /// What turns the old text, which starts at `start` in its file, into `new`.
    pub(super) fn replacements(&self, start: usize, new: &str) -> Vec<Replacement> {
        let replacement = |it: &ChangedRange| {
            Replacement::new(start + it.old.start..start + it.old.end, &new[it.new.clone()])
        };
        self.0.iter().map(replacement).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::replaced;

    #[test]
    fn rounds_of_replacements_add_up_to_one() {
        for seed in 0..500 {
            let (random, old) = (&mut fastrand::Rng::with_seed(seed), "abcdefghijklmnopqrstuvwxyz");
            let (mut new, mut ranges) = (old.to_owned(), ChangedRanges::default());
            for _ in 0..4 {
                let ends = (0..4).map(|_| random.usize(..=new.len())).sorted().tuples();
                let round =
                    ends.map(|(a, b)| Replacement::new(a..b, &"12345"[random.usize(..6)..]));
                let round = round.collect_vec();
                (new, ranges) = (replaced(&new, &round), ranges.then(&round));
            }
            assert_eq!(replaced(old, &ranges.replacements(0, &new)), new, "seed {seed}");
        }
    }
}
