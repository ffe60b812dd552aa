//! Looks up a cluster's property, which can fail the whole cycle rather than the one cluster.

use crate::fleet::cluster::Cluster;
use crate::fleet::policy::RESOURCE_PREFIX;
use crate::meta::{Located, Quantity, Text};
use crate::source::Span;
use crate::words;

/// An error that ends a scheduling cycle before anything is picked.
#[derive(Clone, PartialEq)]
pub struct Abort {
    /// Where the policy asks for it.
    pub property: Located<Text>,
    /// The cluster and its value that is no quantity; `None` if the name itself is at fault.
    pub reading: Option<(Text, Located<Text>)>,
}

impl Abort {
    pub fn message(&self) -> String {
        let property = &*self.property;
        match &self.reading {
            Some((cluster, value)) => {
                format!(
                    "`{property}` is `{}` on {cluster}, which is no quantity",
                    words::excerpt(value)
                )
            }
            None => format!("`{property}` does not have exactly one hyphen after its prefix"),
        }
    }
}

/// The property's value, or `None` if the cluster lacks it. `asked` is where the policy names it.
pub fn look_up(cluster: &Cluster, name: &Text, asked: Span) -> Result<Option<Quantity>, Abort> {
    let abort = |reading| Abort { property: Located::new(name.clone(), asked), reading };
    if let Some(resource) = name.strip_prefix(RESOURCE_PREFIX)
        && resource.split_once('-').is_none_or(|(_, rest)| rest.is_empty() || rest.contains('-'))
    {
        return Err(abort(None));
    }
    let Some(reading) = cluster.property(name) else { return Ok(None) };
    let unreadable = || abort(Some((cluster.name().clone(), reading.with(reading.text.clone()))));
    reading.quantity.map(Some).ok_or_else(unreadable)
}
