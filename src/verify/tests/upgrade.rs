//! Brute force for upgrades: every order of the nodes, with every way that ties can fall.

use itertools::Itertools;

use super::{Odometer, Subject};
use crate::finding::Notes;
use crate::sim::{Chooser, Event, NodeSelection, Outcome, Replay};
use crate::verify::{Require, ScenarioKind, Verdict};

impl Subject<'_> {
    /// Holds `verify --upgrade` to brute force and gives its verdict, unless brute force needs
    /// more runs.
    pub fn check_upgrade(&self, most_runs: usize) -> Option<Verdict> {
        let names = self.nodes.iter().map(|(name, _)| name.clone());
        let (mut runs, mut truth) = (0..most_runs, Verdict::Holds);
        for order in names.permutations(self.nodes.len()) {
            let steps =
                order.chunks(self.question.surge.max(1) as usize).map(|nodes| Event::Upgrade {
                    nodes: NodeSelection::Named(nodes.to_vec()),
                    surge: self.question.surge,
                });
            let (steps, mut odometer) = (steps.collect_vec(), Odometer::default());
            while truth == Verdict::Holds {
                runs.next()?;
                if self.upgrade_fails(&steps, &mut odometer, |it, step| it.step = step) {
                    truth = Verdict::Fails;
                } else if !odometer.turn() {
                    break;
                }
            }
        }
        let (claim, about) = (self.verify(2), format!("{:?}\n{}", self.question, self.input));
        let row = claim.coverage.iter().find(|row| row.kind == ScenarioKind::Upgrade);
        assert_eq!(row.expect(&about).verdict(), truth, "{about}");
        for example in claim.counterexamples.iter().filter(|it| it.kind == ScenarioKind::Upgrade) {
            let mut replay = Replay::new(self.question.seed, &example.choices);
            let fails = self.upgrade_fails(&example.events, &mut replay, |_, _| ());
            assert!(
                fails && replay.unused() == 0 && !example.losses.is_empty(),
                "{example:?} {about}"
            );
        }
        assert_eq!(format!("{claim:?}"), format!("{:?}", self.verify(1)), "{about}");
        Some(truth)
    }

    /// In place it knows only `drain` and `undrain`. `begin` tells the chooser of each new step.
    fn upgrade_fails<C: Chooser>(
        &self,
        steps: &[Event],
        chooser: &mut C,
        begin: impl Fn(&mut C, usize),
    ) -> bool {
        let mut simulation = self.platform.0.simulation(&mut Notes::default()).unwrap().unwrap();
        let mut unready = self.unready_pods();
        begin(chooser, 0);
        simulation.settle(chooser).actions.iter().for_each(|it| _ = unready.remove(&it.id));
        let events = steps.iter().flat_map(|step| match step {
            Event::Upgrade { nodes, surge: 0 } => {
                vec![Event::Drain(nodes.clone()), Event::Undrain(nodes.clone())]
            }
            other => vec![other.clone()],
        });
        events.zip(1..).any(|(event, number)| {
            begin(chooser, number);
            let before = simulation.snapshot();
            let step = simulation.apply(&event, chooser).expect(self.input);
            let fails = step.outcome == Outcome::Blocked
                || !self
                    .shrunk([&before, &simulation.snapshot()], &step, Some(&unready))
                    .is_empty()
                || self.question.require == Require::Uptime
                    && self.has_outage(&before, &step, &unready);
            step.actions.iter().for_each(|it| _ = unready.remove(&it.id));
            fails
        })
    }
}
