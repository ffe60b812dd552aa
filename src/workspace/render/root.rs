//! Where rendering starts: something that nothing else in the repository deploys.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::context::{Context, Record};
use super::follow::Deployed;
use super::helm::{self, Capabilities, Chart, Release};
use super::repository::Rendering;
use super::tree::Tree;
use super::{flux, kustomize};

pub enum Start {
    Kustomization,
    /// A folder of Flux objects with no kustomization, without the folders that they name.
    FluxFolder {
        named: Vec<PathBuf>,
    },
    Chart {
        values_file: Option<PathBuf>,
    },
    Objects(Vec<Tree>),
}

pub struct Root {
    /// Of its environment.
    pub name: String,
    /// For when another root of that name defines the same objects.
    pub unique_name: String,
    pub path: PathBuf,
    pub start: Start,
}

impl Root {
    /// Whether something else deploys it, or leaves it out on purpose.
    pub fn is_reached_in(&self, record: &Record) -> bool {
        record.used.contains(&self.path)
            || !matches!(self.start, Start::Chart { .. }) && record.names(&self.path)
    }

    pub fn render(&self, context: &Context) -> Deployed {
        let (mut record, folder) = (Record::default(), &self.path);
        let (kind, objects) = match &self.start {
            Start::Objects(objects) => ("", Ok(objects.clone())),
            Start::Chart { values_file } => {
                ("chart", chart(context, folder, values_file.as_deref(), &mut record))
            }
            Start::Kustomization => {
                let written = kustomize::read(context, folder).map(Option::unwrap_or_default);
                (
                    "kustomization",
                    written.and_then(|it| {
                        kustomize::build(context, folder, it, Vec::new(), &mut record)
                    }),
                )
            }
            Start::FluxFolder { named } => {
                record.named.insert(folder.clone());
                let listing = flux::listing(context, folder, "", &|file| {
                    !named.iter().any(|it| file.starts_with(it))
                });
                (
                    "kustomization",
                    listing.and_then(|it| {
                        kustomize::build(context, folder, it, Vec::new(), &mut record)
                    }),
                )
            }
        };
        let objects =
            record.or_unchecked(format!("{kind}/{}", context.repository.name(folder)), objects);
        Deployed { destination: None, objects, record }
    }
}

fn chart(
    context: &Context,
    folder: &Path,
    values_file: Option<&Path>,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    let repository = context.repository;
    let about = repository.optional_document(&folder.join("Chart.yaml"))?;
    let release = Release {
        name: about.get("name").text().unwrap_or("release").to_lowercase().replace('_', "-"),
        namespace: context.namespace.to_owned(),
        chart: Chart::Local(folder.to_owned()),
        values: values_file
            .map(|file| helm::read_values(repository, file))
            .transpose()?
            .unwrap_or_default(),
        assigned: Tree::default(),
        default_values: None,
        values_files: values_file.into_iter().map(Path::to_owned).collect(),
        capabilities: Capabilities::Installed,
        place: None,
    };
    helm::render(context, &release, record)
}

/// The word after one of these folders names an environment.
pub fn word_after(folders: &[&str], path: &Path) -> Option<String> {
    let pairs = path.iter().map(|part| part.to_string_lossy()).tuple_windows();
    pairs
        .filter(|(folder, _)| folders.contains(&&**folder))
        .map(|(_, word)| word.into_owned())
        .last()
}
