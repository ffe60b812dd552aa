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
        error: String,
        help: Option<String>,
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
    LimitPassed {
        /// Its value, and what it counts.
        limit: String,
    },
    /// The command is about to end, with an error of its own or by a signal.
    Stopped,
}

impl RenderReason {
    /// Whether what was not rendered lies outside this repository.
    pub fn is_elsewhere(&self) -> bool {
        matches!(self, Self::RemoteChart | Self::RemoteBase | Self::OtherRepository)
    }

    pub fn past_limit(most: impl std::fmt::Display, what: &str) -> Self {
        Self::LimitPassed { limit: format!("{most} {what}") }
    }
}
