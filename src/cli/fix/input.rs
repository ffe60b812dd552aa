//! Reads and judges the input with edits that are not on disk.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use crate::cli::judge;
use crate::finding::{Finding, Notes};
use crate::source::{Result, Sources};
use crate::triage::Baseline;
use crate::verify::Question;
use crate::verify::impact::Grid;
use crate::workspace::{self, Config, Overlay, Request, Workspace};

pub struct Input<'a> {
    pub request: Request<'a>,
    pub config: &'a Config,
    /// The files that `config` points into.
    pub sources: &'a Sources,
    pub baseline: Option<&'a Baseline>,
    pub unsafe_fixes: bool,
}

/// The input with some edits.
pub struct Judged {
    pub overlay: Overlay,
    pub sources: Sources,
    pub workspace: Workspace,
    pub findings: Vec<Finding>,
    pub unchecked: FxHashSet<String>,
    /// For each environment, once they are needed.
    grids: Vec<OnceCell<Result<Vec<Grid>>>>,
}

impl Input<'_> {
    /// Every environment, whatever `--env` says, since they may share the file that is edited.
    /// `None` if some of it cannot be read.
    pub fn judge(&self, overlay: Overlay) -> Option<Judged> {
        let (mut sources, mut notes) = (self.sources.clone(), Notes::default());
        let request = Request { overlay: Some(&overlay), environment: None, ..self.request };
        let mut workspace =
            workspace::load(&request, self.config, &mut sources, &mut notes).ok()?;
        let findings = judge::findings(&mut workspace, self.config, &sources, &mut notes).findings;
        workspace.errors.is_empty().then_some(())?;
        let unchecked = notes.unchecked().map(|entry| entry.id.clone()).collect();
        let grids = vec![OnceCell::new(); workspace.environments.len()];
        Some(Judged { overlay, sources, workspace, findings, unchecked, grids })
    }
}

impl Judged {
    /// The first grades are kept. Only retries and other seeds are simulated again.
    pub fn grade(&self, index: usize, question: &Question) -> Result<Vec<Grid>> {
        let environment = &self.workspace.environments[index];
        let grids =
            || judge::grids(environment, question, &self.sources, &mut environment.notes.clone());
        if question.retries.is_empty() && question.seed == Question::default().seed {
            self.grids[index].get_or_init(grids).clone()
        } else {
            grids()
        }
    }
}
