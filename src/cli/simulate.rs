//! `ha-rules simulate`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::flags::InputFlags;
use super::format::Format;
use super::levels::UncheckedFlags;
use super::output::{CommandResult, Output, Status};
use super::rules;
use super::session::Session;
use super::unchecked;
use crate::finding::{InputNote, Notes, Unchecked};
use crate::report::{self, html, json, text};
use crate::sim::{self, Choice, Event, Keep, Replay, Run, ScenarioEvent, ScenarioFile};
use crate::source::{InputError, Result};
use crate::workspace::{self, Change, Environment};

#[derive(Args)]
#[command(after_help = "\
Events:
  fail NODES, recover NODES, drain NODES, undrain NODES   NODES is a,b,c or label=value
  migrate ID NODE, start ID, stop ID                      Proxmox only
  scale ID N, rollout ID, delete ID, apply FILE

Examples:
  ha-rules simulate /etc/pve --event 'fail pve2' --event 'recover pve2'
  ha-rules simulate app.yaml --nodes 3 --event 'rollout deploy/api'
  ha-rules simulate dump.yaml --scenario counterexample.json
  ha-rules simulate dump.yaml --event 'drain n1' --format html > drain.html")]
pub struct Arguments {
    /// What happens; repeat it for a sequence, which follows the scenario's events
    #[arg(long = "event", value_name = "EVENT")]
    events: Vec<String>,
    /// A YAML or JSON file with a list `events`, such as a counterexample from verify
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Settles the ties that the platform leaves to chance [default: the scenario's, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How to write the run
    #[arg(long, default_value = "text", value_parser = Format::parser(&[Format::Html]))]
    format: Format,
    #[command(flatten)]
    unchecked: UncheckedFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let config = arguments.input.open(arguments.format, &arguments.unchecked, session)?;
    let mut scenario = arguments.scenario(session)?;
    let input = arguments.input.load_single(&arguments.changes(&scenario), &config, session)?;
    qualify(scenario.events.iter_mut().map(|it| &mut it.event), &input);
    let keep = match arguments.format {
        Format::Json => Keep::Last,
        Format::Html => Keep::Every,
        _ => Keep::FirstAndLast,
    };
    let run = play(&input, &scenario, keep, &mut session.notes)?;
    let is_denied = unchecked::is_denied(&config.levels, &mut session.notes);
    let text = match arguments.format {
        Format::Json => json::simulate(&run, &session.notes),
        Format::Html => {
            let rules = rules::beside_a_run(&input, &session.sources, &mut session.notes);
            html::simulate(&run, &rules, session.page(arguments.input.paths()))?
        }
        _ => text::simulate(&run, &session.notes, session.look),
    };
    Ok(Output { text, status: Status::sound_if(run.went_well() && !is_denied) })
}

/// Lets `--namespace` decide what the events' short names mean.
pub(super) fn qualify<'a>(events: impl Iterator<Item = &'a mut Event>, input: &Environment) {
    for event in events {
        if let Event::Scale { id, .. } | Event::Rollout(id) | Event::Delete(id) = event {
            *id = input.short_names.qualify(id);
        }
    }
}

pub(super) fn play(
    input: &Environment,
    scenario: &ScenarioFile,
    keep: Keep,
    notes: &mut Notes,
) -> Result<Run> {
    let mut clusters = Vec::new();
    let below = input.platforms.iter().filter_map(|platform| platform.runs_on()).collect_vec();
    for platform in input.platforms.iter().filter(|platform| !below.contains(&platform.kind())) {
        clusters.extend(platform.simulation(notes)?);
    }
    if clusters.is_empty() {
        return Err(no_nodes(input.notes.unchecked()));
    }
    let mut chooser = Replay::new(scenario.seed.unwrap_or(0), &scenario.choices);
    let run = sim::run(&mut clusters, &scenario.events, &mut chooser, keep)?;
    clusters.iter().for_each(|cluster| cluster.notes(notes));
    if chooser.unused() > 0 {
        notes.add(InputNote::UnusedChoices { count: chooser.unused() });
    }
    Ok(run)
}

/// What was not read may be why.
pub(super) fn no_nodes<'a>(unchecked: impl Iterator<Item = &'a Unchecked>) -> InputError {
    let advice = "add them to the input, or stand in for nodes with --nodes 3 or --nodes a,b,c";
    let help = match report::not_checked(unchecked).join(" ") {
        causes if causes.is_empty() => advice.to_owned(),
        causes => format!("{advice}. {causes}"),
    };
    InputError::new("the input has no nodes or member clusters").help(help)
}

impl Arguments {
    fn scenario(&self, session: &mut Session) -> Result<ScenarioFile> {
        let mut scenario = ScenarioFile::default();
        if let Some(path) = &self.scenario {
            let id = workspace::open(path, &mut session.sources)?;
            scenario = ScenarioFile::read(session.sources.file(id))?;
        }
        for text in &self.events {
            scenario.events.push(ScenarioEvent { event: text.parse()?, span: None });
        }
        scenario.seed = self.seed.or(scenario.seed);
        Ok(scenario)
    }

    /// The files to `apply`. A scenario's are looked for beside it, then in the working folder.
    fn changes(&self, scenario: &ScenarioFile) -> Vec<Change> {
        let folder = self.scenario.as_deref().and_then(Path::parent);
        let changes = scenario.events.iter().filter_map(|ScenarioEvent { event, span }| {
            let Event::Apply(name) = event else { return None };
            let beside = span.and(folder).map(|folder| folder.join(name)).filter(|p| p.exists());
            Some(Change { name: name.clone(), path: beside.unwrap_or_else(|| name.into()) })
        });
        changes.unique_by(|change| change.name.clone()).collect()
    }
}

/// Repeats a run that another command found. Its notes would only repeat that command's.
pub fn replay(
    input: &Environment,
    events: &[Event],
    choices: &[Choice],
    seed: u64,
    keep: Keep,
) -> Result<Run> {
    let events = events.iter().cloned().map(|event| ScenarioEvent { event, span: None });
    let file =
        ScenarioFile { events: events.collect(), choices: choices.to_vec(), seed: Some(seed) };
    play(input, &file, keep, &mut Notes::default())
}
