//! What readers report while they read, for the parts that all platforms share.

use crate::finding::Notes;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// Somebody wrote it.
    Written,
    /// It comes from a dump, so a written one of the same id is a change and no duplicate.
    Live,
}

pub struct Definition {
    pub id: String,
    pub span: Span,
    pub standing: Standing,
    /// A hash of its `metadata.uid`, which the loader fills in.
    pub uid: Option<u64>,
}

/// Text of a rule or object that may hold `ha-rules/ignore CODE: reason`.
pub struct IgnoreText {
    pub subject: String,
    pub text: String,
    pub span: Span,
}

/// Filled while one file is read.
#[derive(Default)]
pub struct ReadContext {
    pub notes: Notes,
    pub definitions: Vec<Definition>,
    pub comments: Vec<IgnoreText>,
    pub origins: Vec<(Span, String)>,
    pub holds_secrets: bool,
}

impl ReadContext {
    /// Call for each rule or object read; `id` is what findings use as its subject. It yields
    /// `duplicate-definition` and the `ha-rules/ignore` annotation. The reader must still let the
    /// later of two definitions count.
    pub fn define(&mut self, id: impl Into<String>, span: Span, standing: Standing) {
        self.definitions.push(Definition { id: id.into(), span, standing, uid: None });
    }

    /// Passes on a decoded Proxmox comment.
    pub fn comment(&mut self, subject: impl Into<String>, text: impl Into<String>, span: Span) {
        self.comments.push(IgnoreText { subject: subject.into(), text: text.into(), span });
    }

    /// Names what generated `extent`, such as a Terraform address. Findings inside it cite that.
    pub fn origin(&mut self, extent: Span, name: impl Into<String>) {
        self.origins.push((extent, name.into()));
    }

    /// No line of this file may be shown.
    pub fn forbid_quoting(&mut self) {
        self.holds_secrets = true;
    }
}
