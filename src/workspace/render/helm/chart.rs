//! Copies a chart together with its dependencies, which `helm template` does not gather itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Chart, Release, is_chart};
use crate::finding::RenderReason;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tools::{Content, Files, MOST_FILES};
use crate::workspace::render::tree::{Data, Tree};
use crate::workspace::render::yaml;

/// Of folders and of dependencies. A link that leads in a circle ends here.
const MOST_DEPTH: usize = 40;

#[derive(Default)]
pub struct ChartCopy {
    pub files: Files,
    /// What `helm` is given.
    pub argument: &'static str,
    /// The folder of the chart and of each dependency, by the keys that lead to its values.
    pub folders: BTreeMap<Vec<String>, PathBuf>,
    /// The dependencies that are switched on and were left out.
    pub missing: Vec<(String, RenderReason)>,
    visited: usize,
}

impl ChartCopy {
    pub fn new(
        context: &Context,
        release: &Release,
        path: &Path,
        record: &mut Record,
    ) -> Rendering<Self> {
        let argument = if path.is_file() { "chart.tgz" } else { "chart" };
        let mut copy = Self { argument, ..Self::default() };
        let mut values = match &release.default_values {
            Some(values) => values.clone(),
            None if matches!(release.chart, Chart::Remote(_)) => Tree::default(),
            None => context.repository.optional_document(&path.join("values.yaml"))?,
        };
        super::values::merge(&mut values, &release.values);
        let copied = copy.chart(context, path, argument.as_ref(), &[], &values);
        record.used.extend(copy.folders.values().cloned());
        copied?;
        if let Some(values) = release.default_values.as_ref().filter(|_| path.is_dir()) {
            copy.files.insert("chart/values.yaml".into(), Content::Text(yaml::text([values])));
        }
        Ok(copy)
    }

    fn chart(
        &mut self,
        context: &Context,
        from: &Path,
        to: &Path,
        scope: &[String],
        values: &Tree,
    ) -> Rendering<()> {
        self.folders.insert(scope.to_vec(), from.to_owned());
        if from.is_dir() && !is_chart(from) {
            return Err(RenderReason::MissingPath);
        }
        self.copy(context, from, from, to)?;
        // A chart that was downloaded has its dependencies inside.
        if from.is_file() || !context.repository.contains(from) {
            return Ok(());
        }
        for [list, lock] in
            [["Chart.yaml", "Chart.lock"], ["requirements.yaml", "requirements.lock"]]
        {
            let mut about = context.repository.optional_document(&from.join(list))?;
            let lock = context.repository.optional_document(&from.join(lock))?;
            let (all, mut kept) = (about.remove("dependencies"), Vec::new());
            for dependency in all.items() {
                let name = dependency.get("name").text().unwrap_or_default();
                let alias = dependency.get("alias").text().unwrap_or(name);
                let scope = [scope, &[alias.to_owned()]].concat();
                match locate(context, from, dependency, &lock) {
                    Ok(Located::Inside(folder)) => drop(self.folders.insert(scope, folder)),
                    Ok(Located::Elsewhere(path)) => {
                        let file_name = fetch::hex_digest(&path.to_string_lossy())[..8].to_owned();
                        let file_name = file_name + if path.is_file() { ".tgz" } else { "" };
                        self.chart(
                            context,
                            &path,
                            &to.join("charts").join(file_name),
                            &scope,
                            values.get(alias),
                        )?;
                    }
                    Err(RenderReason::OutsideRepository) => {
                        return Err(RenderReason::OutsideRepository);
                    }
                    Err(reason) => {
                        let id = format!("chart/{}/charts/{alias}", context.repository.name(from));
                        self.missing.extend(is_enabled(dependency, values).then_some((id, reason)));
                        continue;
                    }
                }
                kept.push(dependency.clone());
            }
            if kept.len() < all.items().len() {
                *about.entry("dependencies").list() = kept;
                self.files.insert(to.join(list), Content::Text(yaml::text([&about])));
            }
        }
        Ok(())
    }

    fn copy(&mut self, context: &Context, chart: &Path, from: &Path, to: &Path) -> Rendering<()> {
        self.visited += 1;
        if self.visited > MOST_FILES {
            return Err(RenderReason::past_limit(MOST_FILES, "files in one chart"));
        }
        if to.iter().count() > MOST_DEPTH {
            return Err(RenderReason::past_limit(MOST_DEPTH, "levels of folders in one chart"));
        }
        let Ok(from) = from.canonicalize() else { return Ok(()) };
        let repository = context.repository;
        if !(repository.contains(&from) || !repository.contains(chart) && from.starts_with(chart)) {
            return Err(RenderReason::OutsideRepository);
        }
        if from.is_file() {
            self.files.insert(to.to_owned(), context.repository.content(&from));
            return Ok(());
        }
        let names = from.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut names = names.filter(|name| name != ".git").sorted();
        names.try_for_each(|name| self.copy(context, chart, &from.join(&name), &to.join(&name)))
    }
}

enum Located {
    /// Under the parent's `charts`.
    Inside(PathBuf),
    Elsewhere(PathBuf),
}

fn locate(context: &Context, parent: &Path, dependency: &Tree, lock: &Tree) -> Rendering<Located> {
    let name = dependency.get("name").text().unwrap_or_default();
    let entries = parent.join("charts").read_dir().into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()).sorted() {
        let Some(real) = context.repository.real(&path)? else { continue };
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let version =
            file_name.strip_prefix(name).and_then(|it| it.strip_prefix('-')?.strip_suffix(".tgz"));
        let about = context.repository.optional_document(&real.join("Chart.yaml"))?;
        if about.get("name").text() == Some(name)
            || version.is_some_and(|it| {
                it.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
            })
        {
            return Ok(Located::Inside(real));
        }
    }
    let repository = dependency.get("repository").text().ok_or(RenderReason::MissingPath)?;
    if let Some(path) = repository.strip_prefix("file://") {
        let real = context.repository.real(&context.repository.join(parent, path)?)?;
        return real.map(Located::Elsewhere).ok_or(RenderReason::MissingPath);
    }
    let locked =
        lock.get("dependencies").items().iter().find(|it| it.get("name").text() == Some(name));
    let version = locked.unwrap_or(dependency).get("version").scalar().unwrap_or_default();
    let remote = RemoteChart { repository: repository.to_owned(), name: name.to_owned(), version };
    fetch::chart(context, &remote).map(Located::Elsewhere)
}

/// The first path of the condition that leads to a boolean decides.
fn is_enabled(dependency: &Tree, values: &Tree) -> bool {
    let paths = dependency.get("condition").text().unwrap_or_default().split(',');
    let mut switches = paths.map(|path| values.at(path.trim()));
    switches.find(|it| matches!(it.data, Data::Bool(_))).is_none_or(Tree::is_true)
}
