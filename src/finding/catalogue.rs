//! Every check code, with what each platform says of it.

use itertools::Itertools;

use super::{CheckDoc, Severity};
use crate::source::{InputError, Result};
use crate::words;

pub struct Catalogue(Vec<Entry>);

pub struct Entry {
    pub code: &'static str,
    /// At least one, each with its platform's name.
    pub docs: Vec<(&'static str, &'static CheckDoc)>,
}

impl Catalogue {
    pub fn new(docs: impl Iterator<Item = (&'static str, &'static CheckDoc)>) -> Self {
        let by_code = docs.sorted_by_key(|(_, doc)| doc.code).chunk_by(|(_, doc)| doc.code);
        Self(by_code.into_iter().map(|(code, docs)| Entry { code, docs: docs.collect() }).collect())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn find(&self, code: &str) -> Result<&Entry> {
        self.0.iter().find(|entry| entry.code == code).ok_or_else(|| {
            let help = match words::closest(code, self.0.iter().map(|entry| entry.code)) {
                Some(meant) => words::did_you_mean(meant),
                None => "`ha-rules explain` lists the codes".to_owned(),
            };
            InputError::new(format!("there is no check `{}`", words::excerpt(code))).help(help)
        })
    }
}

impl Entry {
    pub fn severity(&self) -> Severity {
        self.docs[0].1.severity
    }

    pub fn summary(&self) -> &'static str {
        self.docs[0].1.summary
    }

    pub fn platforms(&self) -> String {
        self.docs.iter().map(|(platform, _)| platform).join(", ")
    }
}
