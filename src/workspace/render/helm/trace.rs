//! Finds the line of a values file or template that set a rendered value.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Chart, Release, values};
use crate::workspace::render::repository::Repository;
use crate::workspace::render::trace::{self, Step};
use crate::workspace::render::tree::{File, Place, Tree};

pub struct Tracer<'a> {
    repository: &'a Repository,
    release: &'a Release,
    folders: &'a BTreeMap<Vec<String>, PathBuf>,
    /// The release's, over the defaults of the charts that are in the repository.
    values: Tree,
}

/// A value that a template uses.
struct Use<'a> {
    key: &'a str,
    value: &'a Tree,
    /// The key of the template's line, as in `replicas: {{ .Values.count }}`.
    written_to: Option<&'a str>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        repository: &'a Repository,
        release: &'a Release,
        folders: &'a BTreeMap<Vec<String>, PathBuf>,
    ) -> Self {
        let mut tracer = Self { repository, release, folders, values: Tree::default() };
        // A parent's defaults beat those of its dependencies.
        for (scope, folder) in
            folders.iter().rev().filter(|(_, it)| is_ours(repository, release, it))
        {
            let own = repository.optional_document(&folder.join("values.yaml")).unwrap_or_default();
            let defaults =
                release.default_values.as_ref().filter(|_| scope.is_empty()).unwrap_or(&own);
            values::merge(scope.iter().fold(&mut tracer.values, |it, key| it.entry(key)), defaults);
        }
        values::merge(&mut tracer.values, &release.values);
        tracer
    }

    /// `source` is as in Helm's comment: `shop/charts/cache/templates/deployment.yaml`.
    pub fn with_places(&self, object: &Tree, source: &str) -> Tree {
        let (charts, file) = source.split_once("/templates/").unwrap_or_default();
        let scope = charts.split("/charts/").skip(1).map(str::to_owned).collect_vec();
        let values = scope.iter().fold(&self.values, |values, key| values.get(key));
        let template = self.template(&scope, file);
        let own =
            template.as_ref().filter(|it| is_ours(self.repository, self.release, &it.real_path));
        let parent =
            self.folders.get(&Vec::new()).filter(|it| is_ours(self.repository, self.release, it));
        let parent = || self.repository.real(&parent?.join("Chart.yaml")).ok()?;
        let origin = (own.map(Place::whole))
            .or_else(|| self.release.place.as_ref().map(Place::without_line))
            .or_else(|| Some(Place::whole(&self.repository.file(&parent()?)?)));
        let uses = match &template {
            Some(template) => uses(&template.text, values),
            // The templates of an archive are not read, so only the names of keys can tell.
            None => values
                .entries()
                .map(|(key, value)| Use { key, value, written_to: Some(key) })
                .collect(),
        };
        let lines = own.map(lines_by_key).unwrap_or_default();
        trace::with_places(object, &|path, rendered| {
            in_values(&uses, path, rendered)
                .or_else(|| in_template(&lines, path, rendered))
                .or(origin.clone())
        })
    }

    fn template(&self, scope: &[String], file: &str) -> Option<Arc<File>> {
        let folder = self.folders.get(scope)?;
        let path = folder.join("templates").join(file).canonicalize().ok()?;
        let is_allowed = path.starts_with(folder) || self.repository.contains(&path);
        self.repository.file(Some(&path).filter(|_| is_allowed)?)
    }
}

fn is_ours(repository: &Repository, release: &Release, path: &std::path::Path) -> bool {
    matches!(release.chart, Chart::Local(_)) && repository.contains(path)
}

/// The key that a line of YAML sets, and what follows it.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches([' ', '-']).split_once(':')?;
    Some((key, value.trim())).filter(|_| !key.contains([' ', '{']))
}

/// The path after each `.Values.` of a template.
pub fn values_used_in(text: &str) -> impl Iterator<Item = &str> {
    let ends_path = |c: char| !c.is_alphanumeric() && !"._".contains(c);
    text.split(".Values.").skip(1).filter_map(move |rest| rest.split(ends_path).next())
}

fn uses<'a>(template: &'a str, values: &'a Tree) -> Vec<Use<'a>> {
    let mentions = template.lines().flat_map(|line| {
        values_used_in(line).map(move |path| (path, key_and_value(line).map(|(key, _)| key)))
    });
    let uses = mentions.unique().map(|(path, written_to)| Use {
        key: path.rsplit('.').next().unwrap_or(path),
        value: values.at(path),
        written_to,
    });
    uses.filter(|it| !it.value.is_null()).collect()
}

/// The one value that the template writes to this key, or copies whole to a key above it.
fn in_values(uses: &[Use], path: &[Step], rendered: &Tree) -> Option<Place> {
    let candidates = path.iter().enumerate().flat_map(|(depth, step)| {
        let is_written_here = move |it: &&Use| {
            matches!(step, Step::Key(key) if it.written_to.unwrap_or(it.key) == *key)
        };
        uses.iter().filter(is_written_here).filter_map(move |it| trace::follow(it.value, &path[depth + 1..]))
    });
    let places =
        candidates.filter(|it| trace::is_part_of(it, rendered)).filter_map(|it| it.place.as_ref());
    let place = places.unique_by(|it| (&it.file.real_path, it.range.clone())).exactly_one().ok()?;
    Some(place.as_override())
}

type Lines<'a> = FxHashMap<&'a str, Vec<(&'a str, Place)>>;

fn lines_by_key(template: &Arc<File>) -> Lines<'_> {
    let (mut lines, mut start) = (Lines::default(), 0);
    for line in template.text.split_inclusive('\n') {
        if let Some((key, value)) = key_and_value(line) {
            let key_start = start + line.find(key).unwrap_or(0);
            let end = if value.is_empty() {
                key_start + key.len()
            } else {
                start + line.trim_end().len()
            };
            let place = Place { range: Some(key_start..end), ..Place::whole(template) };
            lines.entry(key).or_default().push((value, place));
        }
        start += line.len();
    }
    lines
}

/// The one line of the template that has this key, if it has the value as it is.
fn in_template(lines: &Lines, path: &[Step], rendered: &Tree) -> Option<Place> {
    let Step::Key(key) = path.last()? else { return None };
    let wanted = rendered.scalar().unwrap_or_default();
    let could_be = |(value, _): &&(&str, Place)| {
        value.contains("{{") || value.trim_matches(['"', '\'']) == wanted
    };
    let (value, place) = lines.get(key)?.iter().filter(could_be).exactly_one().ok()?;
    Some(place.clone()).filter(|_| !value.contains("{{"))
}
