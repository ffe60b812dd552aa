//! Why an edit was not applied.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// The object, or what the path names in it, is not there or is of another type.
    NotFound,
    /// Several list items match the path.
    Ambiguous,
    /// The key that another should move to is there already.
    KeyExists,
    /// A YAML anchor shares the value with another place.
    Shared,
    /// The text is written in a way that cannot be changed without changing something else.
    Unsupported,
    /// The text describes a running cluster, which would not change with it.
    Dump,
    /// The text is what Helm or Kustomize printed.
    RenderedOutput,
    /// Under `--render`, no line of the repository is known that the change could go to.
    NoSourceLine,
}
