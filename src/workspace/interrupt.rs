//! Delays Ctrl-C until temporary files, child processes and the progress line are gone.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

#[derive(Default)]
struct Delays {
    guards: usize,
    /// That of the [`InterruptWatch`].
    clean_up: Option<fn()>,
}

#[derive(Default)]
struct State {
    delays: Mutex<Delays>,
    ends_at_once: Arc<AtomicBool>,
    /// The signal that arrived, or 0.
    pending: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State::default();
    for &signal in SIGNALS {
        // If a handler cannot be set, the signal keeps its usual effect.
        let _ = flag::register_conditional_default(signal, state.ends_at_once.clone());
        let _ = flag::register_usize(signal, state.pending.clone(), signal as usize);
    }
    state
});

fn delays() -> MutexGuard<'static, Delays> {
    STATE.delays.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Delays {
    /// Unless a guard lives, lets a signal that has arrived end the program.
    fn release(&self) {
        if self.guards == 0 {
            STATE.ends_at_once.store(self.clean_up.is_none(), SeqCst);
            if let signal @ 1.. = STATE.pending.load(SeqCst) {
                self.clean_up.into_iter().for_each(|clean_up| clean_up());
                let _ = low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}

/// While one lives, a signal is only recorded. It ends the program when the last one is dropped,
/// so create the guard before the things that it protects.
pub struct InterruptGuard(());

impl InterruptGuard {
    pub fn new() -> Self {
        let mut delays = delays();
        delays.guards += 1;
        STATE.ends_at_once.store(false, SeqCst);
        Self(())
    }

    pub fn is_interrupted(&self) -> bool {
        STATE.pending.load(SeqCst) != 0
    }
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        let mut delays = delays();
        delays.guards -= 1;
        delays.release();
    }
}

/// While it lives, a signal waits for the next [`Self::poll`] or the end of a guard.
pub struct InterruptWatch(());

impl InterruptWatch {
    /// `clean_up` runs just before a signal ends the program.
    pub fn new(clean_up: fn()) -> Self {
        let mut delays = delays();
        delays.clean_up = Some(clean_up);
        delays.release();
        Self(())
    }

    pub fn poll(&self) {
        delays().release();
    }
}

impl Drop for InterruptWatch {
    fn drop(&mut self) {
        let mut delays = delays();
        delays.clean_up = None;
        delays.release();
    }
}
