//! What lint keeps of an object beyond its model.

use crate::edit::KeyPath;
use crate::meta::{Labels, Metadata, Object, Text};
use crate::source::Span;

/// The fields of one manifest that Kubernetes will not read.
#[derive(Clone, Debug)]
pub struct UnknownFields {
    pub meta: Metadata,
    pub fields: Vec<UnknownField>,
}

#[derive(Clone, Debug)]
pub struct UnknownField {
    pub key: Text,
    pub span: Span,
    /// The field that was meant.
    pub meant: &'static str,
    /// Where that field belongs, if not where the key stands.
    pub home: Option<String>,
    /// Where the key is and where it should be, if only one place can be meant.
    pub moved: Option<(KeyPath, KeyPath)>,
}

/// The pods of a Job, or of another kind that has a pod template but is not simulated.
#[derive(Clone, Debug)]
pub struct ForeignPods {
    pub meta: Metadata,
    pub labels: Labels,
}

impl Object for UnknownFields {}
impl Object for ForeignPods {}
