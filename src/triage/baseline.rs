//! The findings that a team has decided to live with for now.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::finding::{Finding, InputNote, Notes, Severity};
use crate::source::{InputError, Node, Result, SourceFile, single_document};
use crate::stable_hash;

/// What makes a finding the same one after lines have moved and messages were reworded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub code: String,
    pub subjects: Vec<String>,
}

impl Identity {
    fn new(code: &str, subjects: impl Iterator<Item = String>) -> Self {
        Self { code: code.to_owned(), subjects: subjects.sorted().dedup().collect() }
    }

    pub fn from_finding(finding: &Finding) -> Self {
        Self::new(finding.code, finding.subjects.iter().cloned())
    }

    pub fn hash_value(&self) -> u64 {
        let parts = [&self.code].into_iter().chain(&self.subjects);
        stable_hash::hash(parts.flat_map(|part| part.bytes().chain([0])))
    }
}

/// How many findings of each identity and severity are known.
#[derive(Clone)]
pub struct Baseline(BTreeMap<(Identity, Severity), usize>);

impl Baseline {
    pub const VERSION: u32 = 1;

    pub fn accepting(findings: &[Finding]) -> Self {
        let keys =
            findings.iter().map(|finding| (Identity::from_finding(finding), finding.severity));
        Self(keys.counts().into_iter().collect())
    }

    pub fn read(file: &SourceFile) -> Result<Self> {
        let empty = || InputError::at(file.span(0..0), "this baseline is empty");
        let root = single_document(file)?.ok_or_else(empty)?;
        root.require("version")?.format_version(Self::VERSION)?;
        root.only_keys(&["$schema", "version", "findings"])?;
        let mut counts = BTreeMap::new();
        for entry in root.require("findings")?.items()? {
            entry.only_keys(&["code", "subjects", "severity", "count"])?;
            let subjects: Vec<&str> =
                entry.items_of("subjects")?.iter().map(Node::str).try_collect()?;
            let subjects = subjects.into_iter().map(str::to_owned);
            let identity = Identity::new(entry.require("code")?.str()?, subjects);
            let names = [Severity::Error, Severity::Warning].map(|level| (level.name(), level));
            let severity = entry.require("severity")?.one_of(&names)?;
            let count: u32 = entry.optional("count", Node::int)?.unwrap_or(1);
            *counts.entry((identity, severity)).or_default() += count as usize;
        }
        Ok(Self(counts))
    }

    /// In sorted order.
    pub fn entries(&self) -> impl Iterator<Item = (&Identity, Severity, usize)> {
        self.0.iter().map(|((identity, severity), count)| (identity, *severity, *count))
    }

    /// Removes the known findings, and says how many. A warning that has become an error is new.
    pub fn apply(mut self, findings: &mut Vec<Finding>, notes: &mut Notes) -> usize {
        let found = findings.len();
        findings.retain(|finding| {
            let identity = Identity::from_finding(finding);
            let mut take = |severity| match self.0.get_mut(&(identity.clone(), severity)) {
                Some(left) if *left > 0 => {
                    *left -= 1;
                    true
                }
                _ => false,
            };
            !(take(finding.severity) || take(Severity::Error))
        });
        let gone: usize = self.0.values().sum();
        if gone > 0 {
            notes.add(InputNote::BaselineOutdated { findings: gone });
        }
        found - findings.len()
    }
}
