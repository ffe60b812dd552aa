//! The words for notes, and for what was not checked.

mod delivery;
mod diff;
mod fleet;
mod input;
mod kube;
mod kube_lint;
mod layers;
mod proxmox;
mod render;
mod verify;

use indexmap::IndexMap;

use crate::finding::{LayersNote, Note, Notes, Reason, Unchecked};
use crate::words;

pub struct Wording {
    /// A sentence without its full stop, which names no object.
    pub reason: String,
    /// The command, flag or file that would settle it, with a lower-case start.
    pub help: String,
}

impl From<&Reason> for Wording {
    fn from(reason: &Reason) -> Self {
        match reason {
            Reason::Input(reason) => input::reason(reason),
            Reason::Proxmox(reason) => proxmox::reason(reason),
            Reason::Kube(reason) => kube::reason(reason),
            Reason::Delivery(reason) => delivery::reason(reason),
            Reason::Fleet(reason) => fleet::reason(reason),
            Reason::Layers(reason) => layers::reason(reason),
        }
    }
}

/// The objects that share a reason.
pub struct Group<'a> {
    pub wording: Wording,
    pub ids: Vec<&'a str>,
}

impl Group<'_> {
    pub fn sentence(&self) -> String {
        format!("{}: {}.", self.wording.reason, words::list(&self.ids))
    }

    pub fn with_help(&self) -> String {
        format!("{} To check that, {}.", self.sentence(), self.wording.help)
    }
}

pub fn by_reason<'a>(entries: impl Iterator<Item = &'a Unchecked>) -> Vec<Group<'a>> {
    let mut ids = IndexMap::<&Reason, Vec<&str>>::new();
    entries.for_each(|entry| ids.entry(&entry.reason).or_default().push(&entry.id));
    ids.into_iter().map(|(reason, ids)| Group { wording: reason.into(), ids }).collect()
}

/// A sentence without its full stop, so that the names that it is about can follow.
fn stem(note: &Note) -> String {
    match note {
        Note::Input(note) => input::note(note),
        Note::Verify(note) => verify::note(note),
        Note::Diff(note) => diff::note(note),
        Note::Proxmox(note) => proxmox::note(note),
        Note::Kube(note) => kube::note(note),
        Note::KubeLint(note) => kube_lint::note(note),
        Note::Delivery(note) => delivery::note(note),
        Note::Fleet(note) => fleet::note(note),
        Note::Layers(note) => layers::note(note),
    }
}

fn is_in_summary(note: &Note) -> bool {
    matches!(note, Note::Layers(LayersNote::Joined { .. }))
}

/// The notes that [`coverage`] ends in.
pub fn in_summary(notes: &Notes) -> impl Iterator<Item = String> {
    notes.iter().filter(|(note, _)| is_in_summary(note)).map(|(note, _)| stem(note) + ".")
}

/// The other notes, and then the guesses.
pub fn sentences(notes: &Notes) -> Vec<String> {
    let plain = notes.iter().filter(|(note, _)| !is_in_summary(note));
    let scoped = |note| match notes.only_in(note) {
        Some(environments) => format!("In {}: {}", words::list(environments), stem(note)),
        None => stem(note),
    };
    let plain = plain.map(|(note, names)| match scoped(note) {
        stem if !names.is_empty() => format!("{stem}: {}.", words::list(names)),
        stem if stem.ends_with('?') => stem,
        stem => stem + ".",
    });
    plain.chain(by_reason(notes.guesses()).iter().map(Group::with_help)).collect()
}

/// How much was judged, and how much was not.
pub fn coverage(notes: &Notes) -> Option<String> {
    let checked = notes.checked?;
    let mut text = format!("Checked {}", words::count(checked.workloads, "workload"));
    text += &match &notes.environments[..] {
        [] => format!(" and {}", words::count(checked.nodes, "node")),
        [only] => format!(" and {} in {only}", words::count(checked.nodes, "node")),
        several => format!(" in {} environments ({})", several.len(), words::list(several)),
    };
    text += &format!("; {} not checked", words::count(notes.unchecked().count(), "thing"));
    text += &match notes.accepted().count() {
        0 => ".".to_owned(),
        accepted => format!(", and {accepted} accepted without a check."),
    };
    text.extend(in_summary(notes).map(|sentence| format!(" {sentence}")));
    Some(text)
}

/// A paragraph for each reason.
pub fn not_checked<'a>(
    entries: impl Iterator<Item = &'a Unchecked>,
) -> impl Iterator<Item = String> {
    by_reason(entries).into_iter().map(|group| format!("Not checked. {}", group.with_help()))
}

/// For formats that have no place of its own for what was not checked.
pub fn with_unchecked(notes: &Notes) -> Vec<String> {
    let unchecked = not_checked(notes.unchecked());
    unchecked.chain(sentences(notes)).chain(coverage(notes)).collect()
}
