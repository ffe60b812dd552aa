//! Deals Rook's monitors out over the zones that they are pinned to.

use crate::kube::model::ZONE;
use crate::source::{Node, Result, Tree, Value};

pub fn compute(cluster: &mut Tree) -> Result<()> {
    let span = cluster.require("metadata")?.require("name")?.span();
    let mon = cluster.at(&["spec", "mon"]).map_or(Tree::map::<&str>([], span), Node::to_tree);
    let count = mon.field("count")?.cloned().unwrap_or(Tree::new(Value::Int(3), span));
    let zoned = mon.field("stretchCluster")?.unwrap_or(&mon);
    let zones = zoned.items_of("zones")?;
    let mut monitors = Vec::new();
    // Each zone gets one, and then the zones that hold data get a second.
    let mut left = count.int::<u32>()?;
    let mut seconds = left.saturating_sub(zones.len() as u32);
    for zone in zones {
        let is_arbiter = zone.optional("arbiter", Node::bool)?.unwrap_or(false);
        let second = u32::from(seconds > 0 && !is_arbiter);
        let own = left.min(1 + second);
        (left, seconds) = (left - own, seconds - second);
        let mut monitor = zone.clone();
        monitor.set(&["zone"], zone.require("name")?.clone());
        monitor.set(&["count"], Tree::new(Value::Int(own.into()), count.span()));
        monitors.push(monitor);
    }
    if zones.is_empty() {
        monitors.push(Tree::map([("count", count.clone())], span));
    } else {
        let label = zoned.field("failureDomainLabel")?.cloned();
        cluster.set(&["computed", "zoneLabel"], label.unwrap_or(Tree::text(ZONE, zones[0].span())));
    }
    cluster.set(&["computed", "monitors"], Tree::list(monitors, span));
    cluster.set(&["computed", "monitorCount"], count);
    Ok(())
}
