//! Collects what the files define, to find what is defined twice.

use indexmap::IndexMap;
use itertools::Itertools;

use super::repeats::{Environments, Repeat};
use crate::finding::Finding;
use crate::platform::{Definition, Standing};
use crate::source::{RepeatedKey, Result, Sources, Span, limits};
use crate::words;
use crate::workspace::duplicate_definition::DOC;

#[derive(Default)]
pub struct Definitions {
    all: Vec<Definition>,
    repeated_keys: Vec<Finding>,
}

impl Definitions {
    pub fn extend(&mut self, definitions: Vec<Definition>) {
        self.all.extend(definitions);
    }

    /// Fails if these and `coming` more are past the limit.
    pub fn check_room(&self, coming: usize) -> Result<()> {
        if self.all.len() + coming > limits::DEFINITIONS {
            return Err(limits::passed("the number of objects and rules", limits::DEFINITIONS));
        }
        Ok(())
    }

    pub fn add_repeated_keys(&mut self, subject: Option<&str>, keys: &[RepeatedKey]) {
        // A key inside an anchor is met again at each alias.
        for RepeatedKey { key, first, second } in keys.iter().unique_by(|key| key.second) {
            let key = words::excerpt(key);
            let owner = subject.map(|id| format!(" in {id}")).unwrap_or_default();
            let finding = Finding::new(&DOC, format!("the key `{key}` is given twice{owner}"))
                .subjects(subject)
                .label(*second, "only this counts")
                .label(*first, "this is dropped")
                .help(format!("move what you need from the first `{key}` into the second"));
            self.repeated_keys.push(finding);
        }
    }

    pub fn judge(self, sources: &Sources) -> (Vec<Finding>, Environments) {
        let mut places: IndexMap<(&str, Standing), Vec<Span>> = IndexMap::new();
        for Definition { id, span, standing } in &self.all {
            places.entry((id, *standing)).or_default().push(*span);
        }
        let repeats = places.into_iter().filter(|(_, spans)| spans.len() > 1);
        let repeats = repeats.map(|((id, _), spans)| Repeat::new(id, spans, sources));
        let (environments, slips) = Environments::among(repeats.collect());
        let findings = slips.iter().map(slip).chain(environments.finding());
        (findings.chain(self.repeated_keys).collect(), environments)
    }
}

fn slip(repeat: &Repeat) -> Finding {
    let times = match repeat.spans.len() {
        2 => "twice".to_owned(),
        count => format!("{count} times"),
    };
    let finding = Finding::new(&DOC, format!("{} is defined {times}", repeat.id))
        .subject(&repeat.id)
        .help("delete the one that you do not mean, or give it another name");
    repeat.spans.iter().rev().enumerate().fold(finding, |finding, (index, span)| {
        finding.label(*span, if index == 0 { "only this counts" } else { "this is dropped" })
    })
}
