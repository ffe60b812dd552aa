//! Runs Helm and Kustomize on a copy of just the files that they need, once for equal inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tempfile::TempDir;

use crate::finding::RenderReason;
use crate::progress::Task;
use crate::source::{self, InputError};
use crate::workspace::interrupt::InterruptGuard;
use crate::workspace::process::{self, Limits, Program, RunError};

pub const LIMITS: Limits = Limits { time: Duration::from_secs(120), output_bytes: 256 << 20 };
/// Of one job.
pub const MOST_FILES: usize = 50_000;
const MOST_COPIED_BYTES: u64 = 512 << 20;
const MOST_JOBS: usize = 20_000;
const RENDERING: &str = "Rendering with Helm and Kustomize";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tool {
    Helm,
    Kustomize,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Content {
    /// Of the file at this real path.
    Copy(PathBuf),
    Text(String),
}

/// By their paths in the job's working folder.
pub type Files = BTreeMap<PathBuf, Content>;

#[derive(PartialEq, Eq, Hash)]
pub struct Job {
    pub tool: Tool,
    pub arguments: Vec<String>,
    pub files: Files,
}

#[derive(Clone)]
pub enum JobError {
    /// It may quote values, so it is never shown.
    Failed {
        stderr: Arc<str>,
    },
    Other(RenderReason),
}

type Download = Result<PathBuf, RenderReason>;
type Output = Result<Arc<str>, JobError>;

pub struct Tools {
    outputs: Mutex<FxHashMap<Arc<Job>, Arc<OnceLock<Output>>>>,
    downloads: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Download>>>>,
    /// Why the whole command cannot go on.
    fatal: OnceLock<InputError>,
    finished: AtomicUsize,
    task: Task,
}

impl Tools {
    pub fn new() -> Self {
        let (outputs, downloads, fatal, finished) = Default::default();
        Self { outputs, downloads, fatal, finished, task: Task::new(RENDERING) }
    }

    pub fn check(&self) -> source::Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }

    /// Ends the command with this error. The reason that is returned is never shown.
    pub fn stop(&self, error: InputError) -> RenderReason {
        self.fatal.get_or_init(|| error);
        RenderReason::Stopped
    }

    /// With the user's whole environment. Kustomize's ends in `build`.
    pub fn command(&self, tool: Tool) -> Result<Command, RenderReason> {
        let found = match (tool, Program::find("kustomize"), Program::find("kubectl")) {
            (Tool::Helm, ..) => {
                Program::require("helm", "--render", "https://helm.sh/docs/intro/install/")
                    .map(|helm| helm.command([""; 0]))
            }
            (_, None, Some(kubectl)) => Ok(kubectl.command(["kustomize"])),
            _ => Program::require(
                "kustomize",
                "--render",
                "https://kubectl.docs.kubernetes.io/installation/kustomize/",
            )
            .map(|kustomize| kustomize.command(["build"])),
        };
        found.map_err(|error| self.stop(error))
    }

    pub fn run(&self, job: Job) -> Output {
        let job = Arc::new(job);
        let mut outputs = self.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        if outputs.len() >= MOST_JOBS {
            self.stop(source::limits::passed("the number of renderings", MOST_JOBS));
        }
        let output = outputs.entry(job.clone()).or_default().clone();
        drop(outputs);
        output.get_or_init(|| self.run_now(&job)).clone()
    }

    /// Tries each entry of the cache once, however many want it.
    pub fn download_once(&self, entry: &Path, download: impl FnOnce() -> Download) -> Download {
        let mut downloads = self.downloads.lock().unwrap_or_else(PoisonError::into_inner);
        let result = downloads.entry(entry.to_owned()).or_default().clone();
        drop(downloads);
        result
            .get_or_init(|| {
                let _task = Task::new("Downloading charts and bases");
                download()
            })
            .clone()
    }

    fn run_now(&self, job: &Job) -> Output {
        let guard = InterruptGuard::new();
        let size = |path: &PathBuf| path.metadata().map_or(0, |file| file.len());
        let copied =
            job.files.values().map(|it| if let Content::Copy(path) = it { size(path) } else { 0 });
        if guard.is_interrupted() || self.fatal.get().is_some() {
            return Err(JobError::Other(RenderReason::Stopped));
        }
        if copied.sum::<u64>() > MOST_COPIED_BYTES {
            return Err(past_limit(MOST_COPIED_BYTES >> 20, "MiB of files"));
        }
        let mut command = self.command(job.tool).map_err(JobError::Other)?;
        let folder = write_files(&job.files).map_err(|error| self.job_error(error.into()))?;
        isolate(command.args(&job.arguments), folder.path());
        let output = process::run(command, LIMITS).map_err(|error| self.job_error(error));
        let finished = self.finished.fetch_add(1, Ordering::Relaxed) + 1;
        self.task.say(format_args!("{RENDERING}: {finished} done"));
        Ok(String::from_utf8_lossy(&output?).into())
    }

    pub fn job_error(&self, error: RunError) -> JobError {
        match error {
            RunError::Failed { stderr, .. } => JobError::Failed { stderr: stderr.into() },
            RunError::Io(error) => {
                let message = format!("cannot run Helm or Kustomize: {}", source::cause_of(&error));
                JobError::Other(self.stop(InputError::new(message)))
            }
            RunError::TimedOut => past_limit(LIMITS.time.as_secs(), "seconds"),
            RunError::TooMuchOutput => past_limit(LIMITS.output_bytes >> 20, "MiB of output"),
            RunError::Interrupted => JobError::Other(RenderReason::Stopped),
        }
    }
}

fn past_limit(most: u64, what: &str) -> JobError {
    JobError::Other(RenderReason::past_limit(most, &format!("{what} for one run of a program")))
}

/// The folder is readable by its owner alone, since values may be secret.
pub fn write_files(files: &Files) -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("ha-rules-").tempdir()?;
    for (path, content) in files {
        let path = folder.path().join(path);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        match content {
            Content::Copy(from) => drop(std::fs::copy(from, path)?),
            Content::Text(text) => std::fs::write(path, text)?,
        }
    }
    Ok(folder)
}

/// Hides the user's plugins, logins and cluster, and lets `git` reach nothing.
fn isolate(command: &mut Command, folder: &Path) {
    // Version managers need these to find the real program.
    const KEPT: [&str; 6] = ["PATH", "HOME", "SYSTEMROOT", "ASDF_", "MISE_", "AQUA_"];
    let is_kept =
        |name: &str| KEPT.iter().any(|it| name == *it || it.ends_with('_') && name.starts_with(it));
    let kept =
        std::env::vars_os().filter(|(name, _)| is_kept(&name.to_string_lossy().to_uppercase()));
    command.current_dir(folder).env_clear().envs(kept).env("GIT_ALLOW_PROTOCOL", "none");
    for name in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECONFIG"] {
        command.env(name, folder.join("unused").join(name));
    }
    command.env("TMPDIR", folder);
}
