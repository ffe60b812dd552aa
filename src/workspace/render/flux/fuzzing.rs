//! What the fuzz target for variables calls.

use super::objects::Objects;
use super::substitute::Variables;
use crate::workspace::render::tree::Tree;
use crate::workspace::render::yaml;

/// Gives each document the variables of the first, a Flux Kustomization. No value may break out of
/// its place: the result is one document again.
pub fn substitute(text: &str) {
    let Some(documents) = Tree::parse_output(text) else { return };
    let mut objects = Objects::default();
    documents.iter().for_each(|(document, _)| objects.add(document));
    let Some((flux, _)) = documents.first() else { return };
    let Some(variables) = Variables::for_kustomization(&objects, flux) else { return };
    for (mut document, _) in documents {
        if variables.substitute_in(&mut document).is_ok() {
            let written = yaml::text([&document]);
            assert!(Tree::parse_output(&written).is_none_or(|again| again.len() <= 1));
        }
    }
}
