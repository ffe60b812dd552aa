//! The two sides of `diff`. Environments that are the same on both are not read any further.

mod fields;
mod objects;
mod pairing;
mod revision;
mod versions;

use std::mem::take;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use self::versions::Versions;
use super::config::Config;
use super::environment::{Environment, Workspace};
use super::live;
use super::load::{self, Contents, Discovered, Request};
use crate::diff::{Difference, Side};
use crate::finding::{DiffNote, Notes};
use crate::platform::Options;
use crate::source::{self, FileId, InputError, Result, SourceFile, Sources};

/// Where the old side is.
pub enum Base<'a> {
    Path(&'a Path),
    /// The request's paths at this Git revision.
    Revision(&'a str),
}

pub struct Comparison<'a> {
    pub base: Base<'a>,
    /// For the new side.
    pub request: Request<'a>,
    /// Under both sides, as a dump is.
    pub shared: &'a [PathBuf],
    pub config: &'a Config,
    pub config_path: Option<PathBuf>,
    /// Reads another version of the configuration, and applies the same flags.
    pub read_config: &'a dyn Fn(&SourceFile) -> Result<Config>,
}

#[derive(Default)]
pub struct Sides {
    /// Each holds the environments that differ, under the new side's names. If the old side has
    /// errors, the new side holds all of its own, and there are no pairs.
    pub before: Workspace,
    pub after: Workspace,
    pub pairs: Vec<Pair>,
    pub unchanged: Vec<String>,
    /// About the old side's files.
    pub before_notes: Notes,
    /// The paths that were given for the two sides, if they are not the same.
    folders: Option<[String; 2]>,
}

pub struct Pair {
    /// Positions among the sides' environments.
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub versions: Versions,
}

/// One side, found and not yet read.
struct Found<'a> {
    discovered: Discovered,
    config: &'a Config,
    notes: &'a mut Notes,
}

impl Sides {
    /// `notes` gets those about the new side.
    pub fn load(comparison: &Comparison, sources: &mut Sources, notes: &mut Notes) -> Result<Self> {
        let Comparison { request, shared, config, .. } = comparison;
        let path = match comparison.base {
            Base::Revision(name) => return revision::load(name, comparison, sources, notes),
            Base::Path(path) => path,
        };
        if path != Path::new("-") && !path.exists() {
            return Err(InputError::new(format!(
                "cannot read {}: it does not exist",
                path.display()
            )));
        }
        let name = |path: &Path| source::path_name(path.strip_prefix(".").unwrap_or(path));
        let folders = request.paths.first().map(|new| [name(path), name(new)]);
        let mut sides = Self { folders, ..Self::default() };
        let dump = comparison.dump(sources, notes)?;
        let paths = [request.paths, shared].concat();
        let discovered = comparison.discover(
            &Request { paths: &paths, ..*request },
            config,
            dump,
            sources,
            notes,
        )?;
        let after = Found { discovered, config, notes };
        let (paths, mut notes) = ([&[path.to_owned()], *shared].concat(), Notes::default());
        let own = Request { paths: &paths, stdin_filename: None, ..*request };
        let discovered = comparison.discover(&own, config, dump, sources, &mut notes)?;
        let before = Found { discovered, config, notes: &mut notes };
        sides.read(before, after, (None, dump), request, sources)?;
        Ok(Self { before_notes: notes, ..sides })
    }

    /// A name that has a path of the old side in it, as the new side would have it.
    pub fn renamed(&self, name: &str) -> String {
        let Some(folders) = &self.folders else { return name.to_owned() };
        let [old, new] = folders.each_ref().map(|it| format!("/{}/", it.trim_matches('/')));
        let renamed = format!("/{name}/").replacen(&old, &new, 1);
        renamed[1..].strip_suffix('/').unwrap_or_default().to_owned()
    }

    fn read<'a>(
        &mut self,
        mut before: Found<'a>,
        mut after: Found<'a>,
        (in_config, dump): (Option<Difference>, Option<FileId>),
        request: &Request,
        sources: &mut Sources,
    ) -> Result<()> {
        if before.discovered.is_empty {
            before.discovered.workspace.errors.clear();
            after.notes.add(DiffNote::EmptyBase);
        }
        let is_readable = before.discovered.workspace.errors.is_empty();
        let [(old, mut old_read), (new, mut new_read)] = [&mut before, &mut after].map(|side| {
            (take(&mut side.discovered.contents), side.discovered.workspace.environments.pop())
        });
        let renamed = |name: &str| self.renamed(name);
        let mut pairs = pairing::pair(&old, &new, &renamed, sources);
        let name = |[was, is]: [Option<usize>; 2]| {
            let names = [is.map(|at| new[at].name.clone()), was.map(|at| renamed(&old[at].name))];
            names.into_iter().flatten().find(|name| !name.is_empty())
        };
        if let Some(wanted) = request.environment {
            load::check_name(wanted, &pairs.iter().filter_map(|&it| name(it)).collect_vec())?;
            pairs.retain(|&pair| name(pair).as_deref() == Some(wanted));
        }
        let pairs = pairs.into_iter().map(|pair| (pair, name(pair))).collect_vec();
        let duplicates = [&before, &after].map(|side| &side.discovered.workspace.duplicates);
        let labels = duplicates.into_iter().flatten().flat_map(|finding| &finding.labels);
        let with_duplicates: FxHashSet<_> = labels.map(|label| label.span.file).collect();
        let nothing = Contents::default();
        for ([was, is], name) in pairs {
            let (was, is) = (was.filter(|_| is_readable).map(|at| &old[at]), is.map(|at| &new[at]));
            let contents = [was, is].map(|it| it.unwrap_or(&nothing));
            let options = [before.options(contents[0])?, after.options(contents[1])?];
            let outside = (in_config.clone(), dump);
            let versions = Versions::new(contents, options, outside, &with_duplicates, sources);
            let [old_gaps, new_gaps] =
                contents.map(|it| it.rendered.iter().flat_map(|it| it.notes.unchecked()));
            if was.is_some()
                && is.is_some()
                && versions.are_equal()
                && old_gaps.map(|it| self.renamed(&it.id)).eq(new_gaps.map(|it| it.id.clone()))
            {
                after.keep_notes(contents[1], new_read.take());
                self.unchanged.extend(name);
                continue;
            }
            let mut read = |side: &mut Found, contents, read: &mut Option<Environment>| {
                let workspace = &mut side.discovered.workspace;
                let environment = match read.take() {
                    Some(environment) => environment,
                    None => load::read_environment(
                        contents,
                        dump,
                        request,
                        side.config,
                        sources,
                        side.notes,
                        workspace,
                    )?,
                };
                workspace.environments.push(Environment { name: name.clone(), ..environment });
                Ok(workspace.environments.len() - 1)
            };
            let was = was.map(|it| read(&mut before, it, &mut old_read)).transpose()?;
            let is = is.map(|it| read(&mut after, it, &mut new_read)).transpose()?;
            if let Some(was) = was.filter(|_| versions.is_reordered())
                && let Ok(reordered) =
                    versions.between(Side::Before, &FxHashSet::default(), sources)
            {
                before.discovered.workspace.environments[was].platforms = reordered.platforms;
            }
            self.pairs.push(Pair { before: was, after: is, versions });
        }
        let counted = after.notes.checked;
        load::count(&after.discovered.workspace, after.notes);
        after.notes.checked = counted.or(after.notes.checked);
        (self.before, self.after) = (before.discovered.workspace, after.discovered.workspace);
        Ok(())
    }
}

impl Comparison<'_> {
    fn dump(&self, sources: &mut Sources, notes: &mut Notes) -> Result<Option<FileId>> {
        self.request.live.map(|it| live::dump(it, &self.config.options, sources, notes)).transpose()
    }

    fn discover(
        &self,
        request: &Request,
        config: &Config,
        dump: Option<FileId>,
        sources: &mut Sources,
        notes: &mut Notes,
    ) -> Result<Discovered> {
        let request = Request { environment: None, ..*request };
        load::discover(&request, config, dump, sources, notes)
    }
}

impl Found<'_> {
    fn options(&self, contents: &Contents) -> Result<Options> {
        self.config.options(Some(&contents.name))
    }

    /// What is known of an unchanged environment without judging it.
    fn keep_notes(&mut self, contents: &Contents, read: Option<Environment>) {
        contents.rendered.iter().for_each(|rendered| self.notes.extend(&rendered.notes));
        if let Some(environment) = read {
            self.notes.extend(&environment.notes);
            self.notes.checked = environment.notes.checked;
        }
    }
}
