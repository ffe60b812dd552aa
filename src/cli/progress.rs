//! A line on the terminal that shows how far a long run has got, whatever the command.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::progress;
use crate::workspace::InterruptWatch;

/// A run shorter than this shows nothing.
const FIRST_PAUSE: Duration = Duration::from_millis(700);
const PAUSE: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";
/// Between these, the terminal cuts a line that is too wide. One that wraps could not be erased.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// What the line shows now.
static LINE: Mutex<String> = Mutex::new(String::new());

/// Shows the latest task on standard error while `work` runs, if that is a terminal.
pub fn show_during<R>(work: impl FnOnce() -> R) -> R {
    if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return work();
    }
    progress::watch();
    let (running, ended) = mpsc::channel::<()>();
    let redraw = move || {
        let (start, mut pause, mut watch) = (Instant::now(), FIRST_PAUSE, None);
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            // The lock is kept, so that nothing is drawn again.
            watch.get_or_insert_with(|| InterruptWatch::new(|| std::mem::forget(erase()))).poll();
            drop(draw(&text(progress::latest(), start.elapsed())));
            pause = PAUSE;
        }
        drop(erase());
    };
    thread::scope(|scope| {
        let _running = running;
        // Progress that cannot be shown is no reason to stop.
        let _ = thread::Builder::new().spawn_scoped(scope, redraw);
        work()
    })
}

/// The line stays away for as long as the guard lives, so that other output does not run into it.
pub fn erase() -> MutexGuard<'static, String> {
    draw("")
}

fn text(task: Option<String>, elapsed: Duration) -> String {
    match task.as_deref().unwrap_or("Working") {
        "" => String::new(),
        task => format!("{task} ({:.0} s)", elapsed.as_secs_f32()),
    }
}

fn draw(text: &str) -> MutexGuard<'static, String> {
    let mut line = LINE.lock().unwrap_or_else(PoisonError::into_inner);
    if *line != text {
        let _ = io::stderr().write_all(format!("{ERASE_LINE}{WRAP_OFF}{text}{WRAP_ON}").as_bytes());
        text.clone_into(&mut line);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_without_a_task_is_shown_and_a_silent_task_is_not() {
        let shown = |task: Option<&str>| text(task.map(str::to_owned), Duration::from_millis(2100));
        assert_eq!(shown(Some("Running checks: 3 of 26")), "Running checks: 3 of 26 (2 s)");
        assert_eq!(shown(None), "Working (2 s)");
        assert_eq!(shown(Some("")), "");
    }
}
