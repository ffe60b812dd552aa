//! Matches a cluster against one required term of a cluster affinity.

use super::property;
use crate::fleet::model::{Cluster, PropertyRule, Term};
use crate::fleet::state::CycleError;
use crate::meta::{Located, Requirement};
use crate::source::Span;

/// The condition of a term that a cluster fails.
pub enum Miss<'a> {
    Label(&'a Located<Requirement>),
    Property(&'a Located<PropertyRule>),
}

impl Miss<'_> {
    pub fn span(&self) -> Span {
        match self {
            Miss::Label(rule) => rule.span,
            Miss::Property(rule) => rule.span,
        }
    }

    pub fn describe(&self, cluster: &Cluster) -> String {
        let (wanted, found) = match self {
            Miss::Label(rule) => (rule.to_string(), cluster.meta.labels.get(&rule.key)),
            Miss::Property(rule) => {
                (rule.to_string(), cluster.property(&rule.name).map(|it| &it.text))
            }
        };
        match found {
            Some(value) => format!("needs {wanted}, has `{value}`"),
            None => format!("needs {wanted}, has none"),
        }
    }
}

/// The first condition of the term that the cluster fails. An absent property fails them all.
pub fn first_miss<'t>(term: &'t Term, cluster: &Cluster) -> Result<Option<Miss<'t>>, CycleError> {
    let mut labels = term.labels.requirements.iter();
    if let Some(rule) = labels.find(|rule| !rule.matches(&cluster.meta.labels)) {
        return Ok(Some(Miss::Label(rule)));
    }
    for rule in &term.properties {
        let value = property::look_up(cluster, &rule.name, rule.span)?;
        if !value.is_some_and(|value| rule.accepts(value)) {
            return Ok(Some(Miss::Property(rule)));
        }
    }
    Ok(None)
}
