//! Renders an entry of `helmCharts` apart, so that Kustomize never runs Helm.

use std::path::Path;

use crate::finding::RenderReason;
use crate::workspace::kustomization::is_remote;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::RemoteChart;
use crate::workspace::render::helm::{self, Chart, Release};
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::Tree;

pub fn render(
    context: &Context,
    folder: &Path,
    kustomization: &Tree,
    entry: &Tree,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    let repository = context.repository;
    let text = |key| entry.get(key).scalar().filter(|text| !text.is_empty());
    let (name, version) = (text("name").unwrap_or_default(), text("version").unwrap_or_default());
    let home = kustomization.at("helmGlobals.chartHome").text().unwrap_or("charts");
    let local = [format!("{home}/{name}-{version}/{name}"), format!("{home}/{name}")];
    let local = local.iter().find_map(|path| repository.find(folder, path).ok());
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
            repository.document(&values_files[values_files.len() - 1])
        }
        None => Ok(Tree::default()),
    };
    let (main, inline) = (file(entry.get("valuesFile"))?, entry.get("valuesInline"));
    match entry.get("valuesMerge").text() {
        Some("merge") => [inline, &main].into_iter().for_each(|it| helm::merge(&mut values, it)),
        Some("replace") => helm::merge(&mut values, inline),
        _ => [&main, inline].into_iter().for_each(|it| helm::merge(&mut values, it)),
    }
    for more in entry.get("additionalValuesFiles").items() {
        helm::merge(&mut values, &file(more)?);
    }
    record.used.extend(values_files.iter().cloned());
    let namespace = text("namespace").or(kustomization.get("namespace").scalar());
    let release = Release {
        name: text("releaseName").unwrap_or("release-name".to_owned()),
        namespace: namespace.unwrap_or(context.namespace.to_owned()),
        chart,
        values,
        default_values: None,
        values_files,
        place: entry.place.clone(),
    };
    let rendered = helm::render(context, &release, record);
    Ok(record.or_unchecked(id, rendered))
}
