//! What the kustomizations among the input say about the other files. Nothing is rendered.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unrendered::{Unrendered, parent};
use crate::finding::{Finding, Severity};
use crate::source::{self, Found, InputError, Node, Sources, Text};
use crate::words;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Keys that list files of manifests, or the folders of other kustomizations.
const PART_LISTS: [&str; 3] = ["resources", "bases", "components"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
/// Other keys that list files which are no manifests.
const SETTING_LISTS: [&str; 4] = ["replacements", "transformers", "generators", "configurations"];

/// The kind, in lower case, and the name of what a patch changes. `None` stands for any.
type Target = (Option<String>, Option<String>);

#[derive(Default)]
struct Kustomization {
    /// As the user would write it.
    folder: PathBuf,
    real_folder: PathBuf,
    /// The real folders of its components, whose patches act as its own.
    components: Vec<PathBuf>,
    overlay: Option<usize>,
}

/// Every path that is a key here is a real one.
#[derive(Default)]
pub struct Kustomizations {
    all: Vec<Kustomization>,
    /// For a file that is no manifest, a kustomization that it belongs to.
    owners: FxHashMap<PathBuf, usize>,
    /// For a file of manifests or a folder, the kustomizations that have it as a part.
    users: FxHashMap<PathBuf, Vec<usize>>,
    /// For a kustomization's folder, what it patches.
    targets: FxHashMap<PathBuf, FxHashSet<Target>>,
}

pub fn is_kustomization(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

impl Kustomizations {
    pub fn among(files: &[Found]) -> Self {
        let mut known = Self::default();
        let inputs: FxHashSet<&Path> = files.iter().map(|found| &*found.real_path).collect();
        for found in files.iter().filter(|found| is_kustomization(&found.path)) {
            let folder = parent(&found.path);
            let real_folder = folder.canonicalize().unwrap_or_default();
            known.owners.insert(found.real_path.clone(), known.all.len());
            known.all.push(Kustomization { folder, real_folder, ..Kustomization::default() });
            skim(read(&found.path), |root| known.fill_last(root, &inputs));
        }
        known.find_overlays();
        known
    }

    fn fill_last(&mut self, root: &Node, inputs: &FxHashSet<&Path>) {
        let index = self.all.len() - 1;
        let folder = self.all[index].real_folder.clone();
        let items = |key| root.items_of(key).unwrap_or_default().iter();
        let path_in = |item: &Node| {
            folder.join(item.get("path").unwrap_or(item).as_str()?).canonicalize().ok()
        };
        let files = PATCH_LISTS.into_iter().chain(SETTING_LISTS).flat_map(items);
        self.owners.extend(files.filter_map(path_in).map(|file| (file, index)));
        for part in PART_LISTS.into_iter().flat_map(items).filter_map(path_in) {
            self.users.entry(part).or_default().push(index);
        }
        self.all[index].components.extend(items("components").filter_map(path_in));

        let targets = self.targets.entry(folder.clone()).or_default();
        targets.extend(items("replicas").map(|entry| target(None, entry.get("name"))));
        for patch in PATCH_LISTS.into_iter().flat_map(items) {
            if let Some(chosen) = patch.get("target") {
                targets.insert(target(chosen.get("kind"), chosen.get("name")));
                continue;
            }
            let inline = patch.get("patch").unwrap_or(patch).as_str();
            let text = match path_in(patch) {
                Some(file) => inputs.contains(&*file).then(|| read(&file)).flatten(),
                None => inline.map(|text| text.as_bytes().to_vec().into()),
            };
            skim(text, |object| {
                if let Some(name) = object.at(&["metadata", "name"]) {
                    targets.insert(target(object.get("kind"), Some(name)));
                }
            });
        }
    }

    /// Why the file is not to be read at all.
    pub fn judge(&self, found: &Found) -> Option<Unrendered> {
        self.owners.get(&found.real_path).map(|&owner| self.unrendered(owner))
    }

    /// Why an object of the file may lack something, as a base lacks the selector that its
    /// kustomization's labels bring.
    pub fn completes(&self, found: &Found, error: &InputError) -> Option<Unrendered> {
        let user = self.users_of(&found.real_path).first()?;
        error.message.contains("selector").then(|| self.unrendered(*user))
    }

    /// An error about an object is not certain while a patch to it is left out.
    pub fn qualify(&self, mut finding: Finding, sources: &Sources) -> Finding {
        if finding.severity != Severity::Error || self.all.is_empty() {
            return finding;
        }
        let files = finding.labels.iter().map(|label| sources.file(label.span.file).real_path());
        let above = self.upward(files.flat_map(|file| self.users_of(file)).copied());
        let patched = above.into_iter().find_map(|index| {
            Some((index, finding.subjects.iter().find(|id| self.patches(index, id))?))
        });
        if let Some((index, id)) = patched {
            let folder = words::shell_path(self.deployed(index));
            finding.details.push(format!(
                "This is not certain, since {id} was read without its Kustomize patches. \
                 `kustomize build {folder} | ha-rules lint -` tells whether they mend it."
            ));
            finding.severity = Severity::Warning;
        }
        finding
    }

    fn patches(&self, index: usize, id: &str) -> bool {
        let Kustomization { real_folder, components, .. } = &self.all[index];
        let [kind, name] =
            [id.split('/').next(), id.rsplit('/').next()].map(|it| it.map(Into::into));
        let forms = [(kind.clone(), name.clone()), (kind, None), (None, name), (None, None)];
        let mut targets =
            components.iter().chain([real_folder]).filter_map(|f| self.targets.get(f));
        targets.any(|targets| forms.iter().any(|form| targets.contains(form)))
    }

    fn users_of(&self, real_path: &Path) -> &[usize] {
        self.users.get(real_path).map_or(&[], Vec::as_slice)
    }

    /// These kustomizations, then all that build on them.
    fn upward(&self, from: impl IntoIterator<Item = usize>) -> IndexSet<usize> {
        let (mut reached, mut next) = (IndexSet::from_iter(from), 0);
        while let Some(&index) = reached.get_index(next) {
            reached.extend(self.users_of(&self.all[index].real_folder));
            next += 1;
        }
        reached
    }

    /// Gives each base and component an overlay above it on which nothing builds.
    fn find_overlays(&mut self) {
        let mut parts = vec![Vec::new(); self.all.len()];
        let mut pending = Vec::new();
        for (index, kustomization) in self.all.iter().enumerate().rev() {
            let users = self.users_of(&kustomization.real_folder);
            users.iter().for_each(|&user| parts[user].push(index));
            pending.extend(users.is_empty().then_some((index, index)));
        }
        while let Some((index, overlay)) = pending.pop() {
            if self.all[index].overlay.is_none() {
                self.all[index].overlay = Some(overlay);
                pending.extend(parts[index].iter().map(|&part| (part, overlay)));
            }
        }
    }

    /// The folder to render, to see this kustomization as it is deployed.
    fn deployed(&self, index: usize) -> &Path {
        &self.all[self.all[index].overlay.unwrap_or(index)].folder
    }

    fn unrendered(&self, index: usize) -> Unrendered {
        Unrendered::Kustomize(self.deployed(index).to_owned())
    }
}

fn target(kind: Option<&Node>, name: Option<&Node>) -> Target {
    // Either may be a regular expression, which is taken to match.
    let is_plain = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
    let plain = |node: Option<&Node>| node?.as_str().filter(is_plain).map(str::to_lowercase);
    (plain(kind), plain(name))
}

fn read(path: &Path) -> Option<Text> {
    source::read_path(path).ok().flatten()
}

/// Visits what can be read. A broken kustomization or patch is for Kustomize to report.
fn skim(text: Option<Text>, mut visit: impl FnMut(&Node)) {
    let Some(text) = text else { return };
    let mut sources = Sources::default();
    let id = sources.add(String::new(), PathBuf::new(), text);
    let _ = source::for_each_document(sources.file(id), |document| {
        visit(&document.root);
        Ok(())
    });
}
