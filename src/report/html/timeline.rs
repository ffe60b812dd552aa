//! Things that change from step to step. Each version is drawn once, for all the steps it lasts.

use std::fmt;

/// A run of steps, written `2-4` for the page's script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    first: usize,
    last: usize,
}

impl Steps {
    pub fn only(step: usize) -> Self {
        Self { first: step, last: step }
    }

    pub fn includes(self, step: usize) -> bool {
        (self.first..=self.last).contains(&step)
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

pub struct Timeline<T> {
    pub versions: Vec<(Steps, T)>,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self { versions: Vec::new() }
    }
}

impl<T: PartialEq> Timeline<T> {
    /// Steps come in order. One that is passed over has no version.
    pub fn record(&mut self, step: usize, value: T) {
        if !self.prolong(step, |latest| *latest == value) {
            self.versions.push((Steps::only(step), value));
        }
    }

    /// Lets the version of the step before stand for this one too, if it `lasts`.
    pub fn prolong(&mut self, step: usize, lasts: impl FnOnce(&T) -> bool) -> bool {
        let latest = self.versions.last_mut();
        let lasting = latest.filter(|(steps, value)| steps.last + 1 == step && lasts(value));
        lasting.map(|(steps, _)| steps.last = step).is_some()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.versions.iter().map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_lasts_until_it_changes_or_a_step_lacks_it() {
        let mut timeline = Timeline::default();
        for (step, value) in [(0, 'a'), (1, 'a'), (2, 'b'), (4, 'b')] {
            timeline.record(step, value);
        }
        let spans: Vec<_> = timeline.versions.iter().map(|(s, v)| format!("{s}{v}")).collect();
        assert_eq!(spans, ["0-1a", "2-2b", "4-4b"]);
    }
}
