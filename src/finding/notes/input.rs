//! Notes about files, flags and configuration.

use std::path::PathBuf;

use super::render::RenderReason;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputNote {
    /// About files that were named on the command line.
    NothingRecognised,
    /// About places in files of no known kind.
    NotParsed,
    /// About files and folders.
    HiddenByGitignore,
    /// About the objects, rules or folders.
    LaterDefinitionCounts,
    /// About files.
    NotDeployed,
    /// About charts that are named by an object that could not be followed.
    ChartValuesUnknown,
    /// About keys of `environments`.
    UnknownEnvironments,
    StandInFlagsUnused,
    BaselineWritten {
        findings: usize,
        path: PathBuf,
    },
    BaselineOutdated {
        findings: usize,
    },
    UnusedIgnore {
        code: String,
        subject: Option<String>,
        place: String,
    },
    IgnoreOfUnknownCode {
        code: String,
        place: String,
        meant: Option<&'static str>,
    },
    WarningsDenied,
    UncheckedDenied,
    RulesLeftOffPage {
        error: String,
    },
    PlatformHasNoRules {
        platform: &'static str,
    },
    UnusedChoices {
        count: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputReason {
    ChartNotRendered,
    KustomizationNotRendered,
    Render(RenderReason),
    /// An object of Flux or Argo CD.
    NotFollowed,
    /// An object that installs others, of a tool that `--render` does not follow.
    OtherInstaller,
    /// A file with placeholders.
    Template,
    OpenShiftTemplate,
    MissingType,
    WrongType {
        api_version: &'static str,
        kind: &'static str,
    },
    /// Objects in a plain array, or under the `items` of something that is no `List`.
    ObjectsOutsideList,
    /// The next object overwrites it, because no `---` stands between them.
    MissingSeparator,
    /// A resource that `--live` may not list.
    KindForbidden,
    /// A resource or API group that the API server failed to list.
    KindNotListed,
    /// A place in the old side of `diff`.
    BaseNotRead {
        error: String,
    },
    LiveObjectNotRead {
        error: String,
    },
}
