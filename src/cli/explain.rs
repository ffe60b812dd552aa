//! `ha-rules explain`

use clap::Args;

use super::format::Format;
use super::output::{CommandResult, Output};
use super::session::Session;
use crate::report::{json, markdown, text};
use crate::workspace;

#[derive(Args)]
#[command(after_help = "\
Examples:
  ha-rules explain
  ha-rules explain rollout-deadlock")]
pub struct Arguments {
    /// A check's code, as a finding shows it
    code: Option<String>,
    /// How to write the explanation
    #[arg(long, default_value = "text", value_parser = Format::parser(&[Format::Markdown]))]
    format: Format,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    session.speaks_json = arguments.format == Format::Json;
    let catalogue = workspace::catalogue();
    let entry = arguments.code.as_ref().map(|code| catalogue.find(code)).transpose()?;
    Ok(Output::sound(match (arguments.format, entry) {
        (Format::Json, _) => json::explain(entry.map_or(catalogue.entries(), std::slice::from_ref)),
        (Format::Markdown, None) => markdown::reference(&catalogue),
        (Format::Markdown, Some(entry)) => markdown::check(entry),
        (_, None) => text::check_list(&catalogue, session.look),
        (_, Some(entry)) => text::explain(entry, session.look),
    }))
}
