//! The one place where chance is decided. `simulate` seeds it, and `verify` explores it.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::stable_hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TieKind {
    /// Which of the equally good nodes the subject goes to, or preempts on.
    Node,
    /// Which of the waiting pods is taken next. Option 0 has waited longest.
    Order,
    /// Which of the equally ranked pods is removed or evicted next.
    Victim,
    /// Who acts next: the scheduler, or one of the controllers that have work. With option 0 the
    /// controllers finish theirs, and then the scheduler tries all pods of one priority.
    Turn,
}

impl TieKind {
    pub const NAMES: [(&str, TieKind); 4] = [
        ("node", TieKind::Node),
        ("order", TieKind::Order),
        ("victim", TieKind::Victim),
        ("turn", TieKind::Turn),
    ];

    pub fn is_about_order(self) -> bool {
        matches!(self, TieKind::Order | TieKind::Turn)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// A question with two or more answers, listed in an order that the state alone fixes.
pub struct Tie<'a> {
    pub kind: TieKind,
    /// The id of what the question is about: a pod, a workload, a node. Empty for the whole queue.
    pub subject: &'a str,
    pub options: usize,
    /// Only asked to record or replay, so that a wide tie costs nothing.
    pub name: &'a dyn OptionNames,
}

/// The names of a tie's options, by which a scenario file knows them.
pub trait OptionNames {
    fn at(&self, option: usize) -> String;

    /// The first of so many options that has this name.
    fn position(&self, name: &str, options: usize) -> Option<usize> {
        (0..options).find(|&option| self.at(option) == name)
    }
}

impl<F: Fn(usize) -> String> OptionNames for F {
    fn at(&self, option: usize) -> String {
        self(option)
    }
}

impl Tie<'_> {
    /// The subject of the tie of order that picks the next node of an upgrade.
    pub const UPGRADE: &'static str = "upgrade";
}

/// What a platform can tell a search about a tie, so that it tries no future twice.
pub trait Symmetry {
    /// First a number that is equal at ties from which the same can happen, up to renaming identical
    /// nodes and pods. Then options from which all can happen that can happen from any.
    fn reduce(&self) -> (Option<u128>, Vec<usize>);
}

pub trait Chooser {
    /// An index below `tie.options`.
    fn pick(&mut self, tie: &Tie) -> usize;

    /// The same, for a platform that can tell more.
    fn pick_with(&mut self, tie: &Tie, _symmetry: &dyn Symmetry) -> usize {
        self.pick(tie)
    }

    /// Brute force has a loop of its own, so that it shares no mistake with the real queue.
    #[cfg(test)]
    fn wants_plain_loop(&self) -> bool {
        false
    }
}

/// Takes pods in the order they came, and breaks other ties by a fixed hash of seed and subject.
/// There is no stream of numbers, so one more pod does not reshuffle all the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seeded(pub u64);

impl Chooser for Seeded {
    fn pick(&mut self, tie: &Tie) -> usize {
        if tie.kind.is_about_order() {
            return 0;
        }
        let hash = stable_hash::hash(self.0.to_le_bytes().into_iter().chain(tie.subject.bytes()));
        (hash % tie.options.max(1) as u64) as usize
    }
}

/// The answer to the `nth` tie (from 1) of this kind and subject in a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Choice {
    pub kind: TieKind,
    pub subject: String,
    pub nth: u32,
    pub pick: String,
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            TieKind::Node => write!(f, "{} goes to {}", self.subject, self.pick),
            TieKind::Order if self.subject == Tie::UPGRADE => {
                write!(f, "{} is upgraded early", self.pick)
            }
            TieKind::Order => write!(f, "{} is scheduled early", self.pick),
            TieKind::Victim => write!(f, "{} is removed first", self.pick),
            TieKind::Turn => write!(f, "{} acts early", self.pick),
        }
    }
}

/// Follows a scenario's choices, and the seed where they are silent.
#[derive(Clone)]
pub struct Replay {
    seeded: Seeded,
    questions: FxHashMap<(TieKind, String), Question>,
}

#[derive(Clone, Default)]
struct Question {
    times_asked: u32,
    picks: FxHashMap<u32, String>,
}

impl Replay {
    pub fn new(seed: u64, choices: &[Choice]) -> Self {
        let mut questions: FxHashMap<_, Question> = FxHashMap::default();
        for choice in choices {
            let question = questions.entry((choice.kind, choice.subject.clone())).or_default();
            question.picks.insert(choice.nth, choice.pick.clone());
        }
        Self { seeded: Seeded(seed), questions }
    }

    /// How many choices met no tie, or named no option of it.
    pub fn unused(&self) -> usize {
        self.questions.values().map(|question| question.picks.len()).sum()
    }

    fn recorded(&mut self, tie: &Tie) -> Option<usize> {
        let question = self.questions.get_mut(&(tie.kind, tie.subject.to_owned()))?;
        question.times_asked += 1;
        let pick = question.picks.get(&question.times_asked)?;
        let index = tie.name.position(pick, tie.options)?;
        question.picks.remove(&question.times_asked);
        Some(index)
    }
}

impl Chooser for Replay {
    fn pick(&mut self, tie: &Tie) -> usize {
        self.recorded(tie).unwrap_or_else(|| self.seeded.pick(tie))
    }
}

/// Writes down where another chooser departs from the seed, which is all that [`Replay`] needs.
pub struct Recorder<'a> {
    chooser: &'a mut dyn Chooser,
    seeded: Seeded,
    times_asked: FxHashMap<(TieKind, String), u32>,
    pub choices: Vec<Choice>,
}

impl<'a> Recorder<'a> {
    pub fn new(seed: u64, chooser: &'a mut dyn Chooser) -> Self {
        Self { chooser, seeded: Seeded(seed), times_asked: FxHashMap::default(), choices: vec![] }
    }
}

impl Chooser for Recorder<'_> {
    fn pick(&mut self, tie: &Tie) -> usize {
        let (kind, subject) = (tie.kind, tie.subject.to_owned());
        let nth = self.times_asked.entry((kind, subject.clone())).or_default();
        *nth += 1;
        let picked = self.chooser.pick(tie);
        if picked != self.seeded.pick(tie) {
            self.choices.push(Choice { kind, subject, nth: *nth, pick: tie.name.at(picked) });
        }
        picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tie(subject: &str) -> Tie<'_> {
        Tie { kind: TieKind::Node, subject, options: 1000, name: &|option| format!("n{option}") }
    }

    #[test]
    fn a_choice_breaks_only_its_own_tie() {
        let choice = Choice { kind: TieKind::Node, subject: "a".into(), nth: 2, pick: "n7".into() };
        let mut replay = Replay::new(0, &[choice]);
        assert_eq!(replay.pick(&tie("a")), Seeded(0).pick(&tie("a")));
        assert_eq!(replay.unused(), 1);
        assert_eq!(replay.pick(&tie("a")), 7);
        assert_eq!(replay.unused(), 0);
    }

    #[test]
    fn a_recording_replays_under_another_seed() {
        let subjects = ["a", "b", "a"];
        let mut other = Seeded(1);
        let mut recorder = Recorder::new(0, &mut other);
        let picks = subjects.map(|subject| recorder.pick(&tie(subject)));
        let mut replay = Replay::new(0, &recorder.choices);
        assert_eq!(subjects.map(|subject| replay.pick(&tie(subject))), picks);
    }
}
