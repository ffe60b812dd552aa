//! Runs `kubectl`, and tells why it failed. Its own messages are never shown: they can quote the
//! kubeconfig, or whatever a login plugin printed.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use crate::finding::InputReason;
use crate::source::{self, InputError, Result, limits};
use crate::words;
use crate::workspace::process::{self, Limits, Program, RunError};

const INSTALL: &str = "https://kubernetes.io/docs/tasks/tools/";
const FORBIDDEN: &str = "Error from server (Forbidden): ";

/// Words of kubectl's messages, and what they mean. The first match counts.
const CAUSES: &[(&[&str], &str)] = &[
    (&["error loading config file"], "the kubeconfig is not valid"),
    (&["error: stat "], "the kubeconfig does not exist"),
    (&["context was not found", "error: context \""], "the kubeconfig has no such context"),
    (&["no server found", "has no server defined"], "the context names no server"),
    // Where kubectl goes when nothing is configured.
    (&["localhost:8080"], "kubectl has no current context"),
    (&["getting credentials"], "the login plugin of the kubeconfig failed"),
    (&["must be logged in", "provide credentials"], "the API server did not accept the login"),
    (&["Please enter Username"], "the context has no login"),
    (&["x509:", "tls:"], "the TLS connection to the API server failed"),
    (&["no such host", "dial tcp: lookup"], "the host name of the API server was not found"),
    (&["was refused", "connection refused"], "the API server refused the connection"),
    (&["no route to host", "network is unreachable"], "there is no route to the API server"),
    (&["timeout\n", "deadline exceeded"], "the API server did not answer in time"),
    (&["(Forbidden)"], "the API server forbids it"),
];

/// Which cluster to read. `kubectl` decides what is left open.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub context: Option<&'a str>,
    pub kubeconfig: Option<&'a Path>,
}

pub struct Kubectl {
    program: Program,
    flags: Vec<OsString>,
}

pub struct Reply {
    pub stdout: String,
    /// `None` if it succeeded.
    stderr: Option<String>,
    /// As the user would type it.
    command: String,
}

impl Kubectl {
    pub fn new(Cluster { context, kubeconfig }: Cluster) -> Result<Self> {
        let given =
            [("--context", context.map(Path::new)), ("--kubeconfig", kubeconfig)].into_iter();
        let flags = given.filter_map(|(flag, value)| Some([flag.into(), value?.into()])).flatten();
        Ok(Self {
            program: Program::require("kubectl", "--live", INSTALL)?,
            flags: flags.collect(),
        })
    }

    /// `--request-timeout` cannot serve as the limit: with it, kubectl ignores a pod's own login.
    pub fn run(&self, arguments: &[&str], time: Duration) -> Result<Reply> {
        let all = arguments.iter().map(OsString::from).chain(self.flags.clone()).collect_vec();
        let typed = all.iter().map(|word| words::shell_word(&word.to_string_lossy())).join(" ");
        let command = format!("kubectl {typed}");
        let limits = Limits { time, output_bytes: limits::FILE_BYTES as u64 };
        let (stdout, stderr) = match process::run(self.program.command(all), limits) {
            Ok(stdout) => (stdout, None),
            Err(RunError::Failed { stdout, stderr }) => (stdout, Some(stderr)),
            Err(RunError::TimedOut) => {
                let cause = format!("there was no answer within {} seconds", time.as_secs());
                return Err(failure(&cause, &command));
            }
            Err(RunError::TooMuchOutput) => {
                return Err(limits::passed("the size of the cluster's dump", "1 GiB")
                    .help("save the dump in several files, and pass those instead of --live"));
            }
            Err(RunError::Interrupted) => return Err(InputError::new("interrupted")),
            Err(RunError::Io(error)) => {
                let cause = source::cause_of(&error);
                return Err(InputError::new(format!("cannot run kubectl: {cause}")));
            }
        };
        let stdout = String::from_utf8(stdout)
            .map_err(|_| failure("the output of kubectl is not text", &command))?;
        Ok(Reply { stdout, stderr, command })
    }
}

fn failure(cause: &str, command: &str) -> InputError {
    InputError::new(format!("cannot read the cluster: {cause}"))
        .help(format!("run `{command}` to see what kubectl says"))
}

impl Reply {
    pub fn into_stdout(self) -> Result<String> {
        if self.stderr.is_some() { Err(self.error()) } else { Ok(self.stdout) }
    }

    /// What a `get` left out, provided that it has all the rest. Empty if it succeeded.
    pub fn forbidden_resources(&self) -> Option<Vec<String>> {
        let Some(stderr) = &self.stderr else { return Some(Vec::new()) };
        let errors = stderr.lines().filter(|line| !is_warning_or_log(line));
        let names = errors.map(|line| {
            Some(line.strip_prefix(FORBIDDEN)?.split_once(" is forbidden")?.0.to_owned())
        });
        names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
    }

    /// Why the server did not list a resource. It is an error if the server was not reached.
    pub fn refusal(&self) -> Result<InputReason> {
        let says = |words| self.stderr().contains(words);
        if says(FORBIDDEN) {
            Ok(InputReason::KindForbidden)
        } else if says("Error from server") || says("doesn't have a resource type") {
            Ok(InputReason::KindNotListed)
        } else {
            Err(self.error())
        }
    }

    fn stderr(&self) -> &str {
        self.stderr.as_deref().unwrap_or_default()
    }

    fn error(&self) -> InputError {
        let known =
            CAUSES.iter().find(|(signs, _)| signs.iter().any(|it| self.stderr().contains(it)));
        failure(known.map_or("kubectl failed", |(_, cause)| cause), &self.command)
    }
}

fn is_warning_or_log(line: &str) -> bool {
    line.is_empty() || line.starts_with("Warning: ") || source::is_log_line(line)
}
