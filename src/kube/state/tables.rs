//! Each table can be indexed only by its own kind of id.

use std::ops::{Index, IndexMut};

use super::pod_index::{Carried, Query};
use super::topology::Key;
use super::{
    CarriedId, Class, ClassId, KeyId, NodeId, NodeState, PdbId, PdbState, PodId, PodState, QueryId,
    WorkloadId, WorkloadState,
};

macro_rules! tables {
    ($($id:ident => $row:ty),* $(,)?) => {$(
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

tables! {
    NodeId => NodeState,
    PodId => PodState,
    WorkloadId => WorkloadState,
    PdbId => PdbState,
    ClassId => std::sync::Arc<Class>,
    QueryId => Query,
    CarriedId => Carried,
    KeyId => Key,
}
