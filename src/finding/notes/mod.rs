//! What was assumed, skipped or not checked. `report::notes` has the words for each.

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

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use indexmap::IndexMap;
use itertools::Itertools;

pub use delivery::{DeliveryNote, DeliveryReason};
pub use diff::DiffNote;
pub use fleet::{FleetNote, FleetReason};
pub use input::{InputNote, InputReason};
pub use kube::{KubeNote, KubeReason};
pub use kube_lint::KubeLintNote;
pub use layers::{LayersNote, LayersReason};
pub use proxmox::{ProxmoxNote, ProxmoxReason};
pub use render::RenderReason;
pub use verify::VerifyNote;

use crate::source::Span;

/// An enum with one variant for each part of the product, and `From` for each.
macro_rules! union_of {
    ($(#[$doc:meta])* $name:ident { $($variant:ident($inner:ty)),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant($inner)),*
        }

        $(impl From<$inner> for $name {
            fn from(inner: $inner) -> Self {
                $name::$variant(inner)
            }
        })*
    };
}

union_of! {
    /// Something that the user should know, and that puts no verdict in doubt.
    Note {
        Input(InputNote),
        Verify(VerifyNote),
        Diff(DiffNote),
        Proxmox(ProxmoxNote),
        Kube(KubeNote),
        KubeLint(KubeLintNote),
        Delivery(DeliveryNote),
        Fleet(FleetNote),
        Layers(LayersNote),
    }
}

union_of! {
    /// Why an object was not checked. Output groups the objects of equal reasons.
    Reason {
        Input(InputReason),
        Proxmox(ProxmoxReason),
        Kube(KubeReason),
        Delivery(DeliveryReason),
        Fleet(FleetReason),
        Layers(LayersReason),
    }
}

/// An object that bears on placement and was not judged, or was judged on a guess.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    pub id: String,
    pub span: Option<Span>,
    pub reason: Reason,
}

/// How much was judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    /// Kubernetes workloads, Proxmox resources and KubeFleet placements.
    pub workloads: usize,
    /// Nodes and member clusters.
    pub nodes: usize,
}

/// What the user has accepted to go without a check.
#[derive(Clone, Debug, Default)]
pub struct Accepted {
    /// `--allow unchecked`
    pub everything: bool,
    /// Those of the ignores that have no code.
    pub subjects: BTreeSet<String>,
}

/// Each is kept once, in the order in which it was first said.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Each with the names that it is about.
    notes: IndexMap<Note, BTreeSet<String>>,
    /// The environments that each came from, if it came from any.
    said_in: IndexMap<Note, BTreeSet<String>>,
    unchecked: IndexMap<String, Unchecked>,
    guesses: IndexMap<(String, Reason), Unchecked>,
    /// `None` for a command that reads no input.
    pub checked: Option<Checked>,
    /// The names of those that were judged, if the input has any.
    pub environments: Vec<String>,
    /// By id, the names that output shows beside the ids.
    pub names: BTreeMap<String, String>,
    /// The entries that this covers are left out of [`Self::unchecked`].
    pub accept: Accepted,
}

impl Notes {
    pub fn add(&mut self, note: impl Into<Note>) {
        self.notes.entry(note.into()).or_default();
    }

    /// A note that ends in the names that it is about. Without any, nothing is said.
    pub fn about<T: Display>(&mut self, note: impl Into<Note>, names: impl IntoIterator<Item = T>) {
        let mut names = names.into_iter().map(|name| name.to_string()).peekable();
        if names.peek().is_some() {
            self.notes.entry(note.into()).or_default().extend(names);
        }
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&Note) -> bool) {
        self.notes.retain(|note, _| !is_unwanted(note));
    }

    /// No command judged this object. Of several reasons, the first is kept.
    pub fn not_checked(&mut self, id: impl Display, span: Option<Span>, reason: impl Into<Reason>) {
        let entry = Unchecked { id: id.to_string(), span, reason: reason.into() };
        self.unchecked.entry(entry.id.clone()).or_insert(entry);
    }

    /// The answer for this object rests on a guess. That is a note, until [`Self::refuse_guesses`].
    pub fn guess(&mut self, id: impl Display, span: Option<Span>, reason: impl Into<Reason>) {
        let entry = Unchecked { id: id.to_string(), span, reason: reason.into() };
        self.guesses.entry((entry.id.clone(), entry.reason.clone())).or_insert(entry);
    }

    /// Counts each guess as not checked, since a proof cannot rest on one.
    pub fn refuse_guesses(&mut self) {
        for (_, entry) in self.guesses.drain(..) {
            self.unchecked.entry(entry.id.clone()).or_insert(entry);
        }
    }

    pub fn extend(&mut self, other: &Notes) {
        for (note, names) in &other.notes {
            self.notes.entry(note.clone()).or_default().extend(names.iter().cloned());
        }
        for (note, environments) in &other.said_in {
            self.said_in.entry(note.clone()).or_default().extend(environments.iter().cloned());
        }
        for (id, entry) in &other.unchecked {
            self.unchecked.entry(id.clone()).or_insert_with(|| entry.clone());
        }
        self.guesses.extend(other.guesses.clone());
        self.names.extend(other.names.clone());
    }

    /// Like [`Self::extend`], for the notes of one environment.
    pub fn extend_in(&mut self, environment: Option<&String>, other: &Notes) {
        self.extend(other);
        for (note, name) in other.notes.keys().cartesian_product(environment) {
            self.said_in.entry(note.clone()).or_default().insert(name.clone());
        }
    }

    /// The environments that a note is true of, unless that is all of them.
    pub fn only_in(&self, note: &Note) -> Option<&BTreeSet<String>> {
        self.said_in.get(note).filter(|own| self.environments.iter().any(|it| !own.contains(it)))
    }

    /// `vm:101 (mail)`, or just the id.
    pub fn titled(&self, id: &str) -> String {
        self.names.get(id).map_or(id.to_owned(), |name| format!("{id} ({name})"))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Note, &BTreeSet<String>)> {
        self.notes.iter()
    }

    pub fn unchecked(&self) -> impl ExactSizeIterator<Item = &Unchecked> {
        self.unchecked.values().filter(|entry| !self.is_accepted(entry)).collect_vec().into_iter()
    }

    pub fn accepted(&self) -> impl Iterator<Item = &Unchecked> {
        self.unchecked.values().filter(|entry| self.is_accepted(entry))
    }

    fn is_accepted(&self, entry: &Unchecked) -> bool {
        self.accept.everything || self.accept.subjects.contains(&entry.id)
    }

    pub fn guesses(&self) -> impl Iterator<Item = &Unchecked> {
        self.guesses.values()
    }
}
