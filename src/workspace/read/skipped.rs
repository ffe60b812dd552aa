//! The files of a folder that were passed over for a reason worth telling.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use super::kustomize::is_kustomization;
use super::unrendered::Unrendered;
use crate::source::{Found, InputError, Sources};
use crate::words;

#[derive(Default)]
pub struct Skipped {
    unrendered: BTreeMap<Unrendered, BTreeSet<String>>,
    unparsed: Vec<String>,
}

impl Skipped {
    pub fn unrendered(&mut self, kind: Unrendered, found: &Found) {
        let files = self.unrendered.entry(kind).or_default();
        files.extend((!is_kustomization(&found.path)).then(|| found.name()));
    }

    pub fn unparsed(&mut self, sources: &Sources, error: &InputError) {
        self.unparsed.extend(error.span.map(|span| sources.file_and_line(span)));
    }

    /// One for each kind of file, however many there are.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let unparsed = (!self.unparsed.is_empty()).then(|| {
            let places = words::list(&self.unparsed);
            format!("Passed over what does not parse and is of no known kind: {places}.")
        });
        let templates = self.unrendered.get(&Unrendered::Template).map(|files| {
            format!(
                "Skipped what has values yet to be filled in: {}. Render it and lint the result, \
                 as in `helm template CHART | ha-rules lint -`.",
                words::list(files)
            )
        });
        [self.helm(), self.kustomize(), templates, unparsed].into_iter().flatten()
    }

    fn helm(&self) -> Option<String> {
        let charts = self.unrendered.keys().filter_map(|kind| match kind {
            Unrendered::Helm(chart) => Some(command("helm template", chart)),
            _ => None,
        });
        let commands = words::list(charts);
        (!commands.is_empty()).then(|| format!("Skipped Helm templates. To lint them: {commands}."))
    }

    fn kustomize(&self) -> Option<String> {
        let folders = self.unrendered.iter().filter_map(|(kind, files)| match kind {
            Unrendered::Kustomize(folder) => Some((folder, files)),
            _ => None,
        });
        let folders = folders.collect_vec();
        let skipped = words::list(folders.iter().flat_map(|(_, files)| *files).unique());
        let skipped = if skipped.is_empty() { skipped } else { format!(", and skipped {skipped}") };
        let commands = words::list(folders.iter().map(|(f, _)| command("kustomize build", f)));
        (!folders.is_empty()).then(|| {
            format!(
                "Read Kustomize resources without their patches{skipped}. \
                 To lint what is deployed: {commands}."
            )
        })
    }
}

fn command(render: &str, folder: &Path) -> String {
    format!("`{render} {} | ha-rules lint -`", words::shell_path(folder))
}
