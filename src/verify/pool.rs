//! Plays scenarios on all cores, with results that do not depend on how many there are.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// A settled cluster, and as many copies of it as were ever in use at once.
pub struct Pool<'a, W> {
    original: &'a W,
    idle: Mutex<Vec<W>>,
}

impl<'a, W: Clone + Send + Sync> Pool<'a, W> {
    pub fn new(original: &'a W) -> Self {
        Self { original, idle: Mutex::default() }
    }

    /// Runs `work` on a copy, which it must leave as it was.
    pub fn with_copy<R>(&self, work: impl FnOnce(&mut W) -> R) -> R {
        let spare = self.idle().pop();
        let mut copy = spare.unwrap_or_else(|| self.original.clone());
        let result = work(&mut copy);
        self.idle().push(copy);
        result
    }

    /// The results are in the order of the items.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut W, &T) -> R + Sync,
    ) -> Vec<R> {
        items.par_iter().map(|item| self.with_copy(|copy| work(copy, item))).collect()
    }

    fn idle(&self) -> MutexGuard<'_, Vec<W>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
