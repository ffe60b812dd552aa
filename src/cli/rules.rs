//! `ha-rules rules`

use clap::Args;

use super::flags::InputFlags;
use super::format::Format;
use super::output::{CommandResult, Output};
use super::session::Session;
use crate::answer::RuleSet;
use crate::finding::{Finding, InputNote, Notes};
use crate::platform::PlatformKind;
use crate::report::{dot, html, json, text};
use crate::source::{InputError, Result, Sources};
use crate::workspace::Environment;

#[derive(Args)]
#[command(after_help = "\
Examples:
  ha-rules rules rules.cfg --nodes 3
  ha-rules rules /etc/pve --format dot | dot -Tsvg > rules.svg
  ha-rules rules plan.yaml --format cfg > rules.cfg")]
pub struct Arguments {
    /// How to write the rules; cfg writes the declared ones as a Proxmox rules.cfg
    #[arg(long, default_value = "text", value_parser = Format::parser(&[Format::Html, Format::Dot, Format::Cfg]))]
    format: Format,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let input = arguments.input.load(arguments.format, session)?;
    let (sources, notes) = (&session.sources, &mut session.notes);
    let text = match arguments.format {
        Format::Json => json::rules(sources, &in_force(&input, sources, notes)?, notes),
        Format::Html => {
            let set = in_force(&input, sources, notes)?;
            html::rules(
                &set,
                &why_dropped(&session.sources, &set, &input)?,
                session.page(arguments.input.paths()),
            )?
        }
        Format::Dot => dot::rules(&in_force(&input, sources, notes)?),
        Format::Cfg => (input.platforms.iter().find_map(|platform| platform.rules_cfg(notes)))
            .ok_or_else(|| InputError::new("--format cfg needs Proxmox rules in the input"))?,
        _ => text::rules(sources, &in_force(&input, sources, notes)?, notes, session.look),
    };
    if matches!(arguments.format, Format::Dot | Format::Cfg) {
        session.print_notes_aside();
    }
    Ok(Output::sound(text))
}

/// The rules that a page shows beside a run. An error in them is only a note.
pub(super) fn beside_a_run(input: &Environment, sources: &Sources, notes: &mut Notes) -> RuleSet {
    in_force(input, sources, &mut Notes::default()).unwrap_or_else(|error| {
        notes.add(InputNote::RulesLeftOffPage { error: error.message });
        RuleSet::default()
    })
}

/// The findings that say why rules are dropped, which only Proxmox does.
fn why_dropped(sources: &Sources, set: &RuleSet, input: &Environment) -> Result<Vec<Finding>> {
    match input.platforms.iter().find(|platform| platform.kind() == PlatformKind::Proxmox) {
        Some(proxmox) if !set.dropped.is_empty() => proxmox.lint(sources, &mut Notes::default()),
        _ => Ok(Vec::new()),
    }
}

fn in_force(input: &Environment, sources: &Sources, notes: &mut Notes) -> Result<RuleSet> {
    let mut all = RuleSet::default();
    for platform in &input.platforms {
        match platform.rules(notes)? {
            Some(set) => {
                all.rules.extend(set.rules);
                all.dropped.extend(set.dropped);
            }
            None => notes.add(InputNote::PlatformHasNoRules { platform: platform.kind().name() }),
        }
    }
    sources.point_at_repository(all.rules.iter_mut().flat_map(|rule| &mut rule.spans));
    Ok(all)
}

/// The same, for a page that may have runs of several environments. Their rules would mix.
pub fn beside_runs(environments: &[Environment], session: &mut Session) -> RuleSet {
    match environments {
        [only] => beside_a_run(only, &session.sources, &mut session.notes),
        _ => RuleSet::default(),
    }
}
