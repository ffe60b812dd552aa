//! Looks up a cluster's property, which can fail the whole cycle rather than the one cluster.

use crate::fleet::model::{Cluster, RESOURCE_PREFIX};
use crate::fleet::state::CycleError;
use crate::meta::{Located, Quantity, Text};
use crate::source::Span;

/// The property's value, or `None` if the cluster lacks it. `asked` is where the policy names it.
pub fn look_up(
    cluster: &Cluster,
    name: &Text,
    asked: Span,
) -> Result<Option<Quantity>, CycleError> {
    let cycle_error = |value| CycleError { property: Located::new(name.clone(), asked), value };
    if let Some(resource) = name.strip_prefix(RESOURCE_PREFIX)
        && resource.split_once('-').is_none_or(|(_, rest)| rest.is_empty() || rest.contains('-'))
    {
        return Err(cycle_error(None));
    }
    let Some(reading) = cluster.property(name) else { return Ok(None) };
    let unreadable =
        || cycle_error(Some((cluster.name().clone(), reading.with(reading.text.clone()))));
    reading.quantity.map(Some).ok_or_else(unreadable)
}
