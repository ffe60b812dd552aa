//! `ha-rules impact`

use clap::Args;

use super::flags::InputFlags;
use super::format::Format;
use super::levels::UncheckedFlags;
use super::output::{CommandResult, Output, Status};
use super::session::Session;
use super::{judge, rules, simulate, unchecked};
use crate::report::{comment, html, json, text};
use crate::sim::Keep;
use crate::source::{InputError, Result};
use crate::verify::Question;
use crate::verify::impact::{self, Column, Grid, Replayable};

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
    #[command(flatten)]
    grades: GradeFlags,
    /// How to write the grades
    #[arg(long, default_value = "text", value_parser = Format::parser(&[Format::Html, Format::Markdown]))]
    format: Format,
    #[command(flatten)]
    unchecked: UncheckedFlags,
    #[command(flatten)]
    input: InputFlags,
}

/// How the grades are found, also for `diff`.
#[derive(Args)]
pub struct GradeFlags {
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
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let config = arguments.input.open(arguments.format, &arguments.unchecked, session)?;
    let question = config.with_ignores(arguments.grades.question());
    let environments = arguments.input.load_each(&[], &config, session)?.environments;
    let impact = judge::impact(&environments, &question, &session.sources, &mut session.notes)?;
    arguments.grades.check_domain(impact.grids.iter().flat_map(|grid| grid.columns.keys()))?;
    let is_denied = unchecked::is_denied(&config.levels, &mut session.notes);
    let Session { sources, notes, look, input_words, .. } = &*session;
    let text = match arguments.format {
        Format::Json => json::impact(&impact, sources, notes),
        Format::Markdown => comment::impact(&impact, input_words, sources, notes, *look),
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
        _ => text::impact(&impact, input_words, sources, notes, *look),
    };
    Ok(Output { text, status: Status::sound_if(!is_denied && !impact.worst().fails()) })
}

impl GradeFlags {
    pub fn question(&self) -> Question {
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
    pub fn check_domain<'a>(&self, mut columns: impl Iterator<Item = &'a Column>) -> Result<()> {
        let has_zones = columns.any(|column| *column == Column::Zone);
        match &self.domain {
            Some(label) if !has_zones => {
                Err(InputError::new(format!("the nodes have fewer than two values of `{label}`"))
                    .help("name a label that divides the nodes, or leave out --domain"))
            }
            _ => Ok(()),
        }
    }
}
