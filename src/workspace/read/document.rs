//! Offers one file to the readers: as text, and then document by document.

use super::definitions::Definitions;
use super::{deployers, near_miss, templates};
use crate::finding::InputReason;
use crate::platform::{Options, ReadContext, Reader, Recognised};
use crate::source::{self, Document, InputError, Node, Result, SourceFile, Span};
use crate::stable_hash;
use crate::triage::{ANNOTATION, Ignore};
use crate::workspace::kinds;

/// Which documents of a file are offered.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    /// Under `--render`, which has followed Flux's and Argo CD's objects.
    NotDeployers,
    /// Nodes, pools and the objects of a dump, which serve every rendered environment.
    Cluster,
    /// All of the dump of `--live`, where the name of an object stands in for a line number.
    Live,
}

/// What came of offering a file.
#[derive(Default)]
pub struct Outcome {
    pub is_taken: bool,
    /// Whether it has anything within [`Scope::Cluster`], and anything else that is read.
    pub has_cluster: bool,
    pub has_more: bool,
    pub context: ReadContext,
    pub ignores: Vec<Ignore>,
    /// The file is no YAML or JSON.
    pub syntax_error: Option<InputError>,
    pub value_errors: Vec<InputError>,
}

pub struct Reading<'a> {
    pub readers: &'a mut [Box<dyn Reader>],
    options: &'a Options,
    definitions: &'a mut Definitions,
    scope: Scope,
    pub outcome: Outcome,
}

impl<'a> Reading<'a> {
    pub fn new(
        readers: &'a mut [Box<dyn Reader>],
        options: &'a Options,
        definitions: &'a mut Definitions,
        scope: Scope,
    ) -> Self {
        Self { readers, options, definitions, scope, outcome: Outcome::default() }
    }

    /// Whether a reader took the file whole.
    pub fn offer_text(&mut self, file: &SourceFile) -> bool {
        self.outcome.has_more = self.scope != Scope::Cluster
            && self.offer(|reader, context| reader.read_text(file, context));
        self.outcome.has_more
    }

    pub fn offer_documents(&mut self, file: &SourceFile) {
        let parsed = source::for_each_document(file, |document| {
            self.offer_document(document, file);
            self.definitions.check_limit(self.outcome.context.definitions.len())
        });
        self.outcome.syntax_error = parsed.err();
    }

    pub fn offer_document(&mut self, mut document: Document, file: &SourceFile) {
        if let Some(namespace) =
            self.options.namespace.as_ref().filter(|_| self.scope != Scope::Live)
        {
            set_default_namespace(&mut document.root, namespace);
        }
        let root = &document.root;
        let uid = root.at(&["metadata", "uid"]).and_then(Node::as_str);
        let kind = root.get("kind").and_then(Node::as_str).unwrap_or_default();
        let is_cluster = uid.is_some() || kind == "Node" || crate::kube::describes_pools(root);
        if self.scope == Scope::Live {
            self.outcome.context.origins.push((document.extent, object_name(root, kind)));
        }
        self.outcome.has_cluster |= is_cluster;
        if self.scope == Scope::Cluster && !is_cluster {
            return;
        }
        if let Some(dropped) = near_miss::object_dropped_from(&document) {
            self.not_checked(place(file, dropped), dropped, InputReason::MissingSeparator);
        }
        if let Some((id, reason)) = deployers::not_followed(root) {
            let is_followed = reason == InputReason::NotFollowed
                && self.scope != Scope::All
                && file.real_path().is_file();
            return if !is_followed {
                self.not_checked(id, root.span(), reason)
            };
        }
        match near_miss::find(root) {
            Ok(None) => {}
            Ok(Some(reason)) => {
                return self.not_checked(place(file, root.span()), root.span(), reason);
            }
            Err(error) => {
                self.outcome.is_taken = true;
                return self.outcome.value_errors.push(error);
            }
        }
        let defined_before = self.outcome.context.definitions.len();
        self.offer(|reader, context| reader.read_document(root, file, context));
        let ReadContext { definitions, origins, .. } = &mut self.outcome.context;
        let subject = match &mut definitions[defined_before..] {
            [] => return,
            [only] => {
                only.uid = uid.map(|uid| stable_hash::hash(uid.bytes()));
                self.outcome.ignores.extend(annotated_ignores(&only.id, root));
                Some(&only.id[..])
            }
            _ => None,
        };
        self.outcome.has_more |= !is_cluster;
        self.definitions.add_repeated_keys(subject, &document.repeated_keys);
        let template = templates::helm_source(file, document.extent);
        origins.extend(template.map(|name| (document.extent, name.into())));
    }

    fn not_checked(&mut self, id: String, span: Span, reason: InputReason) {
        (self.outcome.is_taken, self.outcome.has_more) = (true, true);
        self.outcome.context.notes.not_checked(id, Some(span), reason);
    }

    /// Whether one of the readers took what `read` offers.
    fn offer(
        &mut self,
        read: impl Fn(&mut dyn Reader, &mut ReadContext) -> Result<Recognised>,
    ) -> bool {
        let Outcome { context, value_errors, is_taken, .. } = &mut self.outcome;
        let taken = self.readers.iter_mut().any(|reader| match read(reader.as_mut(), context) {
            Ok(recognised) => recognised == Recognised::Yes,
            Err(error) => {
                value_errors.push(error);
                true
            }
        });
        *is_taken |= taken;
        taken
    }
}

/// Stands for the id of something whose kind or name is in doubt.
fn place(file: &SourceFile, span: Span) -> String {
    format!("{}:{}", file.name(), file.position(span.range().start).line)
}

fn object_name(root: &Node, kind: &str) -> String {
    let parts = ["namespace", "name"].map(|key| root.at(&["metadata", key]).and_then(Node::as_str));
    parts.into_iter().flatten().fold(kind.to_lowercase(), |name, part| name + "/" + part)
}

fn set_default_namespace(root: &mut Node, namespace: &str) {
    let kind = root.get("kind").and_then(Node::as_str).unwrap_or_default();
    let is_ours = root.get("apiVersion").and_then(Node::as_str) == Some("ha-rules/v1");
    if !is_ours && kinds::takes_namespace(kind) {
        root.set_default("metadata", "namespace", namespace);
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
