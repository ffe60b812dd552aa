//! Renders an Application.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;

use super::repository::{find, glob, plain_glob};
use super::variables::expand;
use crate::finding::RenderReason;
use crate::workspace::kustomization::without_login;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::helm::{self, Capabilities, Chart, Release};
use crate::workspace::render::kustomize;
use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::repository::{Rendering, is_yaml_or_json};
use crate::workspace::render::tree::{Data, Tree};

const WILDCARDS: [char; 3] = ['*', '?', '['];
/// A file with this text anywhere is no manifest.
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

/// `None` for the cluster that Argo CD runs in.
pub fn destination(application: &Tree) -> Option<String> {
    let [name, server] =
        ["name", "server"].map(|key| application.at("spec.destination").get(key).text());
    let name = without_login(name.or(server)?);
    let name = name.trim_start_matches("https://").trim_end_matches('/');
    (name != "in-cluster" && !name.starts_with("kubernetes.default")).then(|| name.to_owned())
}

pub fn sources(application: &Tree) -> &[Tree] {
    match (application.at("spec.sources").items(), application.at("spec.source")) {
        ([], source) => std::slice::from_ref(source),
        (several, _) => several,
    }
}

pub fn render_application(context: &Context, application: &Tree, record: &mut Record) -> Vec<Tree> {
    let namespace =
        application.at("spec.destination.namespace").text().unwrap_or(context.namespace);
    let mut objects = IndexMap::new();
    for source in sources(application) {
        let rendered = Source { context, application, namespace }.render(source.clone(), record);
        for mut object in record.or_unchecked(application.id(), rendered) {
            object.set_default_namespace(namespace);
            // Objects with a `generateName` have no name, and are all kept.
            let serial = object.name().is_empty().then_some(objects.len());
            objects.insert((object.group().to_owned(), object.id(), serial), object);
        }
    }
    objects.into_values().collect()
}

struct Source<'a> {
    context: &'a Context<'a>,
    application: &'a Tree,
    namespace: &'a str,
}

impl Source<'_> {
    fn render(&self, mut source: Tree, record: &mut Record) -> Rendering<Vec<Tree>> {
        if let Some(chart) = remote_chart(&source) {
            let folder = fetch::chart(self.context, &chart)?;
            return self.helm(&source, Chart::Remote(chart), &folder, record);
        }
        let Some(path) = source.get("path").text() else {
            return if source.get("ref").is_null() {
                Err(RenderReason::UnsupportedSource)
            } else {
                Ok(Vec::new())
            };
        };
        let folder = find(self.context, &source, path)?;
        record.used.insert(folder.clone());
        for name in [
            ".argocd-source.yaml".into(),
            format!(".argocd-source-{}.yaml", self.application.name()),
        ] {
            let file = self.context.repository.join(&folder, &name)?;
            helm::merge(&mut source, &self.context.repository.optional_document(&file)?);
        }
        // Argo CD drops a block that sets nothing, such as `directory: {recurse: false}`.
        let chosen =
            ["helm", "kustomize", "directory"].into_iter().find(|it| !is_empty(source.get(it)));
        let chosen = if source.get("plugin").is_null() { chosen } else { Some("plugin") };
        match (chosen, kustomize::read(self.context, &folder)?) {
            (Some("plugin"), _) => Err(RenderReason::Plugin),
            (Some("kustomize") | None, Some(mut kustomization)) => {
                self.edit(&mut kustomization, &source, &folder);
                kustomize::build(self.context, &folder, kustomization, Vec::new(), record)
            }
            (Some("helm") | None, _) if helm::is_chart(&folder) => {
                self.helm(&source, Chart::Local(folder.clone()), &folder, record)
            }
            (Some("helm" | "kustomize"), _) => Err(RenderReason::MissingPath),
            _ => self.directory(source.get("directory"), &folder, record),
        }
    }

    fn directory(
        &self,
        options: &Tree,
        folder: &Path,
        record: &mut Record,
    ) -> Rendering<Vec<Tree>> {
        let repository = self.context.repository;
        let recurses = options.get("recurse").is_true();
        let pattern = |key| options.get(key).text().map(|it| plain_glob(it, true)).transpose();
        let (include, exclude) = (pattern("include")?, pattern("exclude")?);
        let mut objects = Vec::new();
        for file in repository.files_under(folder) {
            let below = file.strip_prefix(folder).unwrap_or(&file);
            if !recurses && below.iter().count() > 1 {
                continue;
            }
            record.named.insert(file.clone());
            if include.as_ref().is_some_and(|it| !it.is_match(below))
                || exclude.as_ref().is_some_and(|it| it.is_match(below))
            {
                continue;
            }
            if file.extension().is_some_and(|ending| ending == "jsonnet") {
                record.unchecked.push((self.application.id(), RenderReason::Plugin));
            } else if (is_yaml_or_json(&file) || options.get("disableExtensionFilter").is_true())
                && let Some(real) = repository.real(&file)?
                && repository.has_objects(&real)
                && repository.file(&real).is_some_and(|file| !file.text.contains(SKIP_MARK))
            {
                objects.extend(
                    repository.documents(&real)?.iter().filter(|it| it.is_object()).cloned(),
                );
                record.used.insert(real);
            }
        }
        Ok(objects)
    }

    fn helm(
        &self,
        source: &Tree,
        chart: Chart,
        folder: &Path,
        record: &mut Record,
    ) -> Rendering<Vec<Tree>> {
        let (repository, options) = (self.context.repository, source.get("helm"));
        let (mut values, values_files) = (Tree::default(), self.values_files(source, folder)?);
        record.used.extend(values_files.iter().cloned());
        for file in &values_files {
            helm::merge(&mut values, &helm::read_values(repository, file)?);
        }
        match (options.get("valuesObject"), options.get("values")) {
            (object, text) if !object.is_null() || text.is_null() => {
                helm::merge(&mut values, object)
            }
            (_, text) => {
                let place = format!("the `values` of {}", self.application.id());
                let error = "not valid YAML".to_owned();
                let parsed = text.parse_embedded().ok_or(RenderReason::NotParsed {
                    place,
                    error,
                    help: None,
                })?;
                parsed.iter().for_each(|it| helm::merge(&mut values, it));
            }
        }
        let is_string = |parameter: &&Tree| parameter.get("forceString").is_true();
        let name = |parameter: &Tree| parameter.get("name").scalar().unwrap_or_default();
        let mut assigned = Tree::default();
        // Helm applies `--set`, then `--set-string`, then `--set-file`.
        for parameter in options.get("parameters").items().iter().sorted_by_key(is_string) {
            let value = self.expanded(parameter.get("value"), source);
            let value = if is_string(&parameter) { value } else { helm::typed(&value) };
            helm::assign(&mut assigned, &name(parameter), value.clone())?;
            helm::assign(&mut values, &name(parameter), value)?;
        }
        for parameter in options.get("fileParameters").items() {
            let path = parameter.get("path").text().unwrap_or_default();
            let file = self.files(path, source, folder)?.first().and_then(|it| repository.file(it));
            let file = file.ok_or(RenderReason::MissingPath)?;
            record.used.insert(file.real_path.clone());
            helm::assign(&mut values, &name(parameter), file.text[..].into())?;
        }
        let release = Release {
            name: options.get("releaseName").text().unwrap_or(self.application.name()).to_owned(),
            namespace: options.get("namespace").text().unwrap_or(self.namespace).to_owned(),
            chart,
            values,
            assigned,
            default_values: None,
            values_files,
            capabilities: Capabilities::read(options),
            place: self.application.at("metadata.name").place.clone(),
        };
        helm::render(self.context, &release, record)
    }

    fn expanded(&self, value: &Tree, source: &Tree) -> Tree {
        let text = expand(&value.scalar().unwrap_or_default(), self.application, source);
        Tree { data: Data::Text(text), place: value.place.clone() }
    }

    /// Each once. One that is named takes its own turn, and not that of a pattern.
    fn values_files(&self, source: &Tree, chart: &Path) -> Rendering<Vec<PathBuf>> {
        let (options, mut all) = (source.get("helm"), Vec::new());
        for written in options.get("valueFiles").items().iter().filter_map(Tree::text) {
            match self.files(written, source, chart) {
                Err(RenderReason::MissingPath)
                    if options.get("ignoreMissingValueFiles").is_true() => {}
                files => all.extend(files?.into_iter().map(|it| (it, written.contains(WILDCARDS)))),
            }
        }
        let is_named = |file: &PathBuf| all.contains(&(file.clone(), false));
        let kept = all.iter().filter(|(file, is_matched)| !is_matched || !is_named(file));
        Ok(kept.map(|(file, _)| file.clone()).unique().collect())
    }

    /// What a path or pattern names, from the chart or from the source after a `$`.
    fn files(&self, written: &str, source: &Tree, chart: &Path) -> Rendering<Vec<PathBuf>> {
        let repository = self.context.repository;
        let reference = written.strip_prefix('$').and_then(|it| it.split_once('/'));
        let reference = reference.filter(|(name, _)| !name.contains("ARGOCD_"));
        let path = expand(reference.map_or(written, |(_, rest)| rest), self.application, source);
        let mut folder = chart.to_owned();
        if path.contains("://") {
            return Err(RenderReason::RemotePatch);
        } else if path.contains(UNKNOWN) {
            return Err(RenderReason::UnknownValue);
        } else if let Some((name, _)) = reference {
            let source =
                sources(self.application).iter().find(|it| it.get("ref").text() == Some(name));
            folder = find(self.context, source.ok_or(RenderReason::MissingSource)?, "")?;
        } else if remote_chart(source).is_some() {
            return Ok(vec![fetch::file_in(chart, &path)?]);
        }
        let Some(first) = path.find(WILDCARDS) else {
            return Ok(vec![repository.find(&folder, &path)?]);
        };
        let (fixed, pattern) = path.split_at(path[..first].rfind('/').map_or(0, |slash| slash + 1));
        let (folder, pattern) = (repository.find(&folder, fixed)?, glob(pattern, false)?);
        let files = repository.files_under(&folder).into_iter();
        let files =
            files.filter(|file| file.strip_prefix(&folder).is_ok_and(|it| pattern.is_match(it)));
        let files: Vec<_> = files.map(|file| repository.real(&file)).flatten_ok().try_collect()?;
        if files.is_empty() { Err(RenderReason::MissingPath) } else { Ok(files) }
    }

    fn edit(&self, kustomization: &mut Tree, source: &Tree, folder: &Path) {
        let options = source.get("kustomize");
        let keys = ["namePrefix", "nameSuffix", "namespace", "patches"];
        kustomize::edit(kustomization, &keys.map(|key| (key, options.get(key))));
        let may_lack = options.get("ignoreMissingComponents").is_true();
        for component in options.get("components").items() {
            let found = self.context.repository.find(folder, component.text().unwrap_or_default());
            let listed = kustomization.entry("components").list();
            if (found.is_ok() || !may_lack) && !listed.contains(component) {
                listed.push(component.clone());
            }
        }
        for entry in options.get("replicas").items() {
            let entry =
                [("name", entry.get("name").clone()), ("count", helm::typed(entry.get("count")))];
            kustomization.entry("replicas").list().push(entry.into());
        }
        for (key, value) in options.get("commonAnnotations").entries() {
            *kustomization.entry("commonAnnotations").entry(key) = value.clone();
        }
        for (key, value) in options.get("commonLabels").entries() {
            let pairs = Tree::from([(key, self.expanded(value, source))]);
            if options.get("labelWithoutSelector").is_true() {
                let in_templates = Data::Bool(options.get("labelIncludeTemplates").is_true());
                let labels = [("pairs", pairs), ("includeTemplates", in_templates.into())];
                kustomization.entry("labels").list().push(labels.into());
            } else {
                kustomization.entry("commonLabels").merge(&pairs);
            }
        }
    }
}

fn is_empty(options: &Tree) -> bool {
    let is_set = options.is_true() || options.text().is_some() || !options.items().is_empty();
    !is_set
        && options
            .entries()
            .all(|(key, it)| is_empty(it) && (key != "valuesObject" || it.is_null()))
}

fn remote_chart(source: &Tree) -> Option<RemoteChart> {
    let url = source.get("repoURL").text()?;
    let (repository, name) = match source.get("chart").text() {
        Some(name) if url.contains("://") => (url.to_owned(), name),
        Some(name) => (format!("oci://{url}"), name),
        None => url
            .starts_with("oci://")
            .then_some(url)?
            .rsplit_once('/')
            .map(|(a, b)| (a.to_owned(), b))?,
    };
    let version = source.get("targetRevision").scalar().unwrap_or_default();
    Some(RemoteChart { repository, name: name.to_owned(), version })
}
