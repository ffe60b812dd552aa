//! `ha-rules diff`

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::InputFlags;
use super::format::Format;
use super::impact::GradeFlags;
use super::levels::CheckFlags;
use super::output::{CommandResult, Failure, Output, Status};
use super::session::Session;
use super::{compare, unchecked};
use crate::finding::{InputNote, Severity};
use crate::report::diff::DiffReport;
use crate::report::{LintReport, comment, github, gitlab, json, text};
use crate::source::{InputError, Result};
use crate::words;
use crate::workspace::{self, Base, Comparison, Request, Sides};

const FORMATS: &[Format] = &[Format::Markdown, Format::Github, Format::Gitlab];

#[derive(Args)]
#[command(override_usage = "\
ha-rules diff [OPTIONS] BEFORE AFTER
       ha-rules diff [OPTIONS] --base REV [PATH]...")]
#[command(mut_arg("paths", |paths| paths
    .required_unless_present("base")
    .help("The two sides; with --base, the files and folders to compare [default: .]")))]
#[command(after_help = "\
Exit 1 means a new error, a service whose grade is worse, or one that is no longer checked.

Examples:
  ha-rules diff --base origin/main --render --nodes 6 --zones 3
  ha-rules diff --base HEAD manifests/ --live --format markdown
  ha-rules diff old.yaml new.yaml --cluster dump.yaml")]
pub struct Arguments {
    /// Compare the paths with what they were at this Git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Read this under both sides, such as a dump or a list of nodes. Repeatable
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    cluster: Vec<PathBuf>,
    #[command(flatten)]
    grades: GradeFlags,
    /// How to write the changes
    #[arg(long, default_value = "text", value_parser = Format::parser(FORMATS))]
    format: Format,
    #[command(flatten)]
    levels: CheckFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(arguments: &Arguments, session: &mut Session) -> CommandResult {
    let config = arguments.input.open(arguments.format, &arguments.levels, session)?;
    let question = config.with_ignores(arguments.grades.question());
    let (base, paths) = arguments.sides()?;
    let input_words = arguments.words_for_new_side(&session.input_words);
    session.notes.accept = config.accepted();
    let comparison = Comparison {
        base,
        request: Request { paths: &paths, ..arguments.input.request() },
        shared: &arguments.cluster,
        config: &config,
        config_path: arguments.input.config_path()?,
        read_config: &|file| arguments.input.config_from(Some(file)),
    };
    session.sources.cache_parsing();
    let mut sides = Sides::load(&comparison, &mut session.sources, &mut session.notes)?;
    if !sides.after.errors.is_empty() {
        return Err(Failure(sides.after.errors));
    }
    let is_lone = sides.pairs.len() == 1 && sides.unchanged.is_empty();
    if is_lone && !session.speaks_json && comparison.request.environment.is_none() {
        sides.before.drop_needless_name(&config, &mut sides.before_notes);
        sides.after.drop_needless_name(&config, &mut session.notes);
    }
    let diff =
        compare::sides(&mut sides, &config, &question, &session.sources, &mut session.notes)?;
    if !diff.columns.is_empty() {
        arguments.grades.check_domain(diff.columns.iter())?;
    }
    let mut denied = diff.findings.new.iter().filter(|finding| config.levels.fails(finding));
    let fails = denied.clone().next().is_some();
    if fails && denied.all(|finding| finding.severity == Severity::Warning) {
        session.notes.add(InputNote::WarningsDenied);
    }
    let fails = unchecked::is_denied(&config.levels, &mut session.notes) || fails;

    let Session { sources, notes, look, .. } = &*session;
    let report = DiffReport { diff: &diff, input: &input_words, sources, notes };
    let as_lint =
        LintReport { sources, triaged: &report.as_findings(), errors: &[], notes, fixing: None };
    let text = match arguments.format {
        Format::Json => json::diff(&report),
        Format::Markdown => comment::diff(&report, *look),
        Format::Github => github::lint(&as_lint),
        Format::Gitlab => {
            session.print_notes_aside();
            gitlab::lint(&as_lint, &workspace::path_in_repository)
        }
        _ => text::diff(&report, *look),
    };
    Ok(Output { text, status: Status::sound_if(!fails && !diff.has_worse()) })
}

impl Arguments {
    /// The old side, and the paths of the new.
    fn sides(&self) -> Result<(Base<'_>, Vec<PathBuf>)> {
        let is_stream = |path: &&PathBuf| {
            *path == Path::new("-") || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
        };
        let read_twice = self.input.paths().iter().filter(|_| self.base.is_some());
        if let Some(path) = read_twice.chain(&self.cluster).find(is_stream) {
            let name = words::paths(std::slice::from_ref(path));
            return Err(InputError::new(format!("{name} cannot be read under both sides"))
                .help("save it to a file, and pass that"));
        }
        match (&self.base, self.input.paths()) {
            (Some(revision), []) => Ok((Base::Revision(revision), vec![".".into()])),
            (Some(revision), paths) => Ok((Base::Revision(revision), paths.to_vec())),
            (None, [before, after]) if [before, after] == [Path::new("-"); 2] => {
                Err(InputError::new("standard input can be only one of the two sides"))
            }
            (None, [before, after]) => Ok((Base::Path(before), vec![after.clone()])),
            (None, paths) => {
                let given = words::count(paths.len(), "path");
                Err(InputError::new(format!("diff compares BEFORE and AFTER, but got {given}"))
                    .help(
                        "pass two paths, or --base REV; a dump under both sides goes in --cluster",
                    ))
            }
        }
    }

    /// What `simulate` needs to read the new side. `typed` begins with the paths.
    fn words_for_new_side(&self, typed: &str) -> String {
        let own = match (&self.base, self.input.paths()) {
            (Some(_), []) => format!(". {typed}"),
            (None, [before, _]) => {
                let before =
                    if before == Path::new("-") { "-".into() } else { words::shell_path(before) };
                typed.strip_prefix(&before).unwrap_or(typed).to_owned()
            }
            _ => typed.to_owned(),
        };
        let shared: String =
            self.cluster.iter().map(|path| words::shell_path(path) + " ").collect();
        shared + own.trim()
    }
}
