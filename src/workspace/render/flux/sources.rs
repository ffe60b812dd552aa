//! Tells whether a Flux source is this repository, and where its paths lie.

use std::path::PathBuf;

use super::objects::{OWN_SOURCE, Objects};
use crate::finding::RenderReason;
use crate::workspace::render::repository::{Rendering, Repository, same_url};
use crate::workspace::render::tree::Tree;

/// The folder that `path` names in the source that `user` refers to.
pub fn folder_of(
    repository: &Repository,
    objects: &Objects,
    user: &Tree,
    reference: &Tree,
    path: &str,
) -> Rendering<PathBuf> {
    let path = match reference.kind() {
        "ExternalArtifact" => copied_from(repository, objects, reference, path),
        _ => is_ours(repository, objects, user, reference).then(|| path.to_owned()),
    };
    repository.find(&repository.root, &path.ok_or(RenderReason::OtherRepository)?)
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
) -> Option<String> {
    let path =
        path.split('/').filter(|part| !["", "."].contains(part)).map(|part| format!("{part}/"));
    let path: String = path.collect();
    objects.with_kind("ArtifactGenerator").find_map(|generator| {
        let mut artifacts = generator.at("spec.artifacts").items().iter();
        let artifact = artifacts.find(|artifact| artifact.get("name") == reference.get("name"))?;
        artifact.get("copy").items().iter().rev().find_map(|rule| {
            let (alias, from) = rule.get("from").text()?.strip_prefix('@')?.split_once('/')?;
            let mut sources = generator.at("spec.sources").items().iter();
            let source = sources.find(|source| source.get("alias").text() == Some(alias))?;
            let to = rule.get("to").text()?.strip_prefix("@artifact")?.trim_matches('/');
            let rest = path.strip_prefix(to).filter(|it| to.is_empty() || it.starts_with('/'))?;
            let rest = rest.trim_start_matches('/');
            let from = match from.strip_suffix("**") {
                Some(contents) => contents,
                // As with `cp -r`, a folder is copied with its name.
                None => {
                    let from = from.trim_end_matches('/');
                    let name = from.rsplit('/').next()?;
                    from.strip_suffix(name).filter(|_| rest.starts_with(&format!("{name}/")))?
                }
            };
            let path = format!("{from}{rest}");
            let exists = repository.find(&repository.root, &path).is_ok();
            (exists && is_ours(repository, objects, generator, source)).then_some(path)
        })
    })
}
