//! Renders an Application.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;

use super::repository::{find, glob};
use crate::finding::RenderReason;
use crate::workspace::kustomization::without_login;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::helm::{self, Chart, Release};
use crate::workspace::render::kustomize;
use crate::workspace::render::repository::{Rendering, is_yaml_or_json};
use crate::workspace::render::tree::{Data, Tree};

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
        let chosen = ["plugin", "helm", "kustomize", "directory"]
            .into_iter()
            .find(|it| !source.get(it).is_null());
        match (chosen, kustomize::read(self.context, &folder)?) {
            (Some("plugin"), _) => Err(RenderReason::Plugin),
            (Some("kustomize") | None, Some(mut kustomization)) => {
                edit(&mut kustomization, source.get("kustomize"));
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
        let pattern = |key| options.get(key).text().map(|it| glob(it, true)).transpose();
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
            } else if is_yaml_or_json(&file)
                && let Some(real) =
                    repository.real(&file)?.filter(|real| repository.is_manifest(real))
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
        let (options, mut values, mut values_files) =
            (source.get("helm"), Tree::default(), Vec::new());
        for written in options.get("valueFiles").items().iter().filter_map(Tree::text) {
            match self.values_files(written, folder) {
                Err(RenderReason::MissingPath)
                    if options.get("ignoreMissingValueFiles").is_true() => {}
                files => values_files.extend(files?),
            }
        }
        record.used.extend(values_files.iter().cloned());
        for file in &values_files {
            helm::merge(&mut values, &self.context.repository.document(file)?);
        }
        match (options.get("valuesObject"), options.get("values")) {
            (object, text) if !object.is_null() || text.is_null() => {
                helm::merge(&mut values, object)
            }
            (_, text) => {
                let place = format!("the `values` of {}", self.application.id());
                let parsed = text.parse_embedded().ok_or(RenderReason::NotParsed { place })?;
                parsed.iter().for_each(|it| helm::merge(&mut values, it));
            }
        }
        for parameter in options.get("parameters").items() {
            let value = parameter.get("value");
            let value = if parameter.get("forceString").is_true() {
                value.clone()
            } else {
                helm::typed(value)
            };
            helm::assign(&mut values, parameter.get("name").text().unwrap_or_default(), value)?;
        }
        let release = Release {
            name: options.get("releaseName").text().unwrap_or(self.application.name()).to_owned(),
            namespace: options.get("namespace").text().unwrap_or(self.namespace).to_owned(),
            chart,
            values,
            default_values: None,
            values_files,
            place: self.application.at("metadata.name").place.clone(),
        };
        helm::render(self.context, &release, record)
    }

    fn values_files(&self, written: &str, chart: &Path) -> Rendering<Vec<PathBuf>> {
        let repository = self.context.repository;
        let (mut folder, mut path) = (chart.to_owned(), written);
        if written.contains("://") {
            return Err(RenderReason::RemotePatch);
        } else if let Some((name, rest)) =
            written.strip_prefix('$').and_then(|it| it.split_once('/'))
        {
            let source =
                sources(self.application).iter().find(|it| it.get("ref").text() == Some(name));
            (folder, path) =
                (find(self.context, source.ok_or(RenderReason::MissingSource)?, "")?, rest);
        } else if !repository.contains(chart) {
            let file =
                chart.join(written).canonicalize().ok().filter(|file| file.starts_with(chart));
            return Ok(vec![file.ok_or(RenderReason::MissingPath)?]);
        }
        let Some(first) = path.find(['*', '?', '[']) else {
            return Ok(vec![repository.find(&folder, path)?]);
        };
        let (fixed, pattern) = path.split_at(path[..first].rfind('/').map_or(0, |slash| slash + 1));
        let (folder, pattern) = (repository.find(&folder, fixed)?, glob(pattern, false)?);
        let files = repository.files_under(&folder).into_iter();
        let files =
            files.filter(|file| file.strip_prefix(&folder).is_ok_and(|it| pattern.is_match(it)));
        files.map(|file| repository.real(&file)).flatten_ok().collect()
    }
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

fn edit(kustomization: &mut Tree, options: &Tree) {
    let keys = ["namePrefix", "nameSuffix", "namespace", "patches", "components"];
    kustomize::edit(kustomization, &keys.map(|key| (key, options.get(key))));
    for entry in options.get("replicas").items() {
        let entry =
            [("name", entry.get("name").clone()), ("count", helm::typed(entry.get("count")))];
        kustomization.entry("replicas").list().push(entry.into());
    }
    if !options.get("commonLabels").is_null() {
        let in_selectors = Data::Bool(!options.get("labelWithoutSelector").is_true());
        let labels = [
            ("pairs", options.get("commonLabels").clone()),
            ("includeSelectors", in_selectors.into()),
        ];
        kustomization.entry("labels").list().push(labels.into());
    }
}
