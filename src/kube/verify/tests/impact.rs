//! `impact` on seeded clusters: every example replays, and no seeded run is worse than its cell.

use std::collections::BTreeSet;

use super::{KubeWorld, world};
use crate::finding::Notes;
use crate::kube::testing::RandomCluster;
use crate::sim::{Replay, Scenario, Seeded};
use crate::source::Sources;
use crate::verify::impact::{self, Column};
use crate::verify::tests::seeds;
use crate::verify::{Grade, Question, World};

#[test]
fn every_example_replays_to_the_same_grade() {
    let (mut grades, mut with_choices) = (BTreeSet::new(), 0);
    for seed in seeds(40) {
        let random = RandomCluster::new(seed, 3);
        let (text, question) =
            (random.text(), Question { seed: seed % 3, samples: 12, ..impact::default_question() });
        // Fixes are tried on the text.
        let sources = Sources::with_file("cluster.yaml", &text).0;
        let input = KubeWorld { sources: &sources, ..world(&text) };
        let grid = impact::grid(&input, &question, &|_| (), &mut Notes::default());
        for (column, cell) in grid.rows.iter().flat_map(|row| &row.cells) {
            let Some(example) = cell.example() else { continue };
            let (run, mut world) = (&example.run, input.clone());
            let mut replay = Replay::new(run.seed, &run.choices);
            world.settle(&mut replay);
            let played = world.play(&Scenario { events: run.events.clone() }, &mut replay).unwrap();
            let mut result =
                played.services.into_iter().find(|it| it.id == example.result.id).unwrap();
            result.blocks &= !run.events.is_empty() || *column == Column::Rollout;
            assert_eq!((&result, replay.unused()), (&example.result, 0), "{run:?}\n{text}");
            assert_ne!(result.grade(), Grade::Ok);
            assert_eq!(example.loss.is_some(), result.grade().fails(), "{run:?}\n{text}");
            grades.insert(result.grade());
            with_choices += usize::from(!run.choices.is_empty());
        }

        let mut settled = input.clone();
        settled.settle(&mut Seeded(question.seed));
        for (column, verb) in [(Column::Node, "fail"), (Column::Drain, "drain")] {
            for (node, _) in &random.nodes {
                let scenario = Scenario { events: vec![format!("{verb} {node}").parse().unwrap()] };
                for result in settled.play(&scenario, &mut Seeded(question.seed)).unwrap().services
                {
                    let row = grid.rows.iter().find(|row| row.id == result.id);
                    match row.filter(|_| !grid.unmanaged.iter().any(|it| it.id == result.id)) {
                        Some(row) => assert!(row.cells[&column].grade() >= Some(result.grade())),
                        None => assert!(result.id.starts_with("pod/"), "{}\n{text}", result.id),
                    }
                }
            }
        }
    }
    assert!(grades.len() == 4 && with_choices > 0, "{grades:?}, {with_choices} with choices");
}
