//! Runs the binary and reads what it used from the kernel.

use std::path::Path;
use std::process::{Command, Stdio};

use wait4::Wait4;

/// A quick command is run again until this much CPU time is spent, and the median counts.
const ENOUGH_SECONDS: f64 = 1.0;
const MOST_RUNS: usize = 21;

pub struct Used {
    /// User and system time, over all threads.
    pub cpu_seconds: f64,
    pub peak_mib: u64,
    pub status: i32,
}

pub const THIS_BUILD: &str = env!("CARGO_BIN_EXE_ha-rules");

/// `{}` in `command` stands for the input.
pub fn measure(binary: &str, command: &str, input: &Path) -> Used {
    let mut runs: Vec<Used> = Vec::new();
    let spent = |runs: &[Used]| runs.iter().map(|run| run.cpu_seconds).sum::<f64>();
    while runs.len() < MOST_RUNS && spent(&runs) < ENOUGH_SECONDS {
        runs.push(run_once(binary, command, input));
    }
    runs.sort_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
    runs.swap_remove((runs.len() - 1) / 2)
}

pub fn run_once(binary: &str, command: &str, input: &Path) -> Used {
    let words = shlex::split(command).expect("balanced quotes");
    let used = Command::new(binary)
        .args(words.iter().map(|word| word.replace("{}", &input.to_string_lossy())))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .and_then(Wait4::wait4)
        .expect("the binary to run");
    Used {
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        peak_mib: used.rusage.maxrss >> 20,
        status: used.status.code().expect("an exit status"),
    }
}
