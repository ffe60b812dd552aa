//! Collects what the files define, to find what is defined twice.

use indexmap::IndexMap;
use itertools::Itertools;

use super::split::{Plan, Repeat, Split};
use crate::finding::Finding;
use crate::platform::{Definition, Standing};
use crate::source::{self, FileId, RepeatedKey, Result, Sources, Span, limits};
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
    pub fn check_limit(&self, coming: usize) -> Result<()> {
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
            let help = match &key[..] {
                "apiVersion" | "kind" => {
                    "if two objects follow each other here, put `---` between them".to_owned()
                }
                _ => format!("move what you need from the first `{key}` into the second"),
            };
            let finding = Finding::new(&DOC, format!("the key `{key}` is given twice{owner}"))
                .subjects(subject)
                .label(*second, "only this counts")
                .label(*first, "this is dropped")
                .help(help);
            self.repeated_keys.push(finding);
        }
    }

    /// The `duplicate-definition` findings, and the environments if `files` are several.
    pub fn split(
        &mut self,
        files: &[FileId],
        sources: &Sources,
    ) -> Result<(Vec<Finding>, Vec<Plan>)> {
        let repeats = self.repeats();
        let split = Split::new(files, &repeats, sources)?;
        let mistakes = split.mistakes.iter().map(|(spans, id)| defined_twice(id, spans));
        let findings = mistakes.chain(environments(&split, &repeats));
        Ok((findings.chain(self.repeated_keys.drain(..)).collect(), split.plans))
    }

    fn repeats(&self) -> Vec<Repeat> {
        let mut copies: IndexMap<(&str, Standing), Vec<&Definition>> = IndexMap::new();
        for definition in &self.all {
            copies.entry((&definition.id, definition.standing)).or_default().push(definition);
        }
        let several = copies.into_iter().filter(|(_, copies)| copies.len() > 1);
        let repeats = several.map(|((id, _), copies)| {
            // Copies with one `uid` are one object.
            let distinct = copies.iter().unique_by(|copy| copy.uid.ok_or(copy.span));
            Repeat { id: id.to_owned(), spans: distinct.map(|copy| copy.span).collect() }
        });
        repeats.filter(|repeat| repeat.spans.len() > 1).collect()
    }
}

fn defined_twice(id: &str, spans: &[Span]) -> Finding {
    let times = match spans.len() {
        2 => "twice".to_owned(),
        count => format!("{count} times"),
    };
    let finding = Finding::new(&DOC, format!("{id} is defined {times}"))
        .subject(id)
        .help("delete the one that you do not mean, or give it another name");
    spans.iter().rev().enumerate().fold(finding, |finding, (index, span)| {
        finding.label(*span, if index == 0 { "only this counts" } else { "this is dropped" })
    })
}

fn environments(split: &Split, repeats: &[Repeat]) -> Option<Finding> {
    let across = repeats.iter().filter(|it| !split.mistakes.contains_key(&it.spans)).collect_vec();
    let example = across.first().filter(|_| !split.plans.is_empty())?;
    let sides = split.sides.iter().map(|side| source::path_name(side)).collect_vec();
    let what = match across.len() {
        1 => example.id.clone(),
        count => format!("{count} objects or rules"),
    };
    let names = words::list(split.plans.iter().map(|plan| &plan.name));
    let finding = Finding::new(&DOC, format!("{} repeat {what}", words::list(&sides)))
        .subjects(sides)
        .label(*example.spans.last()?, format!("{} is defined here", example.id))
        .label(*example.spans.first()?, "and here")
        .detail(format!(
            "They are judged as separate environments, each with the files that they share: {names}."
        ))
        .help("if that is what you mean, pass --allow duplicate-definition, or pick one with --env");
    Some(finding)
}
