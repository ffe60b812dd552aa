//! What Kustomizations and HelmReleases alike change in the objects that they deploy.

use crate::workspace::render::tree::Tree;
use crate::workspace::render::{kustomize, yaml};

pub fn add_patches(kustomization: &mut Tree, settings: &Tree) {
    kustomize::edit(kustomization, &["patches", "images"].map(|key| (key, settings.get(key))));
    // Flux's beta versions take these as objects, and Kustomize as text.
    let as_text = |patch: &Tree| Tree::from(&yaml::text([patch])[..]);
    for patch in settings.get("patchesStrategicMerge").items() {
        kustomization.entry("patchesStrategicMerge").list().push(as_text(patch));
    }
    for entry in settings.get("patchesJson6902").items() {
        let entry =
            [("target", entry.get("target").clone()), ("patch", as_text(entry.get("patch")))];
        kustomization.entry("patchesJson6902").list().push(entry.into());
    }
}

/// It reaches no pod template and no selector.
pub fn add_common_metadata(objects: &mut [Tree], spec: &Tree) {
    for (field, common) in spec.get("commonMetadata").entries().filter(|(_, it)| !it.is_null()) {
        objects.iter_mut().for_each(|object| object.entry("metadata").entry(field).merge(common));
    }
}
