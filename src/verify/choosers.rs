//! The choosers by which `verify` steers ties: to try them all, to aim them, and to repeat a run.

use rustc_hash::FxHashSet;

use crate::sim::{Chooser, Symmetry, Tie, TieKind};
use crate::stable_hash;

/// Past this many, states are no longer remembered: the search slows, and its memory stays put.
const MOST_REMEMBERED: usize = 1 << 21;

/// The states that a search has been in.
#[derive(Default)]
pub struct Visited(FxHashSet<u128>);

impl Visited {
    /// Remembers the state. One without a fingerprint is always new.
    pub fn is_new(&mut self, state: Option<u128>) -> bool {
        match state {
            Some(state) if self.0.len() < MOST_REMEMBERED => self.0.insert(state),
            Some(state) => !self.0.contains(&state),
            None => true,
        }
    }
}

/// Walks depth first through every way that ties can fall. The caller plays the same thing
/// again and again, and calls [`Explorer::advance`] after each run.
#[derive(Default)]
pub struct Explorer {
    /// For each tie of this run, the options yet to finish. The last is the one being tried.
    path: Vec<Vec<usize>>,
    depth: usize,
    visited: Visited,
    has_merged: bool,
}

impl Explorer {
    /// Whether this run came to a state that an earlier one went on from, so that it shows
    /// nothing new.
    pub fn has_merged(&self) -> bool {
        self.has_merged
    }

    /// What a [`Script`] needs to repeat this run.
    pub fn picks(&self) -> Vec<usize> {
        self.path.iter().filter_map(|options| options.last().copied()).collect()
    }

    /// Sets up the next run. False if there is none.
    pub fn advance(&mut self) -> bool {
        (self.depth, self.has_merged) = (0, false);
        while let Some(options) = self.path.last_mut() {
            options.pop();
            if !options.is_empty() {
                return true;
            }
            self.path.pop();
        }
        false
    }

    fn step(&mut self, symmetry: &dyn Symmetry) -> usize {
        if self.depth == self.path.len() && !self.has_merged {
            let (state, mut options) = symmetry.reduce();
            self.has_merged = !self.visited.is_new(state);
            options.reverse();
            self.path.extend((!self.has_merged).then_some(options));
        }
        let Some(options) = self.path.get(self.depth) else { return 0 };
        self.depth += 1;
        options.last().copied().unwrap_or(0)
    }
}

impl Chooser for Explorer {
    fn pick(&mut self, tie: &Tie) -> usize {
        self.step(&NoSymmetry { options: tie.options })
    }

    fn pick_with(&mut self, _: &Tie, symmetry: &dyn Symmetry) -> usize {
        self.step(symmetry)
    }
}

struct NoSymmetry {
    options: usize,
}

impl Symmetry for NoSymmetry {
    fn reduce(&self) -> (Option<u128>, Vec<usize>) {
        (None, (0..self.options).collect())
    }
}

/// Repeats the picks of an [`Explorer`].
pub struct Script<I>(pub I);

impl<I: Iterator<Item = usize>> Chooser for Script<I> {
    fn pick(&mut self, _: &Tie) -> usize {
        self.0.next().unwrap_or(0)
    }
}

/// Ways of settling ties that tend to do harm.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// Crowds the first nodes, which uses up their capacity and puts replicas together.
    First,
    /// Crowds the last nodes, and lets the pods that came last go first.
    Last,
    /// Crowds the nodes that are about to go.
    At(&'a [String]),
    /// Shuffles everything, the order too. The number changes with every pick.
    Anywhere(u64),
}

impl Aim<'_> {
    /// The random way with this number, among those that a seed gives.
    pub fn random(seed: u64, number: u64) -> Self {
        Aim::Anywhere(stable_hash::hash(seed.to_le_bytes().into_iter().chain(number.to_le_bytes())))
    }
}

impl Chooser for Aim<'_> {
    fn pick(&mut self, tie: &Tie) -> usize {
        match self {
            Aim::Last if tie.kind == TieKind::Turn => 0,
            Aim::Last => tie.options - 1,
            Aim::At(nodes) if tie.kind == TieKind::Node => {
                (0..tie.options).find(|&option| nodes.contains(&tie.name.at(option))).unwrap_or(0)
            }
            Aim::First | Aim::At(_) => 0,
            Aim::Anywhere(number) => {
                *number = stable_hash::hash(number.to_le_bytes());
                (*number % tie.options as u64) as usize
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many coins were thrown, and their sum, which is all that matters of them.
    struct Sum(usize, usize);

    impl Symmetry for Sum {
        fn reduce(&self) -> (Option<u128>, Vec<usize>) {
            (Some((self.0 * 100 + self.1) as u128), vec![0, 1])
        }
    }

    fn sums_of_three_coins(throw: impl Fn(&mut Explorer, &Tie, Sum) -> usize) -> Vec<usize> {
        let tie = Tie { kind: TieKind::Node, subject: "", options: 2, name: &|_| String::new() };
        let (mut explorer, mut sums) = (Explorer::default(), Vec::new());
        loop {
            let sum = (0..3).fold(0, |sum, nth| sum + throw(&mut explorer, &tie, Sum(nth, sum)));
            sums.extend((!explorer.has_merged()).then_some(sum));
            if !explorer.advance() {
                return sums;
            }
        }
    }

    #[test]
    fn every_path_is_walked_once() {
        let sums = sums_of_three_coins(|explorer, tie, _| explorer.pick(tie));
        assert_eq!(sums, [0, 1, 1, 2, 1, 2, 2, 3]);
    }

    #[test]
    fn a_state_met_twice_is_gone_on_from_once() {
        let sums = sums_of_three_coins(|explorer, tie, sum| explorer.pick_with(tie, &sum));
        assert_eq!(sums, [0, 1, 1, 2, 2, 3]);
    }
}
