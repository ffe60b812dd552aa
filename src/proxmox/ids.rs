//! Typed indices. Nodes and resources are numbered in byte order of their names, which is the
//! order in which Proxmox visits them and breaks ties.

use std::ops::{Index, IndexMut};

macro_rules! typed_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The limits on input size keep every index far below `u32::MAX`.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            pub fn all(count: usize) -> impl Iterator<Item = Self> + Clone {
                (0..count).map(Self::new)
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

typed_index!(
    /// A member of the cluster.
    NodeId
);
typed_index!(
    /// A guest, whether or not HA manages it.
    ResourceId
);
typed_index!(
    /// An enabled rule.
    RuleId
);
typed_index!(
    /// A set of connected positive rules.
    GroupId
);
