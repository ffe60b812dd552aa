//! Reads files into one cluster of each platform.

use std::mem::take;
use std::path::Path;

use itertools::Itertools;

use super::definitions::Definitions;
use super::document::{Reading, Scope};
use super::file::{self, ParseFailure};
use super::templates;
use super::unrendered::Unrendered;
use crate::finding::{Checked, InputNote, InputReason, Notes, RenderReason};
use crate::platform::{Options, Platform, ReadContext, Reader};
use crate::progress;
use crate::source::{
    self, Document, Excluded, FileId, Found, InputError, Result, SourceFile, Sources, Text,
};
use crate::triage::Ignore;
use crate::words;
use crate::workspace::platforms::PLATFORMS;
use crate::workspace::short_names::ShortNames;

pub struct Loader<'a> {
    options: &'a Options,
    scope: Scope,
    readers: Vec<Box<dyn Reader>>,
    /// Those of this environment. Notes about files go to the caller.
    notes: Notes,
    /// The files with anything within [`Scope::Cluster`], and whether anything else was read.
    pub cluster_files: Vec<FileId>,
    pub has_more: bool,
    pub short_names: ShortNames,
    pub definitions: Definitions,
    pub ignores: Vec<Ignore>,
    pub errors: Vec<InputError>,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options, is_rendering: bool) -> Self {
        let mut readers = PLATFORMS.iter().map(|platform| (platform.reader)()).collect_vec();
        readers.iter_mut().for_each(|reader| reader.begin(options));
        Self {
            options,
            scope: if is_rendering { Scope::NotDeployers } else { Scope::All },
            cluster_files: Vec::new(),
            has_more: false,
            short_names: ShortNames::new(options.namespace.as_deref()),
            readers,
            notes: Notes::default(),
            definitions: Definitions::default(),
            ignores: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Returns the files that held something of a known kind.
    pub fn read_files(
        &mut self,
        files: &[Found],
        unrendered: &mut Unrendered,
        sources: &mut Sources,
        notes: &mut Notes,
    ) -> Result<Vec<FileId>> {
        let (mut read, mut unknown) = (Vec::new(), Vec::new());
        for found in progress::counted("Reading files", files) {
            if unrendered.is_no_manifest(found) {
                continue;
            }
            let errors_before = self.errors.len();
            match file::text(found) {
                Ok(Some(text)) => read.extend(
                    self.read_text(found, text, unrendered, sources, notes).or_else(|| {
                        // As when `helm template` fails in a pipe.
                        let is_silent = found.named && self.errors.len() == errors_before;
                        unknown.extend(
                            is_silent.then(|| words::paths(std::slice::from_ref(&found.path))),
                        );
                        None
                    }),
                ),
                Ok(None) => {}
                Err(error) => self.errors.push(error),
            }
            self.definitions.check_limit(0)?;
        }
        if !read.is_empty() || !self.errors.is_empty() {
            notes.about(InputNote::NothingRecognised, unknown);
        }
        Ok(read)
    }

    /// Returns the file, if it held something of a known kind.
    pub fn read_text(
        &mut self,
        found: &Found,
        text: Text,
        unrendered: &mut Unrendered,
        sources: &mut Sources,
        notes: &mut Notes,
    ) -> Option<FileId> {
        let id = sources.add(found.name(), found.real_path.clone(), text);
        if unrendered.skips_helm_template(found, sources.file(id).text(), notes) {
            sources.file_mut(id).forget();
            return None;
        }
        let file = sources.file(id);
        let mut reading =
            Reading::new(&mut self.readers, self.options, &mut self.definitions, self.scope);
        if !reading.offer_text(file) && file::may_hold_documents(found, file, reading.readers) {
            reading.offer_documents(file);
        }
        let mut outcome = reading.outcome;
        let errors_before = self.errors.len();
        let mut skip = |span| notes.not_checked(found.name(), span, InputReason::Template);
        for error in outcome.value_errors.drain(..) {
            match templates::is_placeholder(file, &error) {
                true if found.named => self.errors.push(error.help(templates::RENDER_FIRST)),
                true => skip(error.span),
                false if unrendered.may_complete(found, &error) => {}
                false => self.errors.push(error),
            }
        }
        if let Some(error) = outcome.syntax_error.take() {
            outcome.context.holds_secrets |= file.text().contains("\"terraform_version\"");
            match file::judge_parse_failure(found, file, &error, &self.readers) {
                ParseFailure::Error => self.errors.push(error),
                ParseFailure::NamedTemplate => {
                    self.errors.push(error.help(templates::RENDER_FIRST))
                }
                ParseFailure::Template => skip(error.span),
                ParseFailure::OfUnknownKind => {
                    let place = error.span.map(|span| sources.file_and_line(span));
                    notes.about(InputNote::NotParsed, place);
                }
                ParseFailure::NotOurs => {}
            }
        }
        self.keep(&outcome.context);
        self.cluster_files.extend(outcome.has_cluster.then_some(id));
        self.has_more |= outcome.has_more;
        self.ignores.append(&mut outcome.ignores);
        self.definitions.extend(take(&mut outcome.context.definitions));
        for comment in &outcome.context.comments {
            self.ignores.extend(Ignore::from_comment(
                &comment.subject,
                &comment.text,
                comment.span,
            ));
        }
        let file = sources.file_mut(id);
        file.set_origins(outcome.context.origins);
        if outcome.context.holds_secrets {
            file.forbid_quoting();
        }
        if !outcome.is_taken && self.errors.len() == errors_before {
            file.forget();
        }
        outcome.is_taken.then_some(id)
    }

    /// Reads a file that another loader has read, and whose errors are known.
    pub fn read_again(&mut self, id: FileId, only_cluster: bool, sources: &Sources) {
        let scope = if only_cluster { Scope::Cluster } else { self.scope };
        self.read_part(sources.file(id), None, scope);
    }

    /// Likewise, for one document of the file if one is given.
    pub fn read_part(&mut self, file: &SourceFile, document: Option<Document>, scope: Scope) {
        let mut reading =
            Reading::new(&mut self.readers, self.options, &mut self.definitions, scope);
        match document {
            Some(document) => reading.offer_document(document, file),
            None if reading.offer_text(file) => {}
            None => reading.offer_documents(file),
        }
        let context = reading.outcome.context;
        self.keep(&context);
    }

    fn keep(&mut self, context: &ReadContext) {
        self.notes.extend(&context.notes);
        self.short_names.add(context.definitions.iter().map(|definition| &definition.id[..]));
    }

    /// One invalid object does not keep the rest of a repository from being judged.
    pub fn read_rendered(&mut self, id: FileId, sources: &Sources) {
        let mut reading =
            Reading::new(&mut self.readers, self.options, &mut self.definitions, self.scope);
        reading.offer_documents(sources.file(id));
        let outcome = reading.outcome;
        for error in outcome.value_errors.into_iter().chain(outcome.syntax_error) {
            let span = sources.set_by(error.span.unwrap_or(sources.file(id).span(0..0))).span;
            let reason = InputReason::Render(RenderReason::Invalid { error: error.message });
            self.notes.not_checked(sources.file_and_line(span), Some(span), reason);
        }
        self.keep(&outcome.context);
        self.definitions.extend(outcome.context.definitions);
        let in_repository =
            |ignore: Ignore| Ignore { span: sources.set_by(ignore.span).span, ..ignore };
        self.ignores.extend(outcome.ignores.into_iter().map(in_repository));
    }

    /// Reads the dump of `--live`, and returns its ignores. The API server has accepted each object,
    /// so one that cannot be read is no mistake of the user's.
    pub fn read_live(&mut self, id: FileId, sources: &mut Sources) -> Result<Vec<Ignore>> {
        let mut reading =
            Reading::new(&mut self.readers, self.options, &mut self.definitions, Scope::Live);
        reading.offer_documents(sources.file(id));
        let outcome = reading.outcome;
        outcome.syntax_error.map_or(Ok(()), Err)?;
        self.keep(&outcome.context);
        sources.file_mut(id).set_origins(outcome.context.origins);
        for InputError { message, span, .. } in outcome.value_errors {
            let object = span.and_then(|span| sources.origin(span));
            let reason = InputReason::LiveObjectNotRead { error: message };
            self.notes.not_checked(object.unwrap_or(sources.file(id).name()), span, reason);
        }
        Ok(outcome.ignores)
    }

    /// Reads what the event `apply NAME` brings.
    pub fn read_change(
        &mut self,
        name: &str,
        path: &Path,
        sources: &mut Sources,
        notes: &mut Notes,
    ) -> Result<()> {
        self.readers.iter_mut().for_each(|reader| reader.begin_change(name));
        let mut walk = source::walk(&[path.to_owned()], &Excluded::default());
        self.errors.append(&mut walk.errors);
        let mut unrendered = Unrendered::among(&walk.files, notes);
        let read = self.read_files(&walk.files, &mut unrendered, sources, notes)?;
        if read.is_empty() && self.errors.is_empty() {
            self.errors.push(InputError::new(format!("nothing in {name} was recognised")));
        }
        Ok(())
    }

    pub fn finish(mut self, errors: &mut Vec<InputError>) -> (Vec<Box<dyn Platform>>, Notes) {
        let finished = self.readers.into_iter().map(|it| it.finish(self.options, &mut self.notes));
        let (platforms, failures): (Vec<_>, Vec<_>) = finished.partition_result();
        errors.extend(self.errors.into_iter().chain(failures));
        let mut platforms =
            platforms.into_iter().flatten().sorted_by_key(|p| p.kind()).collect_vec();
        crate::layers::join(&mut platforms, &mut self.notes);
        let checked = platforms.iter().map(|platform| platform.checked());
        self.notes.checked = Some(checked.fold(Checked::default(), |all, one| Checked {
            workloads: all.workloads + one.workloads,
            nodes: all.nodes + one.nodes,
        }));
        (platforms, self.notes)
    }
}
