//! Notes about comparing two sides.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DiffNote {
    EmptyBase,
    /// About the places at which it does not.
    BaseDoesNotParse,
    /// About files.
    UnderBothSides,
    /// About their paths.
    SubmodulesMissing,
    /// About services.
    NotCheckedBefore,
    /// About services.
    Unconfirmed,
    /// About services.
    FindingsByChance,
    /// About columns of `impact`.
    ColumnOnOneSide,
}
