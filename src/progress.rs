//! What the program is busy with, for `cli` to show on a terminal. Nothing here can reach an answer.

use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

type Text = Arc<Mutex<String>>;

/// The tasks under way, latest last, each with whether it hides later ones. `None` while nobody
/// watches.
static TASKS: Mutex<Option<Vec<(Text, bool)>>> = Mutex::new(None);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has tasks say what they do from now on.
pub fn watch() {
    locked(&TASKS).get_or_insert_default();
}

/// What the latest task says, if any is under way. Empty if nothing may be shown.
pub fn latest() -> Option<String> {
    let tasks = locked(&TASKS);
    let (text, _) = tasks.as_ref()?.iter().find_or_last(|(_, hides)| *hides)?;
    Some(locked(text).clone())
}

/// Work that is under way until this is dropped. Its words are our own, never the user's text.
#[must_use]
pub struct Task(Option<Text>);

impl Task {
    pub fn new(doing: &'static str) -> Self {
        Self::start(doing, false)
    }

    /// For work of many short tasks, which would only flicker.
    pub fn hiding_its_parts(doing: &'static str) -> Self {
        Self::start(doing, true)
    }

    fn start(doing: &'static str, hides: bool) -> Self {
        Self(locked(&TASKS).as_mut().map(|tasks| {
            let text = Arc::new(Mutex::new(doing.to_owned()));
            tasks.push((text.clone(), hides));
            text
        }))
    }

    /// For waiting on another program, which may be asking for a password on the same terminal.
    pub fn silent() -> Self {
        Self::new("")
    }

    pub fn say(&self, words: fmt::Arguments) {
        if let Some(mut text) = self.0.as_deref().map(locked) {
            text.clear();
            // Writing to a string cannot fail.
            let _ = text.write_fmt(words);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(own) = &self.0 {
            locked(&TASKS)
                .iter_mut()
                .for_each(|all| all.retain(|(text, _)| !Arc::ptr_eq(text, own)));
        }
    }
}

/// The items, as a task that says which of them it is at.
pub fn counted<I>(doing: &'static str, items: I) -> impl Iterator<Item = I::Item>
where
    I: IntoIterator<IntoIter: ExactSizeIterator>,
{
    let (task, items) = (Task::new(doing), items.into_iter());
    let all = items.len();
    items.zip(1..).map(move |(item, at): (_, usize)| {
        task.say(format_args!("{doing}: {at} of {all}"));
        item
    })
}
