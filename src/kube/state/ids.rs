//! Typed positions in the cluster's tables.

use std::ops::{Index, IndexMut};

use super::pod_index::{Carried, Query};
use super::topology::Key;
use super::{Class, NodeState, PdbState, PodState, WorkloadState};

macro_rules! ids {
    ($($id:ident => $row:ty),* $(,)?) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            /// The input's limits keep every table far below `u32::MAX` rows.
            pub const fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Vec<$row> {
            type Output = $row;

            fn index(&self, id: $id) -> &$row {
                &self[id.index()]
            }
        }

        impl IndexMut<$id> for Vec<$row> {
            fn index_mut(&mut self, id: $id) -> &mut $row {
                &mut self[id.index()]
            }
        }
    )*};
}

ids! {
    NodeId => NodeState,
    PodId => PodState,
    WorkloadId => WorkloadState,
    PdbId => PdbState,
    ClassId => std::sync::Arc<Class>,
    QueryId => Query,
    CarriedId => Carried,
    KeyId => Key,
}
