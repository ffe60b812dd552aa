//! Reads disruption budgets and evictions.

use super::validator::Validator;
use crate::fleet::model::{DisruptionBudget, DisruptionLimit, Eviction, cluster_placement};
use crate::meta::{Interner, Metadata};
use crate::source::{InputError, Node, Result};

pub fn read_budget(root: &Node, kind: &str, texts: &mut Interner) -> Result<DisruptionBudget> {
    let meta = Metadata::read(root, kind, false, texts)?;
    let spec = root.require("spec")?;
    spec.only_keys(&["minAvailable", "maxUnavailable"])?;
    let mut validator = Validator::new(spec, texts);
    let least = validator.int_or_percent(spec, "minAvailable")?;
    let most = validator.int_or_percent(spec, "maxUnavailable")?;
    if let (Some(_), Some(both)) = (least, most) {
        let error = InputError::at(both.span, "it has both `minAvailable` and `maxUnavailable`");
        validator.refuse(error.help("keep one of the two"));
    }
    let least = least.map(|limit| limit.with(DisruptionLimit::MinAvailable(*limit)));
    let most = most.map(|limit| limit.with(DisruptionLimit::MaxUnavailable(*limit)));
    Ok(DisruptionBudget { meta, limit: least.or(most), errors: validator.errors })
}

/// `None` for an eviction that is over: the hub acts on each only once.
pub fn read_eviction(root: &Node, kind: &str, texts: &mut Interner) -> Result<Option<Eviction>> {
    let meta = Metadata::read(root, kind, false, texts)?;
    let spec = root.require("spec")?;
    let placement = texts.required(spec, "placementName")?;
    let cluster = texts.required(spec, "clusterName")?.value;
    let conditions = root.optional("status", |status| status.items_of("conditions"))?;
    let is_over = conditions.unwrap_or_default().iter().any(|condition| {
        let text = |key| condition.get(key).and_then(Node::as_str);
        text("type") == Some("Executed") || text("status") == Some("False")
    });
    let placement = placement.with(cluster_placement(&placement));
    Ok((!is_over).then_some(Eviction { meta, placement, cluster }))
}
