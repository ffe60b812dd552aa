//! A line on the terminal that shows how far a long run has got.

use std::fmt;
use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::output;
use crate::verify::Progress;

/// A run shorter than this shows nothing.
const FIRST_PAUSE: Duration = Duration::from_millis(700);
const PAUSE: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

/// Drawn on standard error if that is a terminal, and erased when dropped.
pub struct ProgressLine(Option<Mutex<Drawing>>);

struct Drawing {
    due: Instant,
    is_drawn: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        let drawing = Drawing { due: Instant::now() + FIRST_PAUSE, is_drawn: false };
        Self(io::stderr().is_terminal().then(|| Mutex::new(drawing)))
    }

    pub fn show(&self, Progress { stage, steps, budget }: Progress) {
        let percent = (u128::from(steps) * 100 / u128::from(budget.max(1))).min(100);
        self.show_text(format_args!("{stage}: {percent}% of the budget is spent"));
    }

    pub fn show_rendered(&self, count: usize) {
        self.show_text(format_args!("Rendering with Helm and Kustomize: {count} done"));
    }

    pub fn show_text(&self, text: fmt::Arguments) {
        let Some(Ok(mut drawing)) = self.0.as_ref().map(Mutex::lock) else { return };
        let now = Instant::now();
        if now >= drawing.due {
            *drawing = Drawing { due: now + PAUSE, is_drawn: true };
            draw(&text.to_string());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.0.as_mut().is_some_and(|it| it.get_mut().is_ok_and(|it| it.is_drawn)) {
            draw("");
        }
    }
}

fn draw(text: &str) {
    // Progress that cannot be shown is no reason to stop.
    let _ = output::write(io::stderr(), &format!("{ERASE_LINE}{text}"));
}
