//! `diff --base`: the old side is the same paths in a copy of a Git revision.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Comparison, Found, Sides, fields, objects};
use crate::diff::Difference;
use crate::finding::{DiffNote, Notes};
use crate::source::{self, InputError, Result, Sources, single_document};
use crate::words;
use crate::workspace::config::Config;
use crate::workspace::files;
use crate::workspace::git::{Export, Revision};
use crate::workspace::load::{Discovered, Request};

/// The keys of the configuration that say nothing about the cluster. The new side's count for both.
const NOT_ABOUT_THE_CLUSTER: [&str; 5] = ["$schema", "version", "levels", "ignore", "exclude"];

pub fn load(
    name: &str,
    comparison: &Comparison,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Sides> {
    let Comparison { request, config, .. } = comparison;
    let revision = Revision::find(name)?;
    let (own, outside): (Vec<_>, Vec<_>) = (request.paths.iter())
        .map(|path| revision.relative(path).ok_or_else(|| path.clone()))
        .partition_result();
    if own.is_empty() {
        let message = format!("{} is not in this repository", words::paths(&outside));
        return Err(InputError::new(message).help("`cd` into the checkout that holds it"));
    }
    notes.about(DiffNote::UnderBothSides, outside.iter().map(|path| source::path_name(path)));
    let dump = comparison.dump(sources, notes)?;
    let export = revision.export()?;
    notes.about(DiffNote::SubmodulesMissing, &export.missing_submodules);
    let real = |path: &Path| path.canonicalize().unwrap_or(revision.working_folder.join(path));
    let in_base = |path: &Path| export.copy_of(&revision.working_folder).join(path);
    // The copy must have the working folder, for `..` to lead anywhere.
    export.within(&revision.working_folder, || ())?;

    let shared = [&outside, comparison.shared].concat();
    let kept = own.iter().filter(|path| path.exists() || !in_base(path).exists());
    let paths = kept.chain(&shared).cloned().collect_vec();
    let after = comparison.discover(
        &Request { paths: &paths, ..*request },
        config,
        dump,
        sources,
        notes,
    )?;
    let dumps = new_dumps(&after, &revision, &export, sources);
    notes.about(DiffNote::UnderBothSides, dumps.iter().map(|(name, _)| name));

    let mut shared = shared.iter().map(|path| real(path)).collect_vec();
    // A folder above the repository, such as `..`, is no part of the revision.
    let mut inside = shared.iter().filter(|path| path.starts_with(&revision.root));
    inside.try_for_each(|path| export.remove(path))?;
    shared.extend(dumps.into_iter().map(|(_, path)| path));
    let paths = own.into_iter().filter(|path| in_base(path).exists()).chain(shared).collect_vec();
    let charts = request.charts.map(|path| {
        revision.relative(path).filter(|it| in_base(it).is_dir()).unwrap_or_else(|| real(path))
    });
    let config_path = comparison.config_path.as_deref().map(real);
    let base_config = config_path.map(|path| base_config(&path, &export, comparison, sources));
    let (base_config, in_config, errors) = match base_config.transpose() {
        Ok(Some((config, difference))) => (Some(config), difference, None),
        result => (None, None, result.err()),
    };
    let (base_config, mut base_notes) = (base_config.as_ref().unwrap_or(config), Notes::default());
    let own = Request { paths: &paths, charts: charts.as_deref(), ..*request };
    let mut before = export.within(&revision.working_folder, || {
        comparison.discover(&own, base_config, dump, sources, &mut base_notes)
    })??;
    before.is_empty &= errors.is_none();
    before.workspace.errors.extend(errors);

    let mut sides = Sides::default();
    let before = Found { discovered: before, config: base_config, notes: &mut base_notes };
    let after = Found { discovered: after, config, notes };
    sides.read(before, after, (in_config, dump), request, sources)?;
    Ok(Sides { before_notes: base_notes, ..sides })
}

/// The name and real path of each dump that the revision lacks. It is the cluster, and no change.
fn new_dumps(
    after: &Discovered,
    revision: &Revision,
    export: &Export,
    sources: &Sources,
) -> Vec<(String, PathBuf)> {
    let files = after.cluster_files.iter().map(|&file| sources.file(file)).filter(|file| {
        file.real_path().starts_with(&revision.root)
            && !export.copy_of(file.real_path()).exists()
            && objects::is_dump(file)
    });
    files.map(|file| (file.name().to_owned(), file.real_path().to_owned())).collect()
}

/// The revision's configuration, or today's if it has none; and the first difference between them.
fn base_config(
    real_path: &Path,
    export: &Export,
    comparison: &Comparison,
    sources: &mut Sources,
) -> Result<(Config, Option<Difference>)> {
    let new = files::open(comparison.config_path.as_deref().unwrap_or(real_path), sources)?;
    let (copy, name) = (export.copy_of(real_path), sources.file(new).name().to_owned());
    if !copy.exists() {
        export.write(real_path, sources.file(new).text().as_bytes())?;
    }
    let text = source::read_path(&copy)?.ok_or_else(|| source::not_text(&name))?;
    let old = sources.add(name, copy, text);
    let config = (comparison.read_config)(sources.file(old))?;
    let mut first = None;
    match [single_document(sources.file(old))?, single_document(sources.file(new))?] {
        [Some(old), Some(new)] => drop(fields::mix_trees(&old, &new, &mut |difference| {
            if !NOT_ABOUT_THE_CLUSTER.iter().any(|key| difference.field.starts_with(key)) {
                first.get_or_insert(difference);
            }
            true
        })),
        roots => {
            let [old, new] = roots.map(|root| Some((root?.span(), None)));
            first = fields::difference(String::new(), old, new);
        }
    }
    Ok((Config { render: comparison.config.render, ..config }, first))
}
