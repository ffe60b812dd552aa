//! Puts a finished inquiry into words and plain data.

use itertools::Itertools;
use rayon::prelude::*;

use super::inquiry::{Inquiry, Witness};
use super::pool::Pool;
use super::scenarios::Case;
use super::{Counterexample, Coverage, MOST_COUNTEREXAMPLES, ScenarioKind, Ties, Verdict, World};
use crate::sim::Replay;
use crate::words;

impl<W: World> Inquiry<'_, W> {
    pub fn coverage(&self) -> Vec<Coverage> {
        let rows = self.tallies.iter().map(|(&kind, tally)| Coverage {
            kind,
            title: self.title(kind),
            scenarios: self.scenarios.count(kind),
            hold: tally.hold,
            fail: self.witnesses.keys().filter(|case| case.kind == kind).count() as u64,
            implied: tally.implied,
        });
        rows.collect()
    }

    /// Each is played once more, as `simulate` will play it. Those that need no luck come first.
    pub fn counterexamples(&mut self) -> Vec<Counterexample> {
        self.meter.begin("explaining", 1);
        let (pool, question) = (Pool::new(&*self.settled), self.question());
        let explain = |(case, Witness { choices, .. }): (&Case, &Witness)| {
            let (trial, mut replay) =
                (self.scenarios.trial(case), Replay::new(question.seed, choices));
            let losses = if choices.is_empty() {
                pool.lend(|world| world.explain(&trial, question.require, &mut replay))
            } else {
                let mut world = self.start.clone();
                world.settle(&mut replay);
                world.explain(&trial, question.require, &mut replay)
            };
            Counterexample {
                kind: case.kind,
                events: self.scenarios.event(case).into_iter().collect(),
                choices: choices.clone(),
                losses,
            }
        };
        let mut examples: Vec<_> = self.witnesses.par_iter().map(explain).collect();
        examples.sort_by_key(|example| (example.kind, !example.choices.is_empty()));
        examples
    }

    /// What fails together: `node`, `member cluster`, `zone`.
    fn failing_noun(&self) -> String {
        match self.question().domain.as_deref().map(|label| label.rsplit('/').next()) {
            None => self.scenarios.outline.noun.to_owned(),
            Some(Some(word @ ("zone" | "region" | "rack"))) => word.to_owned(),
            Some(_) => "domain".to_owned(),
        }
    }

    fn title(&self, kind: ScenarioKind) -> String {
        match kind {
            ScenarioKind::Settling => "the input settles".to_owned(),
            ScenarioKind::Failure => format!("a {} fails", self.failing_noun()),
            ScenarioKind::Failures(count) => format!("{count} {}s fail", self.failing_noun()),
            ScenarioKind::Drain => "a node is drained".to_owned(),
            ScenarioKind::Rollout => "a workload rolls out".to_owned(),
        }
    }

    pub fn statement(&self, verdict: Verdict) -> String {
        let (question, outline) = (self.question(), &self.scenarios.outline);
        let among = |kind, noun: &str| match self.scenarios.pool_size(kind) {
            1 => format!("the only {noun}"),
            size => format!("any of the {size} {noun}s"),
        };
        let mut parts = vec!["the input settles whole".to_owned()];
        let most = self.tallies.keys().map(|kind| kind.failures()).max().unwrap_or(0);
        let (noun, size) = (self.failing_noun(), self.scenarios.pool_size(ScenarioKind::Failure));
        let label = question.domain.iter().filter(|&label| *label != noun);
        let label = label.map(|label| format!(" (by {label})")).join("");
        let failing = match most {
            0 => None,
            1 => Some(format!("{}{label} fails", among(ScenarioKind::Failure, &noun))),
            _ => Some(format!("up to {most} of the {size} {noun}s{label} fail at once")),
        };
        parts.extend(failing.map(|failing| format!("{} when {failing}", outline.requirement)));
        if self.tallies.contains_key(&ScenarioKind::Drain) {
            parts.push(format!("{} can be drained", among(ScenarioKind::Drain, "node")));
        }
        if self.tallies.contains_key(&ScenarioKind::Rollout) {
            parts.push(format!("{} can roll out", among(ScenarioKind::Rollout, "workload")));
        }
        let lead = if verdict == Verdict::Holds { "Proved" } else { "The claim was" };
        let ties = match question.ties {
            _ if !outline.has_ties => format!("{} leaves nothing to chance.", outline.platform),
            Ties::All => "That covers every way that ties and the order of pods could fall.".into(),
            Ties::Seeded => format!(
                "That covers only the one way that --seed {} settles ties and the order of pods.",
                question.seed
            ),
        };
        format!("{lead} that {}. {ties}", parts.join("; that "))
    }

    /// What is left undecided, and which flag would go further.
    pub fn shortfalls(&self, coverage: &[Coverage]) -> Vec<String> {
        let open = coverage.iter().map(Coverage::open).fold(0, u64::saturating_add);
        if open == 0 {
            return Vec::new();
        }
        if self.is_full() {
            return vec![format!("It stopped at {MOST_COUNTEREXAMPLES} counterexamples.")];
        }
        let untried = self.tallies.values().map(|it| it.untried).fold(0, u64::saturating_add);
        let budget = self.question().budget;
        let further = format!("--budget {} would go further", budget.saturating_mul(10));
        let mut sentences = Vec::new();
        if untried > 0 {
            sentences.push(format!(
                "The budget of {} ran out with {} not yet tried: {further}.",
                words::count(budget, "step"),
                words::count(untried, "scenario")
            ));
        }
        if open > untried {
            sentences.push(format!(
                "With the ties of --seed {} nothing is lost in what is left open, and \
                 --ties seeded claims just that.",
                self.question().seed
            ));
            sentences.extend(self.doubt.clone());
            sentences.push(if self.searched_all {
                "No other tie loses anything either, but in a cluster this large the real \
                 scheduler scores only some nodes, and so may pick a worse one."
                    .to_owned()
            } else {
                format!("Other ties were searched for {} steps: {further}.", self.meter.spent())
            });
        }
        sentences
    }
}
