//! Offers one file to the readers, and decides what it means if they cannot read it.

use std::path::Path;

use super::unrendered::{self, Unrendered};
use super::{Loader, secrets};
use crate::platform::{ReadContext, Reader, Recognised};
use crate::source::{self, Document, FileId, Found, InputError, Node, Result, Span, Text};
use crate::triage::{ANNOTATION, Ignore};

const STRUCTURED: [&str; 3] = ["yaml", "yml", "json"];
/// In a folder, only these and files without an extension are opened: a README that quotes a
/// manifest, or the backup of a configuration, is no part of the cluster.
const OPENED: [&str; 8] = ["yaml", "yml", "json", "cfg", "conf", "txt", "out", "tfstate"];

fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|own| among.iter().any(|other| own.eq_ignore_ascii_case(other)))
}

/// What came of offering a file to the readers.
#[derive(Default)]
struct Reading {
    taken: bool,
    read_context: ReadContext,
    secrets: Vec<Span>,
    /// The file is no YAML or JSON.
    syntax_error: Option<InputError>,
    value_errors: Vec<InputError>,
}

impl Loader<'_> {
    /// Whether a platform recognised the file.
    pub(super) fn read_found(&mut self, found: &Found) -> bool {
        if !found.named && found.path.extension().is_some() && !has_extension(&found.path, &OPENED)
        {
            return false;
        }
        if let Some(unrendered) = self.kustomizations.judge(found) {
            self.skipped.unrendered(unrendered, found);
            return false;
        }
        let text = match found.is_standard_input() {
            true => source::read_standard_input(),
            false => source::read_path(&found.path),
        };
        match text {
            Ok(Some(text)) => return self.read_text(found, text),
            Ok(None) if !found.named => {}
            Ok(None) => self.errors.push(source::not_text(&found.name())),
            Err(error) => self.errors.push(error),
        }
        false
    }

    pub(super) fn read_text(&mut self, found: &Found, text: Text) -> bool {
        let id = self.sources.add(found.name(), found.real_path.clone(), text);
        if let Some(chart) = unrendered::helm_template(found, self.sources.file(id).text()) {
            self.skipped.unrendered(chart, found);
            self.sources.file_mut(id).forget();
            return false;
        }
        let mut reading = self.offer(id, found);
        let errors_before = self.errors.len();
        self.judge_errors(found, id, &mut reading);

        let Reading { taken, read_context, secrets, .. } = reading;
        self.notes.extend(&read_context.notes);
        self.definitions.extend(read_context.definitions);
        for comment in read_context.comments {
            self.ignores.extend(Ignore::from_comment(
                &comment.subject,
                &comment.text,
                comment.span,
            ));
        }
        let file = self.sources.file_mut(id);
        file.set_origins(read_context.origins);
        secrets.into_iter().for_each(|secret| file.erase(secret));
        if read_context.holds_secrets {
            file.forbid_quoting();
        }
        if !taken && self.errors.len() == errors_before {
            file.forget();
        }
        taken
    }

    fn offer(&mut self, id: FileId, found: &Found) -> Reading {
        let file = self.sources.file(id);
        let mut reading = Reading::default();
        if reading
            .offer(&mut self.readers, |reader, read_context| reader.read_text(file, read_context))
        {
            return reading;
        }
        let is_structured = found.named || has_extension(&found.path, &STRUCTURED);
        if !(is_structured
            || source::begins_as_json(file.text())
            || self.is_meant_for_us(found, id))
        {
            return reading;
        }
        let visit = |document: Document| {
            let root = &document.root;
            let defined_before = reading.read_context.definitions.len();
            reading.offer(&mut self.readers, |r, read_context| {
                r.read_document(root, file, read_context)
            });
            if secrets::are_in(root) {
                reading.secrets.push(document.extent);
            }
            let defined = &reading.read_context.definitions[defined_before..];
            if !defined.is_empty() {
                let subject = (defined.len() == 1).then(|| &defined[0].id[..]);
                self.definitions.add_repeated_keys(subject, &document.repeated_keys);
                self.ignores.extend(subject.map_or(Vec::new(), |id| annotated_ignores(id, root)));
                let template = unrendered::helm_source(file, document.extent);
                reading
                    .read_context
                    .origins
                    .extend(template.map(|name| (document.extent, name.into())));
            }
            self.definitions.check_room(reading.read_context.definitions.len())
        };
        let parsed = source::for_each_document(file, visit);
        reading.syntax_error = parsed.err();
        reading
    }

    /// Whether the file shows the marks of a known kind, other than by quoting a manifest.
    fn is_meant_for_us(&self, found: &Found, id: FileId) -> bool {
        let text = self.sources.file(id).text();
        (has_extension(&found.path, &STRUCTURED) || source::begins_as_manifest(text))
            && self.readers.iter().any(|reader| reader.shows_marks(text))
    }

    /// In a folder, a file that is not meant to be complete yet, or not meant for us, gets a note.
    fn judge_errors(&mut self, found: &Found, id: FileId, reading: &mut Reading) {
        let file = self.sources.file(id);
        for error in reading.value_errors.drain(..) {
            let placeholder = unrendered::is_placeholder(file, &error);
            let excuse = placeholder.then_some(Unrendered::Template);
            match excuse
                .or_else(|| self.kustomizations.completes(found, &error))
                .filter(|_| !found.named)
            {
                Some(unrendered) => self.skipped.unrendered(unrendered, found),
                None if placeholder => self.errors.push(error.help(unrendered::RENDER_FIRST)),
                None => self.errors.push(error),
            }
        }
        let Some(error) = reading.syntax_error.take() else { return };
        reading.read_context.holds_secrets |= secrets::may_be_in(file.text());
        let is_template = unrendered::has_template_marks(file.text());
        let marked = self.is_meant_for_us(found, id);
        if found.named || marked && !is_template {
            self.errors.push(if is_template {
                error.help(unrendered::RENDER_FIRST)
            } else {
                error
            });
        } else if is_template && marked {
            self.skipped.unrendered(Unrendered::Template, found);
        } else if has_extension(&found.path, &STRUCTURED) && !is_template {
            self.skipped.unparsed(self.sources, &error);
        }
    }
}

impl Reading {
    /// Whether one of the readers took what `read` offers.
    fn offer(
        &mut self,
        readers: &mut [Box<dyn Reader>],
        read: impl Fn(&mut dyn Reader, &mut ReadContext) -> Result<Recognised>,
    ) -> bool {
        let taken =
            readers.iter_mut().any(|reader| match read(reader.as_mut(), &mut self.read_context) {
                Ok(claim) => claim == Recognised::Yes,
                Err(error) => {
                    self.value_errors.push(error);
                    true
                }
            });
        self.taken |= taken;
        taken
    }
}

/// A controller copies annotations to what it owns, where they would all seem unused.
fn annotated_ignores(subject: &str, root: &Node) -> Vec<Ignore> {
    let metadata = root.get("metadata").filter(|_| !is_replica_set_of_deployment(root));
    let Some(annotation) = metadata.and_then(|m| m.at(&["annotations", ANNOTATION])) else {
        return Vec::new();
    };
    Ignore::from_annotation(subject, annotation.as_str().unwrap_or_default(), annotation.span())
}

fn is_replica_set_of_deployment(root: &Node) -> bool {
    root.get("kind").and_then(Node::as_str) == Some("ReplicaSet")
        && root.at(&["metadata", "ownerReferences"]).is_some()
}
