//! `ha-rules lint`

use std::path::PathBuf;

use clap::Args;

use super::fix::{self, FixFlags};
use super::flags::InputFlags;
use super::format::Format;
use super::levels::CheckFlags;
use super::output::{CommandResult, Failure, Output, Status};
use super::session::Session;
use super::{baseline, judge, unchecked};
use crate::finding::{InputNote, Severity};
use crate::report::{LintReport, comment, github, gitlab, json, sarif, short, text};
use crate::source::InputError;
use crate::workspace::{self, Request};

const FORMATS: &[Format] =
    &[Format::Markdown, Format::Sarif, Format::Github, Format::Gitlab, Format::Short];

#[derive(Args)]
#[command(after_help = "\
Examples:
  ha-rules lint rules.cfg --nodes pve1,pve2,pve3
  kustomize build overlays/prod | ha-rules lint - --nodes 6 --zones 3 --deny warnings
  ha-rules lint manifests/ --nodes 6 --fix --dry-run
  ha-rules lint . --baseline .ha-rules-baseline.json --format github")]
pub struct Arguments {
    /// How to write the findings
    #[arg(long, default_value = "text", value_parser = Format::parser(FORMATS))]
    format: Format,
    #[command(flatten)]
    levels: CheckFlags,
    /// Report only findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept today's findings by writing them to this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    fix: FixFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let config = arguments.input.open(arguments.format, &arguments.levels, session)?;
    let levels = &config.levels;
    arguments.write_baseline.as_deref().map(baseline::check_replaceable).transpose()?;
    let known = arguments.baseline.as_ref().filter(|_| arguments.write_baseline.is_none());
    let mut known = known.map(|path| baseline::read(path, &mut session.sources)).transpose()?;

    if arguments.fix.dry_run && !matches!(arguments.format, Format::Text | Format::Json) {
        let error = InputError::new("--dry-run prints a diff, which this format has no place for");
        return Err(error.help("leave out --format, or use --format json").into());
    }
    if arguments.fix.fix {
        session.sources.cache_parsing();
    }
    let request = || arguments.input.request();
    let fix = || fix::run(&arguments.fix, request(), &config, known.as_ref(), session);
    let fixed = arguments.fix.fix.then(fix);

    let overlay = fixed.as_ref().map(|fixed| &fixed.overlay);
    let mut input = session.load(&Request { overlay, ..request() }, &config)?;
    let mut triaged = judge::findings(&mut input, &config, &session.sources, &mut session.notes);

    if let Some(path) = &arguments.write_baseline {
        if !input.errors.is_empty() {
            // A baseline of part of the input would make the rest look new.
            return Err(Failure(input.errors));
        }
        known = Some(baseline::write(path, &triaged.findings, session)?);
    }
    if let Some(known) = known {
        triaged.baselined = known.apply(&mut triaged.findings, &mut session.notes);
    }
    let fails = triaged.findings.iter().any(|finding| levels.fails(finding));
    if fails && triaged.count(Severity::Error) == 0 {
        session.notes.add(InputNote::WarningsDenied);
    }
    let fails = unchecked::is_denied(levels, &mut session.notes) || fails;

    let (sources, notes, errors) = (&session.sources, &session.notes, &input.errors[..]);
    let fixing = fixed.as_ref().and_then(|fixed| fixed.fixing.as_ref());
    let all_errors = &[errors, fixed.as_ref().map_or(&[], |fixed| &fixed.errors)].concat();
    let report = LintReport { sources, triaged: &triaged, errors, notes, fixing };
    session.print_errors(all_errors);
    if let Some(fixing) =
        fixing.filter(|_| !matches!(arguments.format, Format::Text | Format::Json))
    {
        session.print_aside(&text::fixing(fixing, &[], session.error_look));
    }
    let text = match arguments.format {
        Format::Json => json::lint(&LintReport { errors: all_errors, ..report }),
        _ if arguments.fix.dry_run => {
            fixing.map(|it| fix::dry_run(it, session)).unwrap_or_default()
        }
        Format::Sarif => {
            if let Some(left_out) = sarif::left_out(&report) {
                session.print_aside(&format!("note: {left_out}\n"));
            }
            sarif::lint(&report, &workspace::catalogue())
        }
        Format::Github => github::lint(&report),
        Format::Markdown => comment::lint(&report, session.look),
        Format::Gitlab => {
            session.print_notes_aside();
            gitlab::lint(&report, &workspace::path_in_repository)
        }
        Format::Short => {
            session.print_notes_aside();
            short::lint(&report)
        }
        _ if !errors.is_empty() && triaged.findings.is_empty() => String::new(),
        _ => text::lint(&report, session.look),
    };
    let status = match all_errors[..] {
        [] => Status::sound_if(!fails),
        _ => Status::CouldNotWork,
    };
    Ok(Output { text, status })
}
