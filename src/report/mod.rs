//! Draws results. It decides nothing, and it alone knows how text is made safe for each medium.

mod cause;
pub mod comment;
mod diagnosis;
pub mod diff;
pub mod dot;
mod escape;
mod fix;
mod fixing;
pub mod github;
pub mod gitlab;
pub mod html;
mod impact;
pub mod json;
pub mod markdown;
mod notes;
mod replay;
pub mod sarif;
pub mod schema;
mod shared_cause;
pub mod short;
mod size;
pub mod text;
mod unified_diff;
mod upgrade;
mod verdict;

pub use diagnosis::word_diagnoses;
pub use notes::not_checked;
pub use unified_diff::UnifiedDiff;

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Fixing, Notes};
use crate::source::{InputError, Sources};
use crate::triage::{Identity, Triaged};

/// All that `lint` has to say, in any format.
pub struct LintReport<'a> {
    pub sources: &'a Sources,
    pub triaged: &'a Triaged,
    /// Files that could not be read. The findings are those of the others.
    pub errors: &'a [InputError],
    pub notes: &'a Notes,
    /// With `--fix`. The findings are those that the files now have.
    pub fixing: Option<&'a Fixing>,
}

/// GitHub and GitLab keep one result of each fingerprint, and by it tell new ones from old.
#[derive(Default)]
struct Fingerprints(FxHashMap<u64, usize>);

impl Fingerprints {
    /// Findings of one identity are numbered.
    fn next(&mut self, identity: &Identity) -> String {
        let hash = identity.hash_value();
        let nth = self.0.entry(hash).and_modify(|nth| *nth += 1).or_insert(1);
        format!("{hash:016x}:{nth}")
    }
}

/// The Helm template or Terraform address behind a finding's main place.
fn origin<'a>(sources: &'a Sources, finding: &Finding) -> Option<&'a str> {
    sources.origin(finding.main_span()?)
}

fn environments(finding: &Finding) -> Option<String> {
    (!finding.environments.is_empty()).then(|| crate::words::list(&finding.environments))
}

/// ` (in dev and prod)`, or nothing.
fn in_environments(finding: &Finding) -> String {
    environments(finding).map(|names| format!(" (in {names})")).unwrap_or_default()
}

/// A finding as plain paragraphs, for media that show no source.
fn paragraphs(sources: &Sources, finding: &Finding) -> String {
    let origin = origin(sources, finding).map(|origin| format!("From {origin}."));
    let found_in = environments(finding).map(|names| format!("Found in {names}."));
    let sentences =
        [&finding.message].into_iter().chain(&finding.details).chain(&origin).chain(&found_in);
    let mut lines: Vec<String> = sentences.map(|line| escape::printable(line).into()).collect();
    lines.push(format!("Help: {}", escape::printable(&finding.help)));
    let fix = fix::shown(finding);
    let fix = fix.iter().flat_map(|fix| fix.text.lines());
    lines.extend(fix.map(|line| format!("    {}", escape::printable_with_tabs(line))));
    lines.join("\n")
}
