//! Carries a run over by names: from a part of a cluster to the whole, or to its mirror image.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::sim::{Chooser, Seeded, Tie, TieKind};

/// As a chooser it repeats the run. What the run did not know goes first.
#[derive(Clone)]
pub struct Transcript {
    seeded: Seeded,
    /// By kind and subject, in order.
    picks: FxHashMap<(TieKind, String), VecDeque<String>>,
    /// The pods and controllers that were ever in a tie of order.
    queued: FxHashSet<String>,
}

impl Transcript {
    pub fn record(
        seed: u64,
        chooser: &mut dyn Chooser,
        run: impl FnOnce(&mut dyn Chooser),
    ) -> Self {
        let (picks, queued) = Default::default();
        let mut transcriber =
            Transcriber { chooser, transcript: Self { seeded: Seeded(seed), picks, queued } };
        run(&mut transcriber);
        transcriber.transcript
    }

    pub fn renamed(&self, nodes: &FxHashMap<String, String>) -> Self {
        let mut renamed = self.clone();
        let picks = renamed.picks.iter_mut().filter(|((kind, _), _)| *kind == TieKind::Node);
        for pick in picks.flat_map(|(_, picks)| picks) {
            if let Some(name) = nodes.get(pick) {
                pick.clone_from(name);
            }
        }
        renamed
    }

    fn repeated(&mut self, tie: &Tie) -> Option<usize> {
        let is_unknown = |&at: &usize| !self.queued.contains(&tie.name.at(at));
        if tie.kind.is_about_order()
            && let Some(unknown) = (0..tie.options).find(is_unknown)
        {
            return Some(unknown);
        }
        let picks = self.picks.get_mut(&(tie.kind, tie.subject.to_owned()))?;
        let option = tie.name.position(picks.front()?, tie.options)?;
        picks.pop_front();
        Some(option)
    }
}

impl Chooser for Transcript {
    fn pick(&mut self, tie: &Tie) -> usize {
        self.repeated(tie).unwrap_or_else(|| self.seeded.pick(tie))
    }
}

struct Transcriber<'a> {
    chooser: &'a mut dyn Chooser,
    transcript: Transcript,
}

impl Chooser for Transcriber<'_> {
    fn pick(&mut self, tie: &Tie) -> usize {
        let picked = self.chooser.pick(tie);
        let picks = self.transcript.picks.entry((tie.kind, tie.subject.to_owned())).or_default();
        picks.push_back(tie.name.at(picked));
        if tie.kind.is_about_order() {
            self.transcript.queued.extend((0..tie.options).map(|at| tie.name.at(at)));
        }
        picked
    }
}
