//! Delays Ctrl-C until temporary files and child processes are gone.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

#[derive(Default)]
struct State {
    guards: Mutex<usize>,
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

/// While one lives, a signal is only recorded. It ends the program when the last one is dropped,
/// so create the guard before the things that it protects.
pub struct InterruptGuard(());

impl InterruptGuard {
    pub fn new() -> Self {
        let mut guards = STATE.guards.lock().unwrap_or_else(PoisonError::into_inner);
        *guards += 1;
        STATE.ends_at_once.store(false, SeqCst);
        Self(())
    }

    pub fn is_interrupted(&self) -> bool {
        STATE.pending.load(SeqCst) != 0
    }
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        let mut guards = STATE.guards.lock().unwrap_or_else(PoisonError::into_inner);
        *guards -= 1;
        if *guards == 0 {
            STATE.ends_at_once.store(true, SeqCst);
            if self.is_interrupted() {
                let _ = low_level::emulate_default_handler(STATE.pending.load(SeqCst) as i32);
            }
        }
    }
}
