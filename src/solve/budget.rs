//! Counts work in steps, so that where a search gives up never depends on the clock.

/// The steps that a search may still take.
pub struct Budget {
    left: u64,
}

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self { left: steps }
    }

    pub fn spend(&mut self, steps: usize) {
        self.left = self.left.saturating_sub(steps as u64);
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0
    }

    /// Runs `work` on a quarter of what is left, so that one hard question cannot starve the rest.
    pub fn with_share<T>(&mut self, work: impl FnOnce(&mut Budget) -> T) -> T {
        let mut share = Budget::new(self.left.div_ceil(4));
        self.left -= share.left;
        let result = work(&mut share);
        self.left += share.left;
        result
    }
}
