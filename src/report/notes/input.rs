//! The words for notes about files, flags and configuration.

use super::{Wording, render};
use crate::finding::{InputNote, InputReason};
use crate::words;

pub fn note(note: &InputNote) -> String {
    match note {
        InputNote::NothingRecognised => "Found nothing to read in these inputs".into(),
        InputNote::NotParsed => "Skipped files that do not parse and are of no known kind".into(),
        InputNote::HiddenByGitignore => {
            "Skipped what .gitignore lists (name a path on the command line to read it)".into()
        }
        InputNote::LaterDefinitionCounts => {
            "Some things are defined more than once; `ha-rules lint` shows which counts".into()
        }
        InputNote::NotDeployed => {
            "Skipped manifests that no rendered kustomization or Application includes".into()
        }
        InputNote::ChartValuesUnknown => {
            "Skipped charts whose values come from a Flux or Argo CD object that could not be followed".into()
        }
        InputNote::UnknownEnvironments => {
            "The configuration has settings for environments that this input lacks".into()
        }
        InputNote::StandInFlagsUnused => {
            "The input lists Kubernetes nodes, so --nodes, --zones and --node-size are not used \
             for Kubernetes"
                .into()
        }
        InputNote::BaselineWritten { findings, path } => format!(
            "Wrote {} to {}. From now on, pass --baseline {}",
            words::count(findings, "finding"),
            path.display(),
            words::shell_path(path)
        ),
        InputNote::BaselineOutdated { findings } => format!(
            "The baseline has {} that this run lacks; --write-baseline prunes it",
            words::count(findings, "finding")
        ),
        InputNote::UnusedIgnore { code, subject, place } => {
            let on = subject.as_ref().map(|id| format!(" on {id}")).unwrap_or_default();
            format!("The ignore of `{code}`{on} at {place} matches no finding")
        }
        InputNote::IgnoreOfUnknownCode { code, place, meant } => {
            let help =
                meant.map_or("`ha-rules explain` lists the codes".into(), words::did_you_mean);
            format!("The ignore at {place} does nothing: there is no check `{code}`; {help}")
        }
        InputNote::WarningsDenied => "This run fails because warnings are denied".into(),
        InputNote::UncheckedDenied => "This run fails because `unchecked` is denied".into(),
        InputNote::RulesLeftOffPage { error } => format!("This page lists no rules: {error}"),
        InputNote::PlatformHasNoRules { platform } => {
            format!("{platform} keeps nothing together or apart")
        }
        InputNote::UnusedChoices { count } => format!(
            "The run did not need {} of the scenario, which may be meant for other input",
            words::count(count, "choice")
        ),
    }
}

pub fn reason(reason: &InputReason) -> Wording {
    let (reason, help): (&str, &str) = match reason {
        InputReason::ChartNotRendered => ("Helm charts that were not rendered", "pass --render"),
        InputReason::KustomizationNotRendered => {
            ("Kustomize overlays whose changes were not applied", "pass --render")
        }
        InputReason::Render(reason) => return render::reason(reason),
        InputReason::NotFollowed => {
            ("Flux and Argo CD objects that were not followed", "pass --render")
        }
        InputReason::OtherInstaller => (
            "Objects that install other objects, which are not in the input",
            "check a dump of the cluster",
        ),
        InputReason::Template => (
            "Files with values that are not filled in yet",
            "pass --render if Flux fills them in, or else check the output of your template tool",
        ),
        InputReason::OpenShiftTemplate => (
            "OpenShift templates that were not processed",
            "run `oc process --local -f FILE | ha-rules lint -`",
        ),
        InputReason::MissingType => {
            ("Objects without `apiVersion` or `kind`", "add both keys, spelt exactly so")
        }
        InputReason::WrongType { api_version, kind } => (
            &format!(
                "Objects that look like {} {kind}, but have another `apiVersion` or `kind`",
                if kind.starts_with('A') { "an" } else { "a" }
            ),
            &format!("write `apiVersion: {api_version}` and `kind: {kind}`"),
        ),
        InputReason::ObjectsOutsideList => (
            "Objects in a list that Kubernetes does not accept",
            "put them under the `items` of a `kind: List`, or separate them with `---`",
        ),
        InputReason::KindForbidden => (
            "Kinds that you may not list in all namespaces of the cluster",
            "ask for the read-only ClusterRole in docs/live.md",
        ),
        InputReason::KindNotListed => (
            "Kinds that the API server failed to list",
            "run `kubectl api-resources`, or `kubectl get -A` with the name, to see why",
        ),
        InputReason::BaseNotRead { error } => (
            &format!("The base cannot be read ({error})"),
            "compare with a revision in which that is correct",
        ),
        InputReason::LiveObjectNotRead { error } => (
            &format!("Objects in the cluster that could not be read ({error})"),
            "look at the object with `kubectl get -o yaml`",
        ),
        InputReason::MissingSeparator => {
            ("Objects that the next object overwrites", "put a line `---` between them")
        }
    };
    Wording { reason: reason.into(), help: help.into() }
}
