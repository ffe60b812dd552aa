//! Where the input of two sides differs, as plain data.

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// One field, object or run of lines in which the two sides differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// Such as `deployment/shop/api`, if it is in an object with a name.
    pub object: Option<String>,
    /// Such as `spec.replicas`. Empty for a whole object, and for lines of no known key.
    pub field: String,
    /// The values, if they are of a field that cannot hold a secret.
    pub before: Option<String>,
    pub after: Option<String>,
    /// In the new side, but for what was removed.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    Added,
    Removed,
    Changed,
}
