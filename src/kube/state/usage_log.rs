//! The nodes that lately changed their usage, failed or came back, so that a cache can catch up with just those.

use super::NodeId;

/// For each node, how many changes are remembered.
const DEPTH: usize = 128;

/// Each change names the state that it was made in. So after a rollback the log branches, and the
/// scenarios that were played between two states do not count as differences.
#[derive(Clone, Debug, Default)]
pub struct UsageLog {
    forgotten: usize,
    /// State number `forgotten + 1` came from the first.
    changes: Vec<(NodeId, usize)>,
    now: usize,
}

impl UsageLog {
    /// The number of the present state.
    pub fn now(&self) -> usize {
        self.now
    }

    /// The nodes that may differ from that state, if they are still known and fewer than `most`.
    pub fn since(&self, then: usize, most: usize) -> Option<Vec<NodeId>> {
        let (mut ends, mut nodes) = ([then, self.now], Vec::new());
        for _ in 0..most {
            if ends[0] == ends[1] {
                return Some(nodes);
            }
            let later = &mut ends[usize::from(ends[1] > ends[0])];
            let &(node, before) = self.changes.get(later.checked_sub(self.forgotten + 1)?)?;
            *later = before;
            if nodes.last() != Some(&node) {
                nodes.push(node);
            }
        }
        None
    }

    pub(super) fn push(&mut self, node: NodeId, nodes: usize) {
        if self.changes.len() >= 2 * DEPTH * nodes {
            self.changes.drain(..DEPTH * nodes);
            self.forgotten += DEPTH * nodes;
        }
        self.changes.push((node, self.now));
        self.now = self.forgotten + self.changes.len();
    }

    /// To be called once every node's usage is as it was in that state.
    pub(super) fn return_to(&mut self, state: usize) {
        self.now = state;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scenario_that_was_rolled_back_is_no_difference() {
        let mut log = UsageLog::default();
        log.push(NodeId::at(0), 4);
        let start = log.now();
        let mut ends = Vec::new();
        for node in 1..4 {
            log.return_to(start);
            log.push(NodeId::at(node), 4);
            ends.push(log.now());
        }
        assert_eq!(log.since(ends[0], 4), Some(vec![NodeId::at(3), NodeId::at(1)]));
        assert_eq!(log.since(0, 4), Some(vec![NodeId::at(3), NodeId::at(0)]));
        assert_eq!(log.since(0, 2), None);
    }
}
