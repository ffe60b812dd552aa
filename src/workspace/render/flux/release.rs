//! Renders a HelmRelease.

use super::objects::Objects;
use super::sources::folder_of;
use crate::finding::RenderReason;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::helm::{self, Chart, Release};
use crate::workspace::render::kustomize;
use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};

const LONGEST_NAME: usize = 53;
/// Parts of the keys of values that bear on placement.
const PLACEMENT_WORDS: [&str; 14] = [
    "affinity",
    "architecture",
    "autoscaling",
    "available",
    "count",
    "enabled",
    "instances",
    "priority",
    "replica",
    "resources",
    "selector",
    "spread",
    "strategy",
    "toleration",
];

pub fn render_release(
    context: &Context,
    objects: &Objects,
    flux: &Tree,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    let spec = flux.get("spec");
    let (chart, default_values) = chart(context, objects, flux, record)?;
    let namespace =
        spec.get("targetNamespace").text().or(flux.namespace()).unwrap_or(context.namespace);
    let release = Release {
        name: release_name(flux),
        namespace: namespace.to_owned(),
        chart,
        values: values(objects, flux)?,
        default_values,
        values_files: Vec::new(),
        place: flux.at("metadata.name").place.clone(),
    };
    let mut rendered = helm::render(context, &release, record)?;
    for renderer in spec.get("postRenderers").items() {
        let mut kustomization = Tree::default();
        let keys = ["patches", "patchesStrategicMerge", "images"];
        kustomize::edit(
            &mut kustomization,
            &keys.map(|key| (key, renderer.get("kustomize").get(key))),
        );
        // It lies in no folder, so it makes no folder used.
        let (root, unused) = (&context.repository.root, &mut Record::default());
        rendered =
            kustomize::build(context, root, kustomization, rendered, unused).map_err(|reason| {
                if matches!(reason, RenderReason::Failed { .. }) {
                    RenderReason::PostRendererFailed
                } else {
                    reason
                }
            })?;
    }
    rendered.iter_mut().for_each(|object| object.set_default_namespace(namespace));
    Ok(rendered)
}

fn release_name(flux: &Tree) -> String {
    let name = match (flux.at("spec.releaseName").text(), flux.at("spec.targetNamespace").text()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", flux.name()),
        (None, None) => flux.name().to_owned(),
    };
    match name.get(..40).filter(|_| name.len() > LONGEST_NAME) {
        Some(start) => format!("{start}-{}", &fetch::hex_digest(&name)[..12]),
        None => name,
    }
}

/// With what its `valuesFiles` put in place of `values.yaml`.
fn chart(
    context: &Context,
    objects: &Objects,
    flux: &Tree,
    record: &mut Record,
) -> Rendering<(Chart, Option<Tree>)> {
    let (repository, reference) = (context.repository, flux.at("spec.chartRef"));
    let unknown_source = if context.cache.is_some() {
        RenderReason::MissingSource
    } else {
        RenderReason::RemoteChart
    };
    let source = |reference, user| objects.find(reference, user).ok_or(unknown_source.clone());
    let (user, spec) = match reference.kind() {
        "OCIRepository" => return Ok((Chart::Remote(oci_chart(source(reference, flux)?)), None)),
        "ExternalArtifact" => {
            return Ok((Chart::Local(folder_of(repository, objects, flux, reference, "")?), None));
        }
        "HelmChart" => source(reference, flux).map(|chart| (chart, chart.get("spec")))?,
        _ => (flux, flux.at("spec.chart.spec")),
    };
    let (name, reference) = (spec.get("chart").text().unwrap_or_default(), spec.get("sourceRef"));
    let files = spec.get("valuesFiles").items().iter().filter_map(Tree::text);
    let (chart, folder) = if reference.kind() == "HelmRepository" {
        // A chart under `--charts` needs no address.
        let url = objects.find(reference, user).and_then(|it| it.at("spec.url").text());
        let version = spec.get("version").scalar().unwrap_or_default();
        let remote =
            RemoteChart { repository: url.unwrap_or_default().into(), name: name.into(), version };
        let folder = fetch::chart(context, &remote)
            .map_err(|it| if url.is_none() { unknown_source } else { it })?;
        (Chart::Remote(remote), Some(folder))
    } else {
        let folder = folder_of(repository, objects, user, reference, name)?;
        record.used.insert(folder.clone());
        (Chart::Local(folder), None)
    };
    let mut defaults = None;
    for file in files {
        let path = match &folder {
            Some(chart) => chart
                .join(file)
                .canonicalize()
                .ok()
                .filter(|it| it.starts_with(chart))
                .ok_or(RenderReason::MissingPath),
            None => folder_of(repository, objects, user, reference, file),
        };
        if path != Err(RenderReason::MissingPath) || !spec.get("ignoreMissingValuesFiles").is_true()
        {
            helm::merge(defaults.get_or_insert_default(), &repository.document(&path?)?);
        }
    }
    Ok((chart, defaults))
}

fn oci_chart(source: &Tree) -> RemoteChart {
    let url = source.at("spec.url").text().unwrap_or_default().trim_end_matches('/');
    let (repository, name) = url.rsplit_once('/').unwrap_or_default();
    let version =
        ["semver", "tag", "digest"].iter().find_map(|key| source.at("spec.ref").get(key).scalar());
    let version = version.filter(|version| version != "latest").unwrap_or_default();
    RemoteChart { repository: repository.into(), name: name.into(), version }
}

fn values(objects: &Objects, flux: &Tree) -> Rendering<Tree> {
    let (mut values, mut assigned) = (Tree::default(), Tree::default());
    for reference in flux.at("spec.valuesFrom").items() {
        let key = reference.get("valuesKey").text().unwrap_or("values.yaml");
        let value = objects.data(reference, flux).and_then(|mut data| data.swap_remove(key));
        if value.is_none() && reference.get("optional").is_true() {
            continue;
        }
        let value = value.unwrap_or(UNKNOWN.into());
        if let Some(path) = reference.get("targetPath").text() {
            helm::assign(&mut values, path, helm::typed(&value))?;
            helm::assign(&mut assigned, path, helm::typed(&value))?;
        } else {
            let parsed = value.parse_embedded().filter(|_| value.text() != Some(UNKNOWN));
            parsed
                .ok_or(RenderReason::UnknownValue)?
                .iter()
                .for_each(|it| helm::merge(&mut values, it));
        }
    }
    helm::merge(&mut values, flux.at("spec.values"));
    forget_clashes(&mut values, &assigned);
    // A template would turn an unknown number into 0, and an unknown switch into true.
    let bears_on_placement = |keys: &[&str], text: &str| {
        let is_placement = |key: &&str| {
            let key = key.to_lowercase().replace("account", "");
            PLACEMENT_WORDS.iter().any(|word| key.contains(word))
        };
        text.contains(UNKNOWN)
            && !keys.contains(&"env")
            && keys.iter().rev().take(3).any(is_placement)
    };
    if values.any_text(&bears_on_placement) { Err(RenderReason::UnknownValue) } else { Ok(values) }
}

/// Flux's documentation and its code disagree on whether `targetPath` or `values` wins.
fn forget_clashes(values: &mut Tree, assigned: &Tree) {
    match assigned.data {
        Data::Map(_) => {
            assigned.entries().for_each(|(key, it)| forget_clashes(values.entry(key), it))
        }
        Data::Null | Data::List(_) => {}
        _ if values != assigned => *values = UNKNOWN.into(),
        _ => {}
    }
}
