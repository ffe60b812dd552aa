//! Without `--render`: accounts for the charts and kustomizations among the input.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployers;
use crate::finding::{Finding, InputReason, Notes, RenderReason, Severity};
use crate::source::{self, FileId, Found, InputError, Sources};
use crate::workspace::files::skim;
use crate::workspace::kustomization::{self, Kustomization, Role};
use crate::workspace::render;

type Parts = FxHashMap<PathBuf, Vec<PathBuf>>;

/// Every path in it is a real one.
#[derive(Default)]
pub struct Unrendered {
    /// Kustomizations, their patches and their settings.
    no_manifests: FxHashSet<PathBuf>,
    /// The manifests and folders that some kustomization changes.
    changed: FxHashSet<PathBuf>,
    /// The resources of each kustomization, by its folder.
    parts: Parts,
    patches: UnappliedPatches,
}

/// The manifests that a Kustomize patch may change.
#[derive(Default)]
pub struct UnappliedPatches(FxHashSet<PathBuf>);

impl Unrendered {
    /// Lists as not checked each chart, each remote base, and each overlay that changes something.
    pub fn among(files: &[Found], notes: &mut Notes) -> Self {
        let (mut this, mut all) = (Self::default(), IndexMap::new());
        for found in files.iter().filter(|found| !found.is_stdin) {
            if found.path.ends_with("Chart.yaml") {
                note_chart(&parent(&found.path), notes);
            } else if kustomization::is_file_name(&found.path) {
                let folder = parent(&found.path);
                let Some(read) = Kustomization::read(&found.path) else { continue };
                this.no_manifests.insert(found.real_path.clone());
                all.insert(folder.canonicalize().unwrap_or_default(), (folder, read));
            }
        }
        let mut parts = Parts::default();
        for (real_folder, (_, kustomization)) in &all {
            for reference in &kustomization.references {
                match (real_folder.join(&reference.path).canonicalize(), reference.role) {
                    (Ok(path), Role::Resource) => {
                        parts.entry(real_folder.clone()).or_default().push(path)
                    }
                    (Ok(path), Role::Patch | Role::Plugin) => drop(this.no_manifests.insert(path)),
                    (Err(_), Role::Resource) if kustomization::is_remote(&reference.path) => {
                        let id = kustomization::without_login(&reference.path);
                        notes.not_checked(id, None, InputReason::Render(RenderReason::RemoteBase));
                    }
                    _ => {}
                }
            }
        }
        let below = |is_start: fn(&Kustomization) -> bool| {
            let starts = all.iter().filter(|(_, (_, it))| is_start(it));
            reachable(starts.map(|(folder, _)| folder.clone()).collect(), &parts)
        };
        this.changed = below(|it| it.changes_objects);
        // A component patches the resources of whatever uses it.
        this.patches = UnappliedPatches(below(|it| it.has_patches || it.has_components));
        let used: FxHashSet<&PathBuf> = parts.values().flatten().collect();
        for (real_folder, (folder, _)) in all.iter().filter(|(it, _)| !used.contains(it)) {
            let reached = reachable(vec![real_folder.clone()], &parts);
            let is_plain = |path: &PathBuf| match all.get(path) {
                Some((_, kustomization)) => !kustomization.changes_objects,
                // A base that is not in the input.
                None => !path.is_dir(),
            };
            if !reached.iter().all(is_plain) {
                let id = format!("kustomization/{}", source::path_name(folder));
                notes.not_checked(id, None, InputReason::KustomizationNotRendered);
            }
        }
        this.parts = parts;
        this
    }

    /// Adds the manifests that the Flux and Argo CD objects in `read` patch.
    pub fn add_deployers(&mut self, read: &[FileId], sources: &Sources) {
        let files = || read.iter().map(|&id| sources.file(id));
        let marks = ["kustomize.toolkit.fluxcd.io/v", "kind: Application"];
        let mut folders = FxHashSet::default();
        for file in files().filter(|file| marks.iter().any(|it| file.text().contains(it))) {
            let Some(root) = render::repositories(&[file.real_path().into()]).pop() else {
                continue;
            };
            // A file that does not parse has been reported.
            let _ = source::for_each_document(file, |document| {
                let paths = deployers::patched_paths(&document.root).into_iter();
                folders.extend(
                    paths.flat_map(|it| root.join(it.trim_start_matches('/')).canonicalize()),
                );
                Ok(())
            });
        }
        // Of a folder without a kustomization, Flux takes all that lies below.
        let is_listed = |path: &&Path| {
            let mut above = path.ancestors().filter(|it| folders.contains(*it));
            above.any(|it| it == *path || !self.parts.contains_key(it))
        };
        let is_yaml = |path: &&Path| path.extension().is_some_and(|it| it == "yaml" || it == "yml");
        let manifests = files().map(|file| file.real_path()).filter(is_yaml);
        let starts = manifests.chain(self.parts.keys().map(PathBuf::as_path)).filter(is_listed);
        let patched = reachable(starts.map(Path::to_owned).collect(), &self.parts);
        self.patches.0.extend(patched);
    }

    pub fn is_no_manifest(&self, found: &Found) -> bool {
        self.no_manifests.contains(&found.real_path)
    }

    /// Whether this is a file under a chart's `templates` that has template actions.
    pub fn skips_helm_template(&self, found: &Found, text: &str, notes: &mut Notes) -> bool {
        if found.named || !text.contains("{{") {
            return false;
        }
        let is_templates = |folder: &Path| {
            folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file()
        };
        let Some(depth) = found.real_path.ancestors().position(is_templates) else { return false };
        note_chart(&(0..=depth).fold(found.path.clone(), |path, _| parent(&path)), notes);
        true
    }

    /// A base may lack the selector that the labels of its kustomization bring.
    pub fn may_complete(&self, found: &Found, error: &InputError) -> bool {
        !found.named
            && self.changed.contains(&found.real_path)
            && error.message.contains("selector")
    }

    pub fn into_patches(self) -> UnappliedPatches {
        self.patches
    }
}

impl UnappliedPatches {
    pub fn may_change(&self, real_path: &Path) -> bool {
        self.0.contains(real_path)
    }

    /// An error in a file is not certain while a patch to it is left out.
    pub fn qualify(&self, finding: Finding, sources: &Sources) -> Finding {
        let mut files =
            finding.labels.iter().map(|label| sources.file(label.span.file).real_path());
        if finding.severity != Severity::Error || !files.any(|file| self.may_change(file)) {
            return finding;
        }
        finding.severity(Severity::Warning).detail(
            "This is not certain, because Kustomize patches were not applied. Pass --render to \
             apply them.",
        )
    }
}

fn reachable(mut pending: Vec<PathBuf>, parts: &Parts) -> FxHashSet<PathBuf> {
    let mut reached = FxHashSet::default();
    while let Some(path) = pending.pop() {
        if reached.insert(path.clone()) {
            pending.extend(parts.get(&path).into_iter().flatten().cloned());
        }
    }
    reached
}

/// A subchart is part of its parent, and a library chart makes nothing.
fn note_chart(folder: &Path, notes: &mut Notes) {
    let above = parent(folder);
    let mut is_part = above.ends_with("charts") && above.with_file_name("Chart.yaml").is_file();
    skim(&folder.join("Chart.yaml"), |chart| {
        is_part |= chart.get("type").and_then(|it| it.as_str()) == Some("library");
    });
    if !is_part {
        let id = format!("chart/{}", source::path_name(folder));
        notes.not_checked(id, None, InputReason::ChartNotRendered);
    }
}

/// The folder above `path`, as the user would write it.
fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) if parent != Path::new("") => parent.to_owned(),
        (Some(_), _) => ".".into(),
        (None, _) => path.strip_prefix(".").unwrap_or(path).join(".."),
    }
}
