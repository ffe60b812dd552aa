//! Builds a Flux Kustomization.

use std::path::Path;

use itertools::Itertools;

use super::changes::{add_common_metadata, add_patches};
use super::ignore::Patterns;
use super::objects::Objects;
use super::sources::folder_of;
use super::substitute::Variables;
use crate::source::path_name;
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::{Data, Tree};
use crate::workspace::render::{helm, kustomize};

/// Whether all that it refers to is known. If not, another Kustomization may yet bring it.
pub fn has_its_inputs(context: &Context, objects: &Objects, flux: &Tree) -> bool {
    let mut variables = flux.at("spec.postBuild.substituteFrom").items().iter();
    folder_of(context.repository, objects, flux, flux.at("spec.sourceRef"), path(flux)).is_ok()
        && variables.all(|reference| objects.find(reference, flux).is_some())
}

fn path(flux: &Tree) -> &str {
    flux.at("spec.path").text().unwrap_or_default()
}

pub fn build(
    context: &Context,
    objects: &Objects,
    flux: &Tree,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    let spec = flux.get("spec");
    let folder = folder_of(context.repository, objects, flux, spec.get("sourceRef"), path(flux))?;
    record.named.insert(folder.clone());
    let mut kustomization = match kustomize::read(context, &folder)? {
        Some(written) => written,
        None => {
            let source = objects.find(spec.get("sourceRef"), flux);
            let ignored = source.and_then(|it| it.at("spec.ignore").text()).unwrap_or_default();
            listing(context, &folder, ignored, &|_| true)?
        }
    };
    let is_there =
        |it: &&Tree| it.text().is_some_and(|path| context.repository.find(&folder, path).is_ok());
    let components = spec.get("components").items().iter();
    let components =
        components.filter(|it| !spec.get("ignoreMissingComponents").is_true() || is_there(it));
    let changes = [
        ("namespace", spec.get("targetNamespace")),
        ("namePrefix", spec.get("namePrefix")),
        ("nameSuffix", spec.get("nameSuffix")),
        ("components", &Data::List(components.cloned().collect()).into()),
    ];
    kustomize::edit(&mut kustomization, &changes);
    add_patches(&mut kustomization, spec);
    let mut built = kustomize::build(context, &folder, kustomization, Vec::new(), record)?;
    if let Some(variables) = Variables::for_kustomization(objects, flux) {
        built.iter_mut().try_for_each(|object| variables.substitute_in(object))?;
    }
    add_common_metadata(&mut built, spec);
    Ok(built)
}

/// The kustomization that Flux makes for a folder without one: every manifest at any depth, where
/// a subfolder with a kustomization is one resource. `ignored` is the source's `ignore`.
pub fn listing(
    context: &Context,
    folder: &Path,
    ignored: &str,
    is_wanted: &dyn Fn(&Path) -> bool,
) -> Rendering<Tree> {
    let repository = context.repository;
    let (files, mut patterns) = (repository.files_under(folder), Patterns::default());
    let above = files.iter().flat_map(|file| file.ancestors().skip(1)).unique();
    for above in above.filter(|it| repository.contains(it)).sorted() {
        let real = repository.real(&above.join(".sourceignore")).ok().flatten();
        if let Some(file) = real.and_then(|real| repository.file(&real)) {
            patterns.add(above, file.text.lines());
        }
    }
    patterns.add(&repository.root, ignored.lines());
    let mut resources = Vec::new();
    for file in files.iter().filter(|file| is_wanted(file) && !patterns.hide(file)) {
        let mut below = file.ancestors().skip(1).take_while(|it| *it != folder);
        if let Some(root) = below.clone().filter(|it| kustomize::file_in(it).is_some()).last() {
            resources.push(root);
        } else if file.extension().is_some_and(|it| it == "yaml" || it == "yml")
            && !below.any(helm::is_chart)
            && repository.real(file)?.is_some_and(|real| repository.is_manifest(&real))
        {
            resources.push(file);
        }
    }
    let names = resources.into_iter().unique().filter_map(|path| path.strip_prefix(folder).ok());
    let names = names.map(|path| format!("./{}", path_name(path))[..].into());
    Ok([("resources", Data::List(names.collect()).into())].into())
}
