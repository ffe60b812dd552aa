//! What the commands need of a platform. `proxmox`, `kube` and `fleet` each implement it.

mod options;
mod read_context;
mod sizing;

pub use options::{DeadNodes, GuestSelector, GuestService, Options, StandIn, VolumeScope};
pub use read_context::{Definition, ReadContext, Standing};
pub use sizing::{
    NodeDifference, NodeRange, Resized, SizeRequest, SizedNodes, Sizing, copy_name, unknown_pool,
};

pub use crate::answer::PlatformKind;
use crate::answer::{RuleSet, Why};
use crate::finding::{CheckDoc, Checked, Finding, Notes};
use crate::sim::{LookupError, Simulation};
use crate::source::{Node, Result, SourceFile, Sources};
use crate::verify::impact::Grid;
use crate::verify::{self, Question, Watcher};

/// A platform's entry in the list that `workspace` keeps.
pub struct Registration {
    pub kind: PlatformKind,
    pub reader: fn() -> Box<dyn Reader>,
    pub checks: fn() -> Vec<&'static CheckDoc>,
}

/// Whether a reader took what it was offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recognised {
    Yes,
    No,
}

/// Collects one platform's input. Files and documents are offered to Proxmox, KubeFleet and
/// Kubernetes in turn, until one takes them. After an error, reading goes on with the next.
pub trait Reader {
    /// Called once, before anything is offered.
    fn begin(&mut self, _options: &Options) {}

    /// Offered every file before it is parsed as YAML or JSON. It must tell quickly, by content.
    fn read_text(&mut self, _file: &SourceFile, _context: &mut ReadContext) -> Result<Recognised> {
        Ok(Recognised::No)
    }

    /// Offered each document, or each item of a `List`. The tree is dropped afterwards.
    fn read_document(
        &mut self,
        root: &Node,
        file: &SourceFile,
        read_context: &mut ReadContext,
    ) -> Result<Recognised>;

    /// Whether text that does not parse was surely meant for this platform.
    fn shows_marks(&self, text: &str) -> bool;

    /// What is read from now on is not the input, but what the event `apply NAME` brings.
    fn begin_change(&mut self, name: &str);

    /// `None` if neither the input nor a change held anything for this platform.
    fn finish(
        self: Box<Self>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Option<Box<dyn Platform>>>;
}

/// One platform's cluster as the input gives it.
pub trait Platform: std::any::Any + Sync {
    fn kind(&self) -> PlatformKind;

    /// The platform whose guests its nodes are. Its simulation includes that one's.
    fn runs_on(&self) -> Option<PlatformKind> {
        None
    }

    fn checked(&self) -> Checked;

    /// In any order. `duplicate-definition` comes from what readers tell the [`ReadContext`].
    /// A fix is tried on the text in `sources`, and so is a remedy in [`Self::verify`].
    fn lint(&self, sources: &Sources, notes: &mut Notes) -> Result<Vec<Finding>>;

    /// `None` on a platform that has no such rules.
    fn rules(&self, notes: &mut Notes) -> Result<Option<RuleSet>>;

    /// The declared rules as a `rules.cfg`.
    fn rules_cfg(&self, _notes: &mut Notes) -> Option<String> {
        None
    }

    fn why(&self, id: &str, notes: &mut Notes) -> Result<Why, LookupError>;

    /// `None`, with a note, if the input has no nodes for this platform.
    fn simulation(&self, notes: &mut Notes) -> Result<Option<Box<dyn Simulation + '_>>>;

    /// `None`, with a note, if the input has no nodes for this platform.
    fn impact(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<Grid>>;

    /// `None`, with a note, if the input has no nodes for this platform.
    fn verify(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<verify::PlatformResult>, LookupError>;

    /// The same for scenarios on the nodes of the platform that it runs on.
    fn verify_hosts(
        &self,
        _sources: &Sources,
        _question: &Question,
        _watcher: Watcher,
        _notes: &mut Notes,
    ) -> Result<Option<verify::PlatformResult>, LookupError> {
        Ok(None)
    }

    /// `None` on a platform whose nodes are not sized.
    fn sizing(&self, _request: &SizeRequest) -> Result<Option<Box<dyn Sizing>>> {
        Ok(None)
    }
}
