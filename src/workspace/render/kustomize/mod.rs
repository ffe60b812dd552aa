//! Builds a kustomization, in a copy that Flux's or Argo CD's settings are written into.

mod copy;
mod helm_charts;
mod trace;

use std::path::{Path, PathBuf};

use self::copy::Copy;
use super::context::{Context, Record};
use super::repository::Rendering;
use super::tools::{Job, JobError, Tool};
use super::tree::{Data, Tree};
use crate::finding::RenderReason;
use crate::source::path_name;
use crate::words::shell_path;
use crate::workspace::kustomization::FILE_NAMES;

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The folder's kustomization, if it has one.
pub fn read(context: &Context, folder: &Path) -> Rendering<Option<Tree>> {
    file_in(folder).map(|file| context.repository.optional_document(&file)).transpose()
}

/// Replaces the settings of a kustomization, and appends to its lists.
pub fn edit(kustomization: &mut Tree, changes: &[(&str, &Tree)]) {
    for (key, value) in changes {
        match &value.data {
            Data::Null => {}
            Data::List(items) => kustomization.entry(key).list().extend_from_slice(items),
            _ => *kustomization.entry(key) = (*value).clone(),
        }
    }
}

/// Builds `kustomization` as if it lay in `folder`, with `objects` as more resources.
pub fn build(
    context: &Context,
    folder: &Path,
    mut kustomization: Tree,
    objects: Vec<Tree>,
    record: &mut Record,
) -> Rendering<Vec<Tree>> {
    *kustomization.entry("buildMetadata").list() = vec!["originAnnotations".into()];
    let unchecked_before = record.unchecked.len();
    let mut copy = Copy::new(context, record);
    copy.kustomization(folder, kustomization, objects)?;
    let root = format!("./{}", path_name(&copy.path_of(folder)));
    // Flux lifts this restriction too. The copy holds nothing but checked files of the repository.
    let arguments = vec!["--load-restrictor=LoadRestrictionsNone".to_owned(), root];
    let Copy { files, tracer, missing, .. } = copy;
    let failed = || {
        let word = shell_path(context.repository.name(folder).as_ref());
        let command = match file_in(folder) {
            Some(_) => format!("kustomize build {word}"),
            None => format!("flux build kustomization NAME --path {word}"),
        };
        RenderReason::Failed { place: missing.clone(), command }
    };
    let output = match context.tools.run(Job { tool: Tool::Kustomize, arguments, files }) {
        Ok(output) => Tree::parse_output(&output).ok_or_else(failed)?,
        Err(JobError::Failed { stderr }) if stderr.contains("kustomization.yaml is empty") => {
            Vec::new()
        }
        // A patch fails if its target is in something that was left out.
        Err(JobError::Failed { .. }) => {
            let left_out = record.unchecked.get(unchecked_before).map(|(_, reason)| reason.clone());
            return Err(left_out.unwrap_or_else(failed));
        }
        Err(JobError::Other(reason)) => return Err(reason),
    };
    Ok(output
        .iter()
        .map(|(object, _)| tracer.with_places(context.repository, folder, object))
        .collect())
}
