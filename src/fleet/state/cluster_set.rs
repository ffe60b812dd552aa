//! Some member clusters, with their number at hand.

use std::ops::Deref;

use fixedbitset::FixedBitSet;

use crate::fleet::model::ClusterId;

#[derive(Clone, Default)]
pub struct ClusterSet {
    bits: FixedBitSet,
    count: usize,
}

impl ClusterSet {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn insert(&mut self, cluster: ClusterId) {
        self.count += usize::from(!self.contains(cluster.index()));
        self.bits.grow_and_insert(cluster.index());
    }

    pub fn remove(&mut self, cluster: ClusterId) {
        if self.contains(cluster.index()) {
            self.bits.remove(cluster.index());
            self.count -= 1;
        }
    }
}

impl Deref for ClusterSet {
    type Target = FixedBitSet;

    fn deref(&self) -> &FixedBitSet {
        &self.bits
    }
}

impl FromIterator<ClusterId> for ClusterSet {
    fn from_iter<I: IntoIterator<Item = ClusterId>>(clusters: I) -> Self {
        let bits: FixedBitSet = clusters.into_iter().map(ClusterId::index).collect();
        Self { count: bits.count_ones(..), bits }
    }
}
