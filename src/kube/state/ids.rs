//! Typed positions in the cluster's tables.

macro_rules! ids {
    ($($id:ident),* $(,)?) => {$(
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

    )*};
}

ids!(NodeId, PodId, WorkloadId, PdbId, ClassId, QueryId, CarriedId, KeyId, TemplateId);
