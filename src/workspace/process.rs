//! Runs the user's own programs, within limits. No other file starts a process.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::interrupt::InterruptGuard;
use crate::source::{InputError, Result};

const POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Of each stream.
    pub output_bytes: u64,
}

#[derive(Debug)]
pub enum RunError {
    /// Its standard error may quote secrets, so think before showing it.
    Failed {
        stdout: Vec<u8>,
        stderr: String,
    },
    TimedOut,
    TooMuchOutput,
    /// The program is about to end, once every [`InterruptGuard`] is dropped.
    Interrupted,
    Io(io::Error),
}

impl From<io::Error> for RunError {
    fn from(error: io::Error) -> Self {
        RunError::Io(error)
    }
}

/// A program that is installed.
#[derive(Clone)]
pub struct Program(PathBuf);

impl Program {
    /// Looks only in the absolute folders of `PATH`, so that a checkout cannot supply the program.
    pub fn find(name: &str) -> Option<Self> {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let folders = std::env::var_os("PATH")?;
        let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(&file));
        paths.find(|path| path.is_absolute() && path.is_file()).map(Self)
    }

    /// `needed_by` is the flag, and `install` the address of the instructions.
    pub fn require(name: &str, needed_by: &str, install: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| {
            InputError::new(format!("{needed_by} needs `{name}`, which is not on PATH"))
                .help(format!("install it as {install} describes"))
        })
    }

    /// With the user's whole environment, logins included.
    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new(&self.0);
        command.args(arguments);
        command
    }
}

/// Returns what the command wrote to standard output. It gets no standard input.
pub fn run(mut command: Command, limits: Limits) -> Result<Vec<u8>, RunError> {
    let guard = InterruptGuard::new();
    // Files without a name, unlike pipes, need no reading thread, and no grandchild can hold them up.
    let streams = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdin(Stdio::null()).stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
    let mut child = command.spawn()?;
    let ended = wait(&mut child, &streams, limits, &guard);
    if ended.is_err() {
        // It may have ended by itself meanwhile.
        let _ = child.kill();
        child.wait()?;
    }
    let [stdout, stderr] = streams;
    match ended? {
        true => Ok(read_whole(stdout)?),
        false => {
            let stderr = String::from_utf8_lossy(&read_whole(stderr)?).into();
            Err(RunError::Failed { stdout: read_whole(stdout)?, stderr })
        }
    }
}

/// Whether the child succeeded.
fn wait(
    child: &mut Child,
    streams: &[File],
    limits: Limits,
    guard: &InterruptGuard,
) -> Result<bool, RunError> {
    let deadline = Instant::now() + limits.time;
    loop {
        let status = child.try_wait()?;
        for stream in streams {
            if stream.metadata()?.len() > limits.output_bytes {
                return Err(RunError::TooMuchOutput);
            }
        }
        match status {
            _ if guard.is_interrupted() => return Err(RunError::Interrupted),
            Some(status) => return Ok(status.success()),
            None if Instant::now() > deadline => return Err(RunError::TimedOut),
            None => std::thread::sleep(POLL),
        }
    }
}

fn read_whole(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, milliseconds: u64) -> Result<Vec<u8>, RunError> {
        let limits = Limits { time: Duration::from_millis(milliseconds), output_bytes: 1000 };
        run(Program::find("sh").unwrap().command(["-c", script]), limits)
    }

    #[test]
    fn output_and_failure_are_told_apart() {
        assert_eq!(shell("echo out; echo err >&2", 60_000).unwrap(), b"out\n");
        let failed = shell("echo err >&2; exit 1", 60_000);
        assert!(matches!(failed, Err(RunError::Failed { stderr, .. }) if stderr == "err\n"));
    }

    #[test]
    fn a_program_past_a_limit_is_ended() {
        assert!(matches!(shell("exec sleep 600", 20), Err(RunError::TimedOut)));
        assert!(matches!(shell("exec yes", 60_000), Err(RunError::TooMuchOutput)));
    }
}
