//! Renders a HelmRelease.

use itertools::Itertools;

use super::changes::{add_common_metadata, add_patches};
use super::objects::Objects;
use super::sources::folder_of;
use crate::finding::RenderReason;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch::{self, RemoteChart};
use crate::workspace::render::helm::{self, Capabilities, Chart, Release};
use crate::workspace::render::kustomize;
use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};

const LONGEST_NAME: usize = 53;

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
    let (values, assigned) = values(objects, flux)?;
    let release = Release {
        name: release_name(flux),
        namespace: namespace.to_owned(),
        chart,
        values,
        assigned,
        default_values,
        values_files: Vec::new(),
        capabilities: Capabilities::Installed,
        place: flux.at("metadata.name").place.clone(),
    };
    let mut rendered = helm::render(context, &release, record)?;
    for renderer in spec.get("postRenderers").items() {
        let mut kustomization = Tree::default();
        add_patches(&mut kustomization, renderer.get("kustomize"));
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
    add_common_metadata(&mut rendered, spec);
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
            Some(chart) => fetch::file_in(chart, file),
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
    let [digest, range, tag] =
        ["digest", "semver", "tag"].map(|key| source.at("spec.ref").get(key).scalar());
    let version = range.or(tag).filter(|version| version != "latest");
    let version = version.into_iter().chain(digest).join("@");
    RemoteChart { repository: repository.into(), name: name.into(), version }
}

/// All values, and those of a `targetPath` that may stand on a command line.
fn values(objects: &Objects, flux: &Tree) -> Rendering<(Tree, Tree)> {
    let (mut values, mut assigned, mut public) = <(Tree, Tree, Tree)>::default();
    for reference in flux.at("spec.valuesFrom").items() {
        let key = reference.get("valuesKey").text().unwrap_or("values.yaml");
        let value = objects.data(reference, flux).and_then(|mut data| data.swap_remove(key));
        let is_absent = value.is_none() && !objects.is_made_in_cluster(reference, flux);
        if is_absent && reference.get("optional").is_true() {
            continue;
        }
        let value = value.unwrap_or(UNKNOWN.into());
        if let Some(path) = reference.get("targetPath").text() {
            let value = target_value(reference, &value);
            if reference.kind() != "Secret"
                || helm::is_about_placement(&path.split('.').collect_vec())
            {
                helm::assign(&mut public, path, value.clone())?;
            }
            helm::assign(&mut values, path, value.clone())?;
            helm::assign(&mut assigned, path, value)?;
        } else {
            let parsed = value.parse_embedded().filter(|_| value.text() != Some(UNKNOWN));
            // Unlike Helm 4, Flux reads only the first document.
            let first = parsed.ok_or(RenderReason::UnknownValue)?.into_iter().next();
            helm::merge(&mut values, &helm::readable(first.unwrap_or_default())?);
        }
    }
    helm::merge(&mut values, flux.at("spec.values"));
    forget_clashes(&mut values, &assigned);
    Ok((values, public))
}

/// What a `targetPath` is set to.
fn target_value(reference: &Tree, value: &Tree) -> Tree {
    let text = value.text().unwrap_or_default();
    let quotes = ['"', '\''];
    if reference.get("literal").is_true() {
        value.clone()
    } else if quotes.iter().any(|it| text.starts_with(*it) && text.ends_with(*it)) {
        Tree { place: value.place.clone(), ..text.trim_matches(quotes).into() }
    } else {
        helm::typed(value)
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Tree {
        Tree::parse_output(text).unwrap().remove(0).0
    }

    #[test]
    fn a_digest_is_kept_beside_a_tag() {
        let source = parse("spec: {url: 'oci://host/web', ref: {tag: 1.2.3, digest: 'sha256:00'}}");
        assert_eq!(oci_chart(&source).version, "1.2.3@sha256:00");
    }

    #[test]
    fn a_quoted_or_literal_target_value_stays_text() {
        let value = |reference, text: &str| target_value(&parse(reference), &text.into());
        assert!(value("{}", "true").is_true());
        assert_eq!(value("{}", "'true'").text(), Some("true"));
        assert_eq!(value("literal: true", "{a}").text(), Some("{a}"));
    }
}
