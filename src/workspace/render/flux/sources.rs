//! Tells whether a Flux source is this repository, and where its paths lie.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::ignore::Patterns;
use super::objects::{OWN_SOURCE, Objects};
use crate::finding::RenderReason;
use crate::workspace::render::repository::{Rendering, Repository, is_yaml_or_json, same_url};
use crate::workspace::render::tree::Tree;

/// The folder that `path` names in the source that `user` refers to.
pub fn folder_of(
    repository: &Repository,
    objects: &Objects,
    user: &Tree,
    reference: &Tree,
    path: &str,
) -> Rendering<PathBuf> {
    match reference.kind() {
        "ExternalArtifact" => copied_from(repository, objects, reference, path),
        _ if is_ours(repository, objects, user, reference) => {
            repository.find(&repository.root, path)
        }
        _ => Err(RenderReason::OtherRepository),
    }
}

fn is_ours(repository: &Repository, objects: &Objects, user: &Tree, reference: &Tree) -> bool {
    let url = objects.find(reference, user).and_then(|source| source.at("spec.url").text());
    reference.get("name").text() == Some(OWN_SOURCE) && reference.kind() != "HelmRepository"
        || url.is_some_and(|url| {
            repository.has_remote(url) || objects.own_urls.iter().any(|own| same_url(own, url))
        })
}

/// Follows an ArtifactGenerator's `copy` rules, such as from `@repo/apps/**` to `@artifact/`.
fn copied_from(
    repository: &Repository,
    objects: &Objects,
    reference: &Tree,
    path: &str,
) -> Rendering<PathBuf> {
    let path = without_dots(path);
    let is_named = |artifact: &&Tree| artifact.get("name") == reference.get("name");
    let mut result = Err(RenderReason::OtherRepository);
    for generator in objects.with_kind("ArtifactGenerator") {
        let artifacts = generator.at("spec.artifacts").items().iter().filter(is_named);
        let rules = artifacts.flat_map(|artifact| artifact.get("copy").items());
        let parts = rules.filter_map(|rule| part(repository, objects, generator, rule, &path));
        match &parts.collect_vec()[..] {
            [Ok(only)] => return Ok(only.clone()),
            all if all.iter().all(|it| *it == Err(RenderReason::OtherRepository)) => {}
            _ => result = Err(RenderReason::ComposedArtifact),
        }
    }
    result
}

/// The folder that `rule` copies whole to `path` in the artifact. `None` if it puts nothing there.
fn part(
    repository: &Repository,
    objects: &Objects,
    generator: &Tree,
    rule: &Tree,
    path: &Path,
) -> Option<Rendering<PathBuf>> {
    let (alias, from) = rule.get("from").text()?.strip_prefix('@')?.split_once('/')?;
    let mut sources = generator.at("spec.sources").items().iter();
    let source = sources.find(|source| source.get("alias").text() == Some(alias))?;
    let mut to = without_dots(rule.get("to").text()?.strip_prefix("@artifact")?);
    let (from, is_contents) = from.strip_suffix("**").map_or((from, false), |it| (it, true));
    let is_pattern = from.contains(['*', '?', '[', '{']);
    if !is_contents && !is_pattern {
        // As with `cp -r`, a folder is copied with its name.
        to.extend(Path::new(from).file_name());
    }
    if !to.starts_with(path) && !path.starts_with(&to) {
        return None;
    } else if !is_ours(repository, objects, generator, source) {
        return Some(Err(RenderReason::OtherRepository));
    }
    let Some(rest) = path.strip_prefix(&to).ok().filter(|_| !is_pattern) else {
        return Some(Err(RenderReason::ComposedArtifact));
    };
    let from = repository.find(&repository.root, from).ok()?;
    let folder = repository.find(&from, rest.to_str()?).ok()?;
    let (excluded, mut patterns) = (rule.get("exclude").items(), Patterns::default());
    for base in [&repository.root, &from] {
        patterns.add(base, excluded.iter().filter_map(Tree::text));
    }
    let is_lost = |file: &PathBuf| is_yaml_or_json(file) && patterns.hide(file);
    let is_filtered = !excluded.is_empty() && repository.files_under(&folder).iter().any(is_lost);
    Some(if is_filtered { Err(RenderReason::ComposedArtifact) } else { Ok(folder) })
}

fn without_dots(path: &str) -> PathBuf {
    path.split('/').filter(|part| !["", "."].contains(part)).collect()
}
