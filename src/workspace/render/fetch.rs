//! Finds remote charts and bases: under `--charts`, or with `--fetch` in the cache or on the network.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use semver::{Version, VersionReq};
use sha2::{Digest, Sha256};

use super::context::Context;
use super::repository::{Rendering, same_url};
use super::tools::{self, Content, JobError, LIMITS, Tool};
use super::tree::{Data, Tree};
use super::yaml;
use crate::finding::RenderReason;
use crate::source::{self, InputError};
use crate::words::shell_word;
use crate::workspace::interrupt::InterruptGuard;
use crate::workspace::kustomization::without_login;
use crate::workspace::{files, process};

pub struct RemoteChart {
    /// `https://...`, or `oci://...` without the chart's name.
    pub repository: String,
    pub name: String,
    /// A version, a range of them, a digest, or `VERSION@DIGEST`. Empty for the latest.
    pub version: String,
}

pub fn cache_folder() -> source::Result<PathBuf> {
    let set = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base =
        set("XDG_CACHE_HOME").or(set("LOCALAPPDATA")).or(set("HOME").map(|it| it.join(".cache")));
    let error = InputError::new("--fetch needs a folder for its cache")
        .help("set XDG_CACHE_HOME to a writable folder");
    let folder = base.ok_or(error.clone())?.join("ha-rules");
    std::fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()).map_err(|_| error)
}

pub fn hex_digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The chart's folder or archive.
pub fn chart(context: &Context, chart: &RemoteChart) -> Rendering<PathBuf> {
    if let Some(pulled) = context.charts.and_then(|folder| pulled(context, folder, chart)) {
        return Ok(pulled);
    }
    let cache = context.cache.ok_or(RenderReason::RemoteChart)?;
    let key = hex_digest(&[&chart.repository[..], &chart.name, &chart.version].join("\n"));
    cached(context, &cache.join("charts").join(key), |folder| pull(context, chart, folder))
}

/// The real path of a file in what [`chart`] returned.
pub fn file_in(chart: &Path, written: &str) -> Rendering<PathBuf> {
    if chart.is_file() {
        return Err(RenderReason::ValuesInArchive);
    }
    let file = chart.join(written.trim_start_matches('/')).canonicalize().ok();
    file.filter(|file| file.starts_with(chart)).ok_or(RenderReason::MissingPath)
}

/// A file with the objects of a remote Kustomize resource.
pub fn base(context: &Context, url: &str) -> Rendering<PathBuf> {
    let cache = context.cache.ok_or(RenderReason::RemoteBase)?;
    let command = format!("kustomize build {}", shell_word(&without_login(url)));
    cached(context, &cache.join("bases").join(hex_digest(url)), |folder| {
        let failed = RenderReason::FetchFailed { command };
        if url.to_lowercase().contains("file://") {
            return Err(RenderReason::OutsideRepository);
        }
        let text = yaml::text([&Tree::from([("resources", Data::List(vec![url.into()]).into())])]);
        let wrapper =
            tools::write_files(&[("kustomization.yaml".into(), Content::Text(text))].into());
        let wrapper = wrapper.map_err(|_| failed.clone())?;
        let mut build = context.tools.command(Tool::Kustomize)?;
        build.arg(".").current_dir(&wrapper).env("TMPDIR", wrapper.path());
        build.env("GIT_ALLOW_PROTOCOL", "https:http:ssh").env("GIT_TERMINAL_PROMPT", "0");
        let output = run(context, build, &failed)?;
        std::fs::write(folder.join("objects.yaml"), output).map_err(|_| failed)
    })
}

/// The one thing in the folder `entry`, which `download` makes if it is not there. An entry is
/// whole or absent.
fn cached(
    context: &Context,
    entry: &Path,
    download: impl FnOnce(&Path) -> Rendering<()>,
) -> Rendering<PathBuf> {
    let unwritable = |error: std::io::Error| {
        let message = format!("cannot use {}: {}", entry.display(), source::cause_of(&error));
        context.tools.stop(InputError::new(message))
    };
    context.tools.download_once(entry, || {
        let guard = InterruptGuard::new();
        if !entry.exists() && !guard.is_interrupted() {
            let parent = entry.parent().unwrap_or(entry);
            std::fs::create_dir_all(parent).map_err(unwritable)?;
            let folder = tempfile::tempdir_in(parent).map_err(unwritable)?;
            download(folder.path())?;
            // Another run may have been quicker.
            std::fs::rename(&folder, entry)
                .or_else(|e| if entry.exists() { Ok(()) } else { Err(unwritable(e)) })?;
        }
        let inside = entry.read_dir().map_err(unwritable)?.flatten().map(|it| it.path());
        // `helm pull --untar` leaves an empty folder beside the chart.
        let mut inside = inside.filter(|path| path.is_file() || path.join("Chart.yaml").is_file());
        let real = inside.next().and_then(|path| path.canonicalize().ok());
        real.filter(|real| real.starts_with(entry)).ok_or(RenderReason::MissingPath)
    })
}

fn run(context: &Context, command: Command, failed: &RenderReason) -> Rendering<Vec<u8>> {
    process::run(command, LIMITS).map_err(|error| match context.tools.job_error(error) {
        JobError::Failed { .. } => failed.clone(),
        JobError::Other(reason) => reason,
    })
}

fn pull(context: &Context, chart: &RemoteChart, folder: &Path) -> Rendering<()> {
    let RemoteChart { repository, name, version } = chart;
    let version = version.rsplit('@').next().unwrap_or_default();
    let is_digest = version.starts_with("sha256:");
    let mut arguments = match repository.split_once("://") {
        Some(("oci", _)) => {
            let digest = if is_digest { format!("@{version}") } else { String::new() };
            vec![format!("{}/{name}{digest}", repository.trim_end_matches('/'))]
        }
        // A name that is a path or an address would be read as one.
        Some(("http" | "https", _))
            if name.starts_with(char::is_alphanumeric) && !name.contains(['/', ':']) =>
        {
            vec![name.clone(), format!("--repo={repository}")]
        }
        _ => return Err(RenderReason::UnsupportedSource),
    };
    arguments.extend((!version.is_empty() && !is_digest).then(|| format!("--version={version}")));
    let shown = arguments
        .iter()
        .map(|it| shell_word(&if it.contains("://") { without_login(it) } else { it.clone() }));
    let failed = RenderReason::FetchFailed { command: format!("helm pull {}", shown.format(" ")) };
    let scratch = tools::write_files(&[].into()).map_err(|_| failed.clone())?;
    let helm = |arguments: &[&str]| {
        let mut command = context.tools.command(Tool::Helm)?;
        command
            .args(arguments)
            .current_dir(&scratch)
            .env("HELM_PLUGINS", scratch.path().join("none"));
        command.env("HELM_REPOSITORY_CACHE", scratch.path()).env("TMPDIR", scratch.path());
        run(context, command, &failed)
    };
    // Helm uses a login only when the repository is called by the name that the user gave it.
    let added = helm(&["repo", "list", "--output=json"]).unwrap_or_default();
    let added = Tree::parse_output(&String::from_utf8_lossy(&added)).unwrap_or_default();
    let mut added = added.iter().flat_map(|(list, _)| list.items());
    let own = added.find(|it| it.get("url").text().is_some_and(|url| same_url(url, repository)));
    if let Some(alias) =
        own.and_then(|it| it.get("name").text()).filter(|_| !repository.starts_with("oci"))
    {
        helm(&["repo", "update", alias])?;
        arguments.splice(..2, [format!("{alias}/{name}")]);
    }
    let into = format!("--untardir={}", folder.display());
    let arguments =
        ["pull", "--untar", &into].into_iter().chain(arguments.iter().map(|it| &it[..]));
    helm(&arguments.collect_vec()).map(drop)
}

/// The highest version that fits, as the folder `NAME` or an archive `NAME-VERSION.tgz`.
fn pulled(context: &Context, folder: &Path, chart: &RemoteChart) -> Option<PathBuf> {
    let versions = folder.read_dir().ok()?.flatten().filter_map(|entry| {
        let (path, file_name) = (entry.path(), entry.file_name().into_string().ok()?);
        let rest = file_name.strip_prefix(&chart.name)?;
        let mut version =
            rest.strip_prefix('-').and_then(|it| it.strip_suffix(".tgz")).map(str::to_owned);
        files::skim(&path.join("Chart.yaml"), |about| {
            let field = |key| Some(about.get(key)?.text_or_number().ok()?.into_owned());
            version = field("version").filter(|_| field("name").as_ref() == Some(&chart.name));
        });
        let real = path.canonicalize().ok()?;
        // In a checkout, this folder is as little trusted as the rest.
        let escapes = context.repository.contains(folder) && !context.repository.contains(&real);
        Some((parse_version(&version?)?, real)).filter(|_| !escapes)
    });
    versions.filter(|(version, _)| fits(version, &chart.version)).max().map(|(_, path)| path)
}

fn parse_version(text: &str) -> Option<Version> {
    text.trim_start_matches('v').replace('_', "+").parse().ok()
}

/// Helm's ranges differ from Cargo's: a bare version is exact, and blanks may join conditions.
fn fits(version: &Version, wanted: &str) -> bool {
    let alternative = |range: &str| {
        let (mut conditions, mut operator) = (Vec::new(), String::new());
        for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
            let number = word.trim_start_matches(['<', '>', '=', '^', '~']);
            operator += &word[..word.len() - number.len()];
            if !number.is_empty() {
                let is_exact = operator.is_empty() && !number.contains(['x', 'X', '*']);
                let sign = if is_exact { "=".to_owned() } else { std::mem::take(&mut operator) };
                conditions.push(sign + &number.trim_start_matches('v').replace('_', "+"));
            }
        }
        VersionReq::parse(&conditions.join(",")).is_ok_and(|range| range.matches(version))
    };
    let wanted = wanted.split('@').next().unwrap_or_default();
    wanted.is_empty() || wanted.split("||").any(alternative)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_fit_as_helm_has_it() {
        let fitting = |wanted| fits(&Version::new(1, 4, 2), wanted);
        for wanted in [
            "1.4.2",
            "v1.4.2@sha256:00",
            "",
            "*",
            "1.x",
            "1.4",
            ">= 1.0.0 <2",
            "^1.2",
            "2.x || ~1.4",
        ] {
            assert!(fitting(wanted), "{wanted}");
        }
        for wanted in ["1.4.0", "1.3.x", ">=1.0.0, <1.4", "sha256:00"] {
            assert!(!fitting(wanted), "{wanted}");
        }
    }
}
