//! The words for notes about comparing two sides.

use crate::finding::DiffNote;

pub fn note(note: &DiffNote) -> String {
    match note {
        DiffNote::EmptyBase => "The base has nothing that is recognised, so everything is new",
        DiffNote::BaseDoesNotParse => {
            "The base could not be read, so nothing was compared, and every finding counts as new"
        }
        DiffNote::UnderBothSides => "These are not in the base, and were read under both sides",
        DiffNote::SubmodulesMissing => {
            "These submodules lack the commit that the base names, so their content counts as new. \
             `git fetch --unshallow` in each would get it"
        }
        DiffNote::NotCheckedBefore => "These were not checked in the base, so no grade is compared",
        DiffNote::Unconfirmed => {
            "The grades of these differed with one way of breaking the scheduler's ties and not \
             again with others, so they count as unchanged"
        }
        DiffNote::FindingsByChance => {
            "Only one side has a finding about these, but they were not edited, and the other side \
             does the same to them with other ties"
        }
        DiffNote::ColumnOnOneSide => {
            "Only one side has these columns of `ha-rules impact`, so they are not compared"
        }
    }
    .to_owned()
}
