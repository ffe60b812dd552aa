//! What the targets in `fuzz/` call. Compiled only by `cargo fuzz`.

use super::session::Session;
use super::simulate::play;
use crate::edit::property;
use crate::meta::Quantity;
use crate::platform::{Options, StandIn};
use crate::report::{LintReport, json, sarif, text};
use crate::sim::{Event, Keep, ScenarioEvent, ScenarioFile};
use crate::source::{Sources, for_each_document};
use crate::triage::Triaged;
pub use crate::workspace::substitute;
use crate::workspace::{self, Config, Workspace};

fn read(session: &mut Session, path: &str, bytes: &[u8], options: Options) -> Workspace {
    let names = ["node1", "node2", "node3"].map(str::to_owned).to_vec();
    let stand_in = Some(StandIn { names, zones: Some(2), size: Vec::new() });
    workspace::load_bytes(path, bytes, &Options { stand_in, ..options }, &mut session.sources)
}

/// The YAML and JSON cutter, and the tree. Every span must be a slice of the text.
pub fn documents(bytes: &[u8]) {
    let mut sources = Sources::default();
    let id = sources.add("input".to_owned(), "input".into(), bytes.to_vec().into());
    let file = sources.file(id);
    let _ = for_each_document(file, |document| {
        assert!(file.text().get(document.extent.range()).is_some());
        assert!(file.text().get(document.root.extent().range()).is_some());
        Ok(())
    });
}

/// Edits a file as its first bytes choose. An applied edit parses, and changes only its key.
pub fn edit(bytes: &[u8]) {
    let Some((choices, text)) = bytes.split_at_checked(32) else { return };
    let mut sources = Sources::default();
    let id = sources.add("input".to_owned(), "input".into(), text.to_vec().into());
    let mut choices = choices.iter();
    let choose = &mut |count| choices.next().map_or(0, |&byte| usize::from(byte) % count);
    property::check_document_edit(sources.file(id), choose);
    property::check_section_edit(sources.file(id), choose);
}

pub fn quantity(text: &str) {
    Quantity::parse(text).map(|quantity| (quantity.millis(), quantity.units()));
}

/// An event that parses must print as text that parses to the same event.
pub fn event(text: &str) {
    if let Ok(event) = text.parse::<Event>() {
        assert_eq!(event.to_string().parse(), Ok(event));
    }
}

/// Lints `bytes` as the file `path`, and draws the result. No escape may reach the terminal.
pub fn lint(path: &str, bytes: &[u8]) {
    lint_with(Session::new(clap::ColorChoice::Never, false), path, bytes, Options::default());
}

/// Like [`lint`], with a first document that is the configuration: operator mappings, pools and services.
pub fn configured(text: &str) {
    let (config, input) = text.split_once("\n---\n").unwrap_or((text, ""));
    let mut session = Session::new(clap::ColorChoice::Never, false);
    let id = session.sources.add(
        "config".to_owned(),
        "config".into(),
        config.as_bytes().to_vec().into(),
    );
    if let Ok(options) = Config::read(session.sources.file(id)).and_then(|it| it.options(None)) {
        lint_with(session, "input", input.as_bytes(), options);
    }
}

fn lint_with(mut session: Session, path: &str, bytes: &[u8], options: Options) {
    let mut input = read(&mut session, path, bytes, options);
    let triaged = Triaged {
        findings: input.lint(&session.sources, &mut session.notes),
        ..Triaged::default()
    };
    let Session { sources, notes, look, .. } = &session;
    let report =
        LintReport { sources, triaged: &triaged, errors: &input.errors, notes, fixing: None };
    let drawn = text::lint(&report, *look) + &text::errors(sources, &input.errors, *look);
    assert!(!drawn.contains('\u{1b}'));
    if !triaged.findings.is_empty() {
        json::lint(&report);
        sarif::lint(&report, &workspace::catalogue());
    }
}

/// Simulates a file whose first line holds the events, with `;` between.
pub fn simulate(bytes: &[u8]) {
    let (events, file) = bytes.split_at(bytes.iter().position(|&b| b == b'\n').unwrap_or(0));
    let events = String::from_utf8_lossy(events);
    let events = events.split(';').filter_map(|text| text.parse().ok());
    let events = events.map(|event| ScenarioEvent { event, span: None }).collect();
    let mut session = Session::new(clap::ColorChoice::Never, false);
    let input = read(&mut session, "input", file, Options::default());
    let scenario = ScenarioFile { events, ..ScenarioFile::default() };
    if let Ok(run) = play(&input.environments[0], &scenario, Keep::FirstAndLast, &mut session.notes)
    {
        assert!(!text::simulate(&run, &session.notes, session.look).contains('\u{1b}'));
    }
}
