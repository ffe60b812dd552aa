//! `ha-rules why`

use clap::Args;
use itertools::Itertools;

use super::flags::InputFlags;
use super::format::Format;
use super::output::{CommandResult, Output};
use super::session::Session;
use crate::finding::Notes;
use crate::report::{json, text};
use crate::sim::{self, LookupError};

#[derive(Args)]
#[command(after_help = "\
Examples:
  ha-rules why vm:101 /etc/pve
  ha-rules why deploy/api dump.yaml
  ha-rules why resourceplacement/app/web hub.yaml")]
pub struct Arguments {
    /// A resource, pod, workload or placement; any unambiguous short form will do
    id: String,
    /// How to write the answer
    #[arg(long, default_value = "text", value_parser = Format::parser(&[]))]
    format: Format,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let input = arguments.input.load(arguments.format, session)?;
    let id = input.short_names.qualify(&arguments.id);
    let answers = input.platforms.iter().map(|platform| {
        let mut notes = Notes::default();
        platform.why(&id, &mut notes).map(|why| (why, platform.kind(), notes))
    });
    let answer = LookupError::gather(answers)?.into_iter().exactly_one();
    let (mut why, platform, notes) = answer.map_err(|_| sim::ambiguous(&arguments.id))?;
    session.notes.extend(&notes);
    let reasons = why.nodes.iter_mut().flat_map(|node| &mut node.reasons);
    session.sources.point_at_repository(reasons.flat_map(|reason| &mut reason.span));
    Ok(Output::sound(match arguments.format {
        Format::Json => json::why(&session.sources, &why, &session.notes),
        _ => text::why(&session.sources, &why, platform, &session.notes, session.look),
    }))
}
