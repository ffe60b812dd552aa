//! `ha-rules lint`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::flags::InputFlags;
use super::output::{CommandResult, Failure, Output, Status};
use super::session::Session;
use super::{baseline, unchecked};
use crate::finding::{Catalogue, InputNote, Severity};
use crate::report::{LintReport, github, json, sarif, short, text};
use crate::source::{InputError, Result};
use crate::triage::{Level, Levels, Triage};
use crate::workspace;

#[derive(Args)]
#[command(after_help = "\
Examples:
  ha-rules lint rules.cfg --nodes pve1,pve2,pve3
  kustomize build overlays/prod | ha-rules lint - --nodes 6 --zones 3 --deny warnings
  ha-rules lint . --baseline .ha-rules-baseline.json --format github")]
pub struct Arguments {
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Do not report this check; `unchecked` accepts whatever could not be checked
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Report this check as a warning
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Report this check as an error; `warnings` or `unchecked` makes any of those fail the run
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<String>,
    /// Report only findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept today's findings by writing them to this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
    Short,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    session.speaks_json = arguments.format == Format::Json;
    let catalogue = workspace::catalogue();
    let mut config = arguments.input.config(session)?;
    config.levels = arguments.levels(config.levels, &catalogue)?;
    let levels = &config.levels;
    arguments.write_baseline.as_deref().map(baseline::check_replaceable).transpose()?;
    let known = arguments.baseline.as_ref().filter(|_| arguments.write_baseline.is_none());
    let mut known = known.map(|path| baseline::read(path, &mut session.sources)).transpose()?;

    let mut input = arguments.input.load_partly(&config, session)?;
    let mut findings = input.lint(&session.sources, &mut session.notes);
    let diagnoses = findings.iter_mut().flat_map(|finding| &mut finding.diagnosis);
    session.sources.point_at_repository(diagnoses.flat_map(|it| it.spans_mut()));
    crate::report::word_diagnoses(&mut findings);
    let ignores = [&config.ignores[..], &input.ignores].concat();
    let triage =
        Triage { levels, ignores: &ignores, catalogue: &catalogue, sources: &session.sources };
    let mut triaged = triage.apply(findings, &mut session.notes);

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
    let report = LintReport { sources, triaged: &triaged, errors, notes };
    session.print_errors(errors);
    let text = match arguments.format {
        Format::Text if !errors.is_empty() && triaged.findings.is_empty() => String::new(),
        Format::Text => text::lint(&report, session.look),
        Format::Json => json::lint(&report),
        Format::Sarif => sarif::lint(&report, &catalogue),
        Format::Github => github::lint(&report),
        Format::Short => {
            session.print_notes_aside();
            short::lint(&report)
        }
    };
    let status = match errors {
        [] => Status::sound_if(!fails),
        _ => Status::CouldNotWork,
    };
    Ok(Output { text, status })
}

impl Arguments {
    /// The configured levels, overridden by the flags.
    fn levels(&self, mut levels: Levels, catalogue: &Catalogue) -> Result<Levels> {
        let flags =
            [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)];
        let named = flags.iter().flat_map(|(codes, _)| codes.iter().unique());
        if let Some(code) = named.duplicates().next() {
            return Err(InputError::new(format!("the flags give `{code}` two levels")));
        }
        for (codes, level) in flags {
            codes.iter().try_for_each(|code| levels.set(code, level, catalogue))?;
        }
        Ok(levels)
    }
}
