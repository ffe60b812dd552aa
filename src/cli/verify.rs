//! `ha-rules verify`

use clap::Args;

use super::flags::InputFlags;
use super::format::Format;
use super::levels::UncheckedFlags;
use super::output::{CommandResult, Output, Status};
use super::question::{QuestionFlags, changes};
use super::session::Session;
use super::simulate::{qualify, replay};
use super::{judge, rules, unchecked};
use crate::report::{comment, html, json, text};
use crate::sim::Keep;
use crate::verify::Counterexample;

#[derive(Args)]
#[command(after_help = "\
With none of --failures, --drains, --rollouts and --upgrade, the first three are checked, with one failure.

Examples:
  ha-rules verify /etc/pve --failures 2
  ha-rules verify dump.yaml --domain topology.kubernetes.io/zone --require uptime
  ha-rules verify dump.yaml --event 'drain node1' --failures 1 --require available
  ha-rules verify dump.yaml --upgrade --surge 1
  helm template ./chart | ha-rules verify - --nodes 3 --drains --rollouts")]
pub struct Arguments {
    #[command(flatten)]
    question: QuestionFlags,
    /// How to write the verdict
    #[arg(long, default_value = "text", value_parser = Format::parser(&[Format::Html, Format::Markdown]))]
    format: Format,
    #[command(flatten)]
    unchecked: UncheckedFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let config = arguments.input.open(arguments.format, &arguments.unchecked, session)?;
    let mut question = config.with_ignores(arguments.question.question()?);
    let environments =
        arguments.input.load_each(&changes(&question.events), &config, session)?.environments;
    environments.iter().for_each(|environment| qualify(question.events.iter_mut(), environment));
    let verification =
        judge::verification(&environments, question, &session.sources, &mut session.notes)?;
    let is_denied = unchecked::is_denied(&config.levels, &mut session.notes);
    let Session { sources, notes, look, .. } = &*session;
    let text = match arguments.format {
        Format::Json => json::verify(&verification, sources, notes),
        Format::Markdown => {
            comment::verify(&verification, &session.input_words, sources, notes, *look)
        }
        Format::Html => {
            let rules = rules::beside_runs(&environments, session);
            let replay = |example: &Counterexample| {
                let own = environments.iter().find(|it| it.name == example.environment);
                replay(
                    own.unwrap_or(&environments[0]),
                    &example.events,
                    &example.choices,
                    verification.question.seed,
                    Keep::Every,
                )
            };
            html::verify(&verification, &replay, &rules, session.page(arguments.input.paths()))?
        }
        _ => text::verify(&verification, &session.input_words, sources, notes, *look),
    };
    let status = if is_denied { Status::Faulty } else { verification.verdict().into() };
    Ok(Output { text, status })
}
