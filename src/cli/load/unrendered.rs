//! Tells Helm templates and Kustomize patches from manifests that are complete.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::source::{self, Found, InputError, Node, SourceFile, Sources, Span, single_document};

pub const RENDER_FIRST: &str =
    "this looks like a template: render it first, as in `helm template CHART | ha-rules lint -`";

const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Keys of a kustomization that list files which are no manifests.
const PATCH_LISTS: [&str; 7] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "transformers",
    "generators",
    "configurations",
];

/// Each with the folder to render.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrendered {
    Helm(PathBuf),
    Kustomize(PathBuf),
    /// Of some other tool.
    Template,
}

/// A file under a chart's `templates` that has template actions, even if it parses.
pub fn helm_template(found: &Found, text: &str) -> Option<Unrendered> {
    if found.named || !text.contains("{{") {
        return None;
    }
    let templates =
        found.real_path.ancestors().enumerate().filter(|(_, f)| f.ends_with("templates"));
    let mut charts = templates.filter(|(_, folder)| folder.with_file_name("Chart.yaml").is_file());
    let (depth, _) = charts.next()?;
    let chart = (0..=depth).fold(found.path.clone(), |path, _| parent(&path));
    Some(Unrendered::Helm(chart))
}

/// The folder above `path`, as the user would write it.
fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) if parent != Path::new("") => parent.to_owned(),
        (Some(_), _) => ".".into(),
        (None, _) => path.strip_prefix(".").unwrap_or(path).join(".."),
    }
}

/// The template that `helm template` names in a comment at the top of each document.
pub fn helm_source(file: &SourceFile, document: Span) -> Option<&str> {
    let lines = file.text()[document.range()].lines();
    let mut head = lines.take_while(|line| line.is_empty() || line.starts_with(['#', '-']));
    head.find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
}

pub fn has_template_marks(text: &str) -> bool {
    text.contains("{{") || text.contains("{%") || text.contains("<%")
}

/// Whether the value that a reader refused is one that some tool has yet to fill in.
pub fn is_placeholder(file: &SourceFile, error: &InputError) -> bool {
    let value = error.span.and_then(|span| file.text().get(span.range())).unwrap_or_default();
    has_template_marks(value) || value.contains('$')
}

/// What the kustomizations among the input say about the other files.
#[derive(Default)]
pub struct Kustomizations {
    /// By real path: the folder of the kustomization that the file is a patch of.
    patches: FxHashMap<PathBuf, PathBuf>,
    /// Likewise for resources, which labels or patches may have to complete.
    resources: FxHashMap<PathBuf, PathBuf>,
}

impl Kustomizations {
    pub fn among(files: &[Found]) -> Self {
        let mut all = Self::default();
        for found in files.iter().filter(|found| is_kustomization(&found.path)) {
            // One that cannot be read says nothing of the other files.
            let Ok(Some(text)) = source::read_path(&found.path) else { continue };
            let mut sources = Sources::default();
            let id = sources.add(String::new(), PathBuf::new(), text);
            if let Ok(Some(root)) = single_document(sources.file(id)) {
                all.add(&parent(&found.path), &root);
            }
        }
        all
    }

    fn add(&mut self, folder: &Path, root: &Node) {
        let listed = |key| {
            let items = root.items_of(key).unwrap_or_default().iter();
            let names = items.filter_map(|item| item.get("path").unwrap_or(item).as_str());
            names.filter_map(|name| Some((folder.join(name).canonicalize().ok()?, folder.into())))
        };
        self.patches.extend(PATCH_LISTS.into_iter().flat_map(listed));
        self.resources.extend(listed("resources"));
    }

    /// Why the file is not to be read at all.
    pub fn judge(&self, found: &Found) -> Option<Unrendered> {
        let own = || is_kustomization(&found.path).then(|| parent(&found.path));
        let folder = self.patches.get(&found.real_path).cloned().or_else(own)?;
        Some(Unrendered::Kustomize(folder))
    }

    /// Why an object of the file may lack something, as a base lacks the selector that its
    /// kustomization's labels bring.
    pub fn completes(&self, found: &Found, error: &InputError) -> Option<Unrendered> {
        let folder = self.resources.get(&found.real_path).filter(|_| is_about_labels(error))?;
        Some(Unrendered::Kustomize(folder.clone()))
    }
}

fn is_about_labels(error: &InputError) -> bool {
    error.message.contains("selector")
}

pub fn is_kustomization(path: &Path) -> bool {
    KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name))
}
