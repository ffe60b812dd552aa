//! Renders an entry of `helmCharts` apart, so that Kustomize never runs Helm.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::finding::RenderReason;
use crate::workspace::kustomization::is_remote;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::helm::{self, Capabilities, Chart, Release};
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tools::{Content, Job, JobError, Tool};
use crate::workspace::render::tree::Tree;

/// Kustomize puts this annotation on a chart's objects from 5.8 on. It then passes `namespace` to
/// Helm, and leaves the result alone. Before, it passed none, and wrote it over the result.
const FROM_HELM: &str = "internal.config.kubernetes.io/helm-generated";

/// `namespaces` are those of this kustomization and the ones that include it, the nearest last.
pub fn render(
    context: &Context,
    folder: &Path,
    kustomization: &Tree,
    namespaces: &[String],
    entry: &Tree,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    let repository = context.repository;
    let text = |key| entry.get(key).scalar().filter(|text| !text.is_empty());
    let (name, version) = (text("name").unwrap_or_default(), text("version").unwrap_or_default());
    let home = kustomization.at("helmGlobals.chartHome").text().unwrap_or("charts");
    let local = [format!("{home}/{name}-{version}/{name}"), format!("{home}/{name}")];
    // What was pulled at another version is not used.
    let is_wanted = |chart: &PathBuf| {
        let about = repository.optional_document(&chart.join("Chart.yaml")).unwrap_or_default();
        let own = about.get("version").scalar().unwrap_or_default();
        text("repo").is_none() || version.is_empty() || own == version
    };
    let [versioned, plain] = local.map(|path| repository.find(folder, &path).ok());
    let local = versioned.or(plain.filter(is_wanted));
    let id = format!("chart/{}/{home}/{name}", repository.name(folder));
    let remote =
        text("repo").map(|repository| RemoteChart { repository, name: name.clone(), version });
    let chart =
        local.map(Chart::Local).or(remote.map(Chart::Remote)).ok_or(RenderReason::MissingPath)?;
    let (mut values, mut values_files) = (Tree::default(), Vec::new());
    let mut file = |written: &Tree| match written.text() {
        Some(path) if is_remote(path) => Err(RenderReason::RemotePatch),
        Some(path) => {
            values_files.push(repository.find(folder, path)?);
            helm::read_values(repository, &values_files[values_files.len() - 1])
        }
        None => Ok(Tree::default()),
    };
    let (main, inline) = (file(entry.get("valuesFile"))?, entry.get("valuesInline"));
    match entry.get("valuesMerge").text() {
        Some("merge") if text("valuesFile").is_none() => match own_values(context, &chart) {
            Ok(own) => [inline, &own].into_iter().for_each(|it| helm::merge(&mut values, it)),
            Err(reason) => return Ok(record.or_unchecked(id, Err(reason))),
        },
        Some("merge") => [inline, &main].into_iter().for_each(|it| helm::merge(&mut values, it)),
        Some("replace") if inline.entries().next().is_some() => helm::merge(&mut values, inline),
        _ => [&main, inline].into_iter().for_each(|it| helm::merge(&mut values, it)),
    }
    for more in entry.get("additionalValuesFiles").items() {
        helm::merge(&mut values, &file(more)?);
    }
    record.used.extend(values_files.iter().cloned());
    let literal_name = text("nameTemplate").filter(|it| !it.contains("{{"));
    let inherited = match namespaces.last() {
        Some(nearest) if leaves_namespace_to_helm(context)? => nearest,
        _ => context.namespace,
    };
    let release = Release {
        name: text("releaseName").or(literal_name).unwrap_or("release-name".to_owned()),
        namespace: text("namespace").unwrap_or(inherited.to_owned()),
        chart,
        values,
        assigned: Tree::default(),
        default_values: None,
        values_files,
        capabilities: Capabilities::read(entry),
        place: entry.place.clone(),
    };
    let rendered = helm::render(context, &release, record);
    let mut objects = record.or_unchecked(id, rendered);
    // A base is rendered once for a whole build. Where the annotation changes nothing, it is left
    // off, so that another overlay in the build can give the object its own namespace.
    let shared = namespaces.iter().all_equal_value().ok().filter(|_| text("namespace").is_none());
    for object in &mut objects {
        if shared.is_none_or(|shared| object.namespace() != Some(shared)) {
            *object.entry("metadata").entry("annotations").entry(FROM_HELM) = "true".into();
        }
    }
    Ok(objects)
}

/// Tries it, which works for the Kustomize inside kubectl too.
fn leaves_namespace_to_helm(context: &Context) -> Rendering<bool> {
    let metadata = format!("{{name: a, annotations: {{{FROM_HELM}: 'true'}}}}");
    let files = [
        ("kustomization.yaml", "namespace: overwritten\nresources: [a.yaml]".to_owned()),
        ("a.yaml", format!("apiVersion: v1\nkind: Service\nmetadata: {metadata}")),
    ];
    let files = files.map(|(name, text)| (name.into(), Content::Text(text))).into();
    match context.tools.run(Job { tool: Tool::Kustomize, arguments: vec![".".into()], files }) {
        Ok(output) => Ok(!output.contains("overwritten")),
        Err(JobError::Failed { .. }) => Ok(false),
        Err(JobError::Other(reason)) => Err(reason),
    }
}

/// The chart's `values.yaml`, which is the default of `valuesFile`.
fn own_values(context: &Context, chart: &Chart) -> Rendering<Tree> {
    match chart {
        Chart::Local(folder) => context.repository.optional_document(&folder.join("values.yaml")),
        Chart::Remote(remote) => {
            let file = fetch::file_in(&fetch::chart(context, remote)?, "values.yaml")?;
            context.repository.document(&file)
        }
    }
}
