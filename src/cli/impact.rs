//! `ha-rules impact`

use clap::{Args, ValueEnum};

use super::flags::InputFlags;
use super::output::{CommandResult, Output, Status};
use super::progress::ProgressLine;
use super::session::Session;
use super::unchecked::{self, UncheckedFlags};
use super::{rules, simulate};
use crate::report::{html, json, text};
use crate::sim::Keep;
use crate::source::{InputError, Result};
use crate::verify::impact::{self, Column, Grid, Impact, Replayable};
use crate::verify::{Progress, Question};
use crate::workspace::Environment;

#[derive(Args)]
#[command(after_help = "\
Each service gets its worst grade in each column:
  down         below its need until the node or zone is back
  blocked      it keeps a drain from finishing, or its rollout is stuck
  interrupted  below its need for a while, and back by itself
  degraded     it serves throughout, but ends with fewer pods than it wants
  ok           it serves throughout, and ends with all its pods

Examples:
  ha-rules impact /etc/pve
  ha-rules impact dump.yaml --format html > impact.html
  helm template ./chart | ha-rules impact - --nodes 6 --zones 3")]
pub struct Arguments {
    /// The label whose values fail together in the column `zone`
    /// [default: topology.kubernetes.io/zone]
    #[arg(long, value_name = "LABEL")]
    domain: Option<String>,
    /// Picks the first way of breaking the scheduler's ties
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most other ways of breaking ties with which every scenario is simulated
    #[arg(long, value_name = "N", default_value_t = impact::DEFAULT_SAMPLES)]
    samples: u64,
    /// How many steps to spend on other ties, and again on fixes
    #[arg(long, value_name = "STEPS", default_value_t = impact::DEFAULT_BUDGET)]
    budget: u64,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    unchecked: UncheckedFlags,
    #[command(flatten)]
    input: InputFlags,
}

/// How to write the grades
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Html,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    session.speaks_json = arguments.format == Format::Json;
    let mut config = arguments.input.config(session)?;
    arguments.unchecked.override_levels(&mut config.levels)?;
    let question = Question { ignored: config.accepted().subjects, ..arguments.question() };
    let environments = arguments.input.load_each(&[], &config, session)?.environments;
    let impact = grade_each(&environments, &question, session)?;
    arguments.check_domain(&impact)?;
    let is_denied = unchecked::is_denied(&config.levels, &mut session.notes);
    let Session { sources, notes, look, input_words, .. } = &*session;
    let text = match arguments.format {
        Format::Text => text::impact(&impact, input_words, sources, notes, *look),
        Format::Json => json::impact(&impact, sources, notes),
        Format::Html => {
            let rules = rules::beside_runs(&environments, session);
            let replay = |grid: &Grid, Replayable { events, seed, choices }: &Replayable| {
                let own = environments.iter().find(|it| it.name == grid.environment);
                simulate::replay(
                    own.unwrap_or(&environments[0]),
                    events,
                    choices,
                    *seed,
                    Keep::Every,
                )
            };
            let context = session.page(arguments.input.paths());
            html::impact(&impact, &session.input_words, &replay, &rules, context)?
        }
    };
    Ok(Output { text, status: Status::sound_if(!is_denied && !impact.worst().fails()) })
}

/// Each environment alone. It is an error if no service can be graded.
pub fn grade_each(
    environments: &[Environment],
    question: &Question,
    session: &mut Session,
) -> Result<Impact> {
    let line = ProgressLine::new();
    let watcher = |Progress { stage, steps, budget }| {
        line.show_text(format_args!("{stage}: {steps} of {budget}"));
    };
    let (mut grids, mut lacks_nodes) = (Vec::new(), false);
    for environment in environments {
        let mut notes = environment.notes.clone();
        for platform in &environment.platforms {
            match platform.impact(&session.sources, question, &watcher, &mut notes)? {
                Some(mut grid) => {
                    grid.environment.clone_from(&environment.name);
                    session.sources.point_at_repository(grid.spans_mut());
                    grids.push(grid);
                }
                None => lacks_nodes |= platform.checked().workloads > 0,
            }
        }
        session.notes.extend(&notes);
    }
    grids.retain(|grid| grid.rows.len() + grid.unmanaged.len() + grid.ignored.len() > 0);
    match (grids.is_empty(), lacks_nodes) {
        (true, true) => Err(simulate::no_nodes()),
        (true, false) => Err(unchecked::nothing_to_judge("grade", &session.notes)),
        (false, _) => Ok(Impact { grids }),
    }
}

impl Arguments {
    fn question(&self) -> Question {
        let default = impact::default_question();
        Question {
            domain: self.domain.clone().or(default.domain.clone()),
            seed: self.seed,
            samples: self.samples,
            budget: self.budget,
            ..default
        }
    }

    /// A mistyped label would drop the column without a word.
    fn check_domain(&self, impact: &Impact) -> Result<()> {
        let has_zones = impact.grids.iter().any(|grid| grid.columns.contains_key(&Column::Zone));
        match &self.domain {
            Some(label) if !has_zones => {
                Err(InputError::new(format!("the nodes have fewer than two values of `{label}`"))
                    .help("name a label that divides the nodes, or leave out --domain"))
            }
            _ => Ok(()),
        }
    }
}
