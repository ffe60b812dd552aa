//! The input once it is read: one or more environments, and what belongs to none of them.

use indexmap::IndexMap;
use itertools::Itertools;

use super::config::Config;
use super::read::UnappliedPatches;
use super::render::PLAIN_FILES;
use super::short_names::ShortNames;
use crate::finding::{Finding, InputNote, Label, Notes};
use crate::platform::Platform;
use crate::source::{InputError, Result, Sources};
use crate::triage::Ignore;
use crate::words;

/// One cluster of each platform.
#[derive(Default)]
pub struct Environment {
    /// What `--env` takes. `None` if the input is not divided into environments.
    pub name: Option<String>,
    pub platforms: Vec<Box<dyn Platform>>,
    /// What reading it left unsaid or unchecked, and how much it holds.
    pub notes: Notes,
    pub short_names: ShortNames,
    /// Within what was rendered for it.
    pub(super) duplicates: Vec<Finding>,
}

#[derive(Default)]
pub struct Workspace {
    /// At least one.
    pub environments: Vec<Environment>,
    /// What could not be read. The environments hold the rest.
    pub errors: Vec<InputError>,
    /// Those written beside rules and objects.
    pub ignores: Vec<Ignore>,
    pub(super) duplicates: Vec<Finding>,
    pub(super) unapplied_patches: UnappliedPatches,
}

impl Environment {
    /// The same input, with this one cluster in place of its own.
    pub fn with_only(&self, platform: Box<dyn Platform>) -> Self {
        let mut notes = self.notes.clone();
        notes.checked = Some(platform.checked());
        Self { name: self.name.clone(), platforms: vec![platform], notes, ..Self::default() }
    }
}

impl Workspace {
    /// The findings of every environment, each once. A platform that cannot be judged adds to the
    /// errors.
    pub fn lint(&mut self, sources: &Sources, notes: &mut Notes) -> Vec<Finding> {
        let mut merged = IndexMap::new();
        for environment in &self.environments {
            let mut own_notes = environment.notes.clone();
            let results = environment.platforms.iter().map(|it| it.lint(sources, &mut own_notes));
            let (findings, errors): (Vec<_>, Vec<_>) = results.partition_result();
            notes.extend_in(environment.name.as_ref(), &own_notes);
            self.errors.extend(errors);
            for finding in findings.into_iter().flatten().chain(environment.duplicates.clone()) {
                let mut finding = self.unapplied_patches.qualify(finding, sources);
                point_at_repository(&mut finding.labels, sources);
                sources.point_at_repository(
                    finding.diagnosis.iter_mut().flat_map(|it| it.spans_mut()),
                );
                let places = finding.labels.iter().map(|label| label.span).collect_vec();
                let key = (
                    finding.code,
                    finding.message.clone(),
                    finding.diagnosis.clone(),
                    finding.subjects.clone(),
                    places,
                );
                merged.entry(key).or_insert(finding).environments.extend(environment.name.clone());
            }
        }
        merged.into_values().chain(self.duplicates.drain(..)).collect()
    }

    /// If plain manifests are all that there is, their name tells a reader nothing.
    pub fn drop_needless_name(&mut self, config: &Config, notes: &mut Notes) {
        if let [only] = &mut self.environments[..]
            && only.name.as_deref() == Some(PLAIN_FILES)
            && !config.environments.contains_key(PLAIN_FILES)
        {
            only.name = None;
            notes.environments.clear();
        }
    }

    /// For the commands that show no findings.
    pub fn note_duplicates(&self, notes: &mut Notes) {
        let subjects = self
            .environments
            .iter()
            .flat_map(|it| &it.duplicates)
            .chain(&self.duplicates)
            .flat_map(|finding| &finding.subjects);
        notes.about(InputNote::LaterDefinitionCounts, subjects);
    }

    /// For the commands that answer for one environment.
    pub fn into_single(self) -> Result<Environment> {
        self.environments.into_iter().exactly_one().map_err(|several| {
            let names = words::list(several.filter_map(|environment| environment.name));
            InputError::new(format!("this command needs one environment, and there are {names}"))
                .help("pick one with --env NAME")
        })
    }
}

/// For rendered text. The likeliest place to edit comes first: a patch or Helm value, then a line
/// of a manifest, then a file whose line is not known.
fn point_at_repository(labels: &mut [Label], sources: &Sources) {
    labels.sort_by_key(|label| {
        let set_by = sources.set_by(label.span);
        (!set_by.is_override, sources.known_position(set_by.span).is_none())
    });
    sources.point_at_repository(labels.iter_mut().map(|label| &mut label.span));
}
