//! The words for what `--render` left unchecked.

use super::Wording;
use crate::finding::RenderReason;

const PIPE_IT: &str = "render it yourself, and pass the output to ha-rules";

pub fn reason(reason: &RenderReason) -> Wording {
    let (reason, help): (&str, &str) = match reason {
        RenderReason::RemoteChart => (
            "Remote Helm charts that were not downloaded",
            "pass --fetch, or pull them into a folder and pass --charts DIR",
        ),
        RenderReason::RemoteBase => {
            ("Remote Kustomize resources were not downloaded", "pass --render --fetch")
        }
        RenderReason::RemotePatch => (
            "Not rendered, because a patch, component or values file is at a URL",
            "copy that file into the repository",
        ),
        RenderReason::OtherRepository => (
            "Deployed from another repository",
            "run ha-rules in that repository, or add its address as a Git remote if it is this one",
        ),
        RenderReason::OutsideRepository => (
            "Not read, because a path or link leads out of the repository",
            "move those files into the repository",
        ),
        RenderReason::MissingPath => (
            "Not rendered, because a file, folder or chart that it names does not exist",
            "correct the path, or check out the submodule that holds it",
        ),
        RenderReason::MissingSource => (
            "Not rendered, because the source that it names is not in the repository",
            "add the source, or pull the chart into a folder and pass --charts DIR",
        ),
        RenderReason::UnsupportedSource => (
            "Not rendered, because its source is not a folder, or an HTTP or OCI chart repository",
            "pull the chart into a folder and pass --charts DIR",
        ),
        RenderReason::ComposedArtifact => (
            "Not rendered, because an ArtifactGenerator merges or filters the files of its folder",
            PIPE_IT,
        ),
        RenderReason::ValuesInArchive => (
            "Not rendered, because it names a values file inside a chart archive",
            "unpack the chart in the folder of --charts, as `helm pull --untar` does",
        ),
        RenderReason::RemovedApiVersion => (
            "Rendered with a removed API version, which `helm template` offers to charts and a cluster does not",
            "unpack the chart and its dependencies, or pass the output of `helm get manifest` to ha-rules",
        ),
        RenderReason::UnsupportedGenerator => (
            "ApplicationSets with a generator or template function that only Argo CD can run",
            "save the output of `argocd appset generate FILE -o yaml` in the repository",
        ),
        RenderReason::Plugin => ("Needs a plugin or Jsonnet, which ha-rules never runs", PIPE_IT),
        RenderReason::UnknownValue => (
            "Depends on a value that is encrypted or not in the repository",
            "put the values that affect placement into a ConfigMap in the repository",
        ),
        RenderReason::NotParsed { place, error, help } => (
            &format!("Not rendered, because {place} cannot be read ({error})"),
            help.as_deref().unwrap_or("correct it"),
        ),
        RenderReason::Failed { place, command } => (
            &format!(
                "Rendering failed{}",
                place.as_ref().map(|it| format!(" at {it}")).unwrap_or_default()
            ),
            &format!("see the error, which may quote secrets, with `{command}`"),
        ),
        RenderReason::PostRendererFailed => (
            "The patches under `postRenderers` failed",
            "make sure that the chart has the objects and fields that they name",
        ),
        RenderReason::FetchFailed { command } => {
            ("The download failed", &format!("see the error with `{command}`"))
        }
        RenderReason::Invalid { error } => (
            &format!("The rendered object is not valid ({error})"),
            "correct the value or template",
        ),
        RenderReason::LimitPassed { limit } => {
            (&format!("Not rendered, because it is past the limit of {limit}"), PIPE_IT)
        }
        RenderReason::Stopped => ("Rendering was stopped", "run the command again"),
    };
    Wording { reason: reason.into(), help: help.into() }
}
