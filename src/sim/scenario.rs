//! Scenarios, and the files that give one together with the choices that break its ties.

use super::chooser::{Choice, TieKind};
use super::event::Event;
use crate::source::{InputError, Node, Result, SourceFile, Span, single_document};
use crate::words;

const KEYS: [&str; 3] = ["events", "choices", "seed"];

/// What happens to a settled cluster. Each event runs until the cluster has settled again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scenario {
    pub events: Vec<Event>,
}

impl FromIterator<Event> for Scenario {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        Self { events: events.into_iter().collect() }
    }
}

#[derive(Debug, Default)]
pub struct ScenarioFile {
    pub events: Vec<ScenarioEvent>,
    pub choices: Vec<Choice>,
    pub seed: Option<u64>,
}

#[derive(Debug)]
pub struct ScenarioEvent {
    pub event: Event,
    /// `None` if it came from the command line.
    pub span: Option<Span>,
}

impl ScenarioFile {
    pub fn read(file: &SourceFile) -> Result<Self> {
        let empty = || InputError::at(file.span(0..0), "a scenario needs a list `events`");
        let root = single_document(file)?.ok_or_else(empty)?;
        refuse_misspelt_keys(&root)?;
        let events = root.require("events")?.items()?;
        Ok(Self {
            events: events.iter().map(read_event).collect::<Result<_>>()?,
            choices: root.items_of("choices")?.iter().map(read_choice).collect::<Result<_>>()?,
            seed: root.optional("seed", Node::int)?,
        })
    }
}

/// Other keys are allowed, since a saved counterexample also says what it loses.
fn refuse_misspelt_keys(root: &Node) -> Result<()> {
    for entry in root.entries()?.iter().filter(|entry| !KEYS.contains(&entry.key())) {
        if let Some(meant) = words::closest(entry.key(), KEYS) {
            let error = InputError::at(entry.key_span(), format!("unknown key `{}`", entry.key()));
            return Err(error.help(words::did_you_mean(meant)));
        }
    }
    Ok(())
}

fn read_event(item: &Node) -> Result<ScenarioEvent> {
    let event = item.str()?.parse().map_err(|error: InputError| error.or_at(item.span()))?;
    Ok(ScenarioEvent { event, span: Some(item.span()) })
}

fn read_choice(item: &Node) -> Result<Choice> {
    item.only_keys(&["tie", "for", "nth", "pick"])?;
    let kind = item.optional("tie", |tie| tie.one_of(&TieKind::NAMES))?;
    Ok(Choice {
        kind: kind.unwrap_or(TieKind::Node),
        subject: item.optional("for", Node::str)?.unwrap_or_default().to_owned(),
        nth: item.optional("nth", Node::int)?.unwrap_or(1),
        pick: item.require("pick")?.str()?.to_owned(),
    })
}
