//! `ha-rules lint`

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::flags::InputFlags;
use super::load;
use super::output::{CommandResult, Failure, Output, Status};
use super::session::Session;
use crate::finding::Catalogue;
use crate::report::{LintReport, github, json, sarif, short, text};
use crate::source::{InputError, Result};
use crate::triage::{Baseline, Level, Levels, Triage, Triaged};
use crate::words;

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
    /// Do not report this check
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Report this check as a warning
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Report this check as an error; `warnings` makes every warning fail the run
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
    let catalogue = load::catalogue();
    let config = arguments.input.config(session)?;
    let levels = arguments.levels(config.levels.clone(), &catalogue)?;
    let mut baseline = None;
    if let (Some(path), None) = (&arguments.baseline, &arguments.write_baseline) {
        let id = session.open(path)?;
        baseline = Some(Baseline::read(session.sources.file(id))?);
    }

    let mut input = arguments.input.load_partly(&config, session)?;
    let findings = input.lint(&mut session.notes);
    let ignores = [config.ignores, input.ignores].concat();
    let triage = Triage {
        levels: &levels,
        ignores: &ignores,
        catalogue: &catalogue,
        sources: &session.sources,
    };
    let mut triaged = triage.apply(findings, &mut session.notes);

    if let Some(path) = &arguments.write_baseline {
        if !input.errors.is_empty() {
            // A baseline of part of the input would make the rest look new.
            return Err(Failure(input.errors));
        }
        baseline = Some(write_baseline(path, &triaged, session)?);
    }
    if let Some(baseline) = baseline {
        baseline.apply(&mut triaged, &mut session.notes);
    }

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
        [] => Status::sound_if(!triaged.findings.iter().any(|finding| levels.fails(finding))),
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

fn write_baseline(path: &Path, triaged: &Triaged, session: &mut Session) -> Result<Baseline> {
    let baseline = Baseline::of(&triaged.findings);
    let name = path.display();
    replace_atomically(path, &json::baseline(&baseline))
        .map_err(|error| InputError::new(format!("cannot write {name}: {}", error.kind())))?;
    let findings = words::count(triaged.findings.len(), "finding");
    let word = words::shell_path(path);
    session.notes.add(format!("Wrote {findings} to {name}. From now on, pass --baseline {word}."));
    Ok(baseline)
}

/// A reader sees the old file or the new one, never a part.
fn replace_atomically(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Made like any new file, since a temporary one would be readable by its owner alone.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), create)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
