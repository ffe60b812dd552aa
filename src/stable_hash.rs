//! Hashes that are the same in every run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// Mixed well enough for sums of them to stand for sets. It may change with the compiler, so it is never stored.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// FNV-1a, then the SplitMix64 finaliser so that every bit of the result is usable. Stored scenarios and
/// uploaded fingerprints rely on it being the same on every machine and in every release.
pub fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mut hash = bytes.into_iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}
