//! Counts the steps of a verification against `--budget`, and reports progress.

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Such as `searching ties`.
    pub stage: &'static str,
    pub steps: u64,
    pub budget: u64,
}

/// Called often. It cannot change the answer.
pub type Watcher<'a> = &'a (dyn Fn(Progress) + Sync);

pub struct StepBudget<'a> {
    progress: Progress,
    /// The number of steps at which the present stage ends.
    stage_end: u64,
    watcher: Watcher<'a>,
}

impl<'a> StepBudget<'a> {
    pub fn new(budget: u64, watcher: Watcher<'a>) -> Self {
        Self { progress: Progress { stage: "", steps: 0, budget }, stage_end: budget, watcher }
    }

    /// Starts a stage that may spend one in `shares` of the steps that are left.
    pub fn begin(&mut self, stage: &'static str, shares: u64) {
        let Progress { steps, budget, .. } = self.progress;
        self.stage_end = steps + budget.saturating_sub(steps) / shares;
        self.progress.stage = stage;
        (self.watcher)(self.progress);
    }

    /// Leaves the present stage one in `shares` of what it had left.
    pub fn shorten(&mut self, shares: u64) {
        self.stage_end -= self.left() - self.left() / shares;
    }

    pub fn spend(&mut self, steps: u64) {
        self.progress.steps = self.progress.steps.saturating_add(steps);
        (self.watcher)(self.progress);
    }

    /// What the present stage may still spend.
    pub fn left(&self) -> u64 {
        self.stage_end.saturating_sub(self.progress.steps)
    }

    pub fn spent(&self) -> u64 {
        self.progress.steps
    }
}
