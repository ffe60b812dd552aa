//! Why `--render` brought no objects for something.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RenderReason {
    RemoteChart,
    RemoteBase,
    /// A patch, component or values file at a URL, without which the result would be wrong.
    RemotePatch,
    OtherRepository,
    OutsideRepository,
    MissingPath,
    /// The object with the chart's address.
    MissingSource,
    UnsupportedSource,
    /// An ArtifactGenerator makes the folder of several parts, or leaves manifests out.
    ComposedArtifact,
    ValuesInArchive,
    /// A chart that could not be kept from seeing removed API versions wrote one.
    RemovedApiVersion,
    UnsupportedGenerator,
    Plugin,
    /// It is encrypted, or in an object that is not in the repository.
    UnknownValue,
    NotParsed {
        place: String,
    },
    Failed {
        place: Option<String>,
        command: String,
    },
    PostRendererFailed,
    FetchFailed {
        command: String,
    },
    /// A reader refused the rendered object.
    Invalid {
        error: String,
    },
    LimitPassed,
}
