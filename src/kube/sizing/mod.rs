//! What `size` needs of Kubernetes: the input with other stand-ins, another count of a pool, or
//! listed nodes copied or left out.

mod demand;
mod listed;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::demand::Demand;
use self::listed::ListedNodes;
use super::Kubernetes;
use super::analysis::Changes;
use super::model::{Objects, Pool};
use super::scheduler::unschedulable_for_unknown_cause;
use crate::finding::Checked;
use crate::meta::{ObjectName, Text};
use crate::platform::{
    NodeDifference, NodeRange, Resized, SizeRequest, SizedNodes, Sizing, StandIn, copy_name,
    unknown_pool,
};
use crate::source::{InputError, Result, limits};
use crate::words;

pub struct Resizer {
    /// The input, in which no pod is pending only because the dump says so.
    objects: Objects,
    changes: Changes,
    checked: Checked,
    nodes: Nodes,
    range: NodeRange,
}

enum Nodes {
    StandIns(StandIn),
    /// A pool that makes its own nodes.
    Pool(Arc<Pool>),
    Listed(ListedNodes),
}

impl Resizer {
    pub(super) fn new(input: &Kubernetes, request: &SizeRequest) -> Result<Self> {
        let (given, mut objects) = (input.cluster()?, Objects::clone(&input.objects));
        // With more nodes these fit, which would look like a cause that is not modelled.
        let held: FxHashSet<_> = unschedulable_for_unknown_cause(&given).into_iter().collect();
        for id in given.pending_pods().filter(|id| !held.contains(id)) {
            objects
                .pods
                .get_mut(&given.pod_name(id))
                .into_iter()
                .for_each(|it| it.unschedulable = None);
        }
        let pool = chosen_pool(&objects, request.pool)?;
        let own = objects.nodes.iter().filter(|node| {
            pool.as_ref()
                .is_none_or(|pool| objects.pool_of(node).is_some_and(|it| it.name == pool.name))
        });
        let own = own.cloned().collect_vec();
        let others = objects.nodes.len() - own.len();
        let demand = Demand::new(&given, request.question);
        let most =
            |kinds: usize| demand.most_nodes(kinds).min(limits::NODES - others).max(own.len());
        let name = pool.as_ref().map(|pool| SizedNodes::Pool(pool.name.value.to_string()));
        let (nodes, sized, most) = match pool {
            None if objects.has_stand_in_nodes() || own.is_empty() => {
                let most = most(request.stand_in.zones.unwrap_or(1));
                (Nodes::StandIns(request.stand_in.clone()), SizedNodes::StandIns, most)
            }
            Some(pool) if own.iter().all(|node| node.span.is_none()) => {
                let most = most(pool.zones.as_ref().map_or(1, |zones| zones.len()));
                (Nodes::Pool(pool), SizedNodes::StandIns, most)
            }
            _ => {
                let listed = ListedNodes::new(given, &own, request.question, most);
                let (kinds, most) = (listed.kinds, own.len() + listed.copying.len());
                (Nodes::Listed(listed), SizedNodes::Listed { kinds }, most)
            }
        };
        let kept = if let Nodes::Listed(listed) = &nodes { listed.kept.clone() } else { vec![] };
        let can_be_none = others > 0 || objects.has_autoscaler() && matches!(nodes, Nodes::Pool(_));
        let least = kept.len().max(usize::from(!can_be_none));
        let range = NodeRange {
            nodes: name.unwrap_or(sized),
            now: (!own.is_empty() || matches!(nodes, Nodes::Pool(_))).then_some(own.len()),
            kept,
            least,
            counted: least,
            most: most.max(least),
        };
        let (changes, checked) = (input.changes.clone(), input.checked);
        let mut resizer = Self { objects, changes, checked, nodes, range };
        resizer.range.counted = resizer.counted(&demand);
        Ok(resizer)
    }

    /// Capacity only grows with the number of nodes, so this much can be bisected.
    fn counted(&self, demand: &Demand) -> usize {
        let NodeRange { least, most, .. } = self.range;
        let is_short = |count| self.resized(count).is_ok_and(|it| demand.exceeds(&it));
        let doubled = std::iter::successors(Some(least), |&count| {
            (count < most).then(|| most.min(2 * count + 1))
        });
        match doubled.into_iter().find(|&count| !is_short(count)) {
            Some(enough) => {
                least + (least..enough).collect_vec().partition_point(|&it| is_short(it))
            }
            // No number will do, and a small one shows why as well as any.
            None => least,
        }
    }

    fn resized(&self, count: usize) -> Result<Objects> {
        let mut objects = self.objects.clone();
        match &self.nodes {
            Nodes::StandIns(stand_in) => {
                objects.nodes = Default::default();
                objects.add_stand_ins(&stand_in.resized(count));
            }
            Nodes::Pool(pool) => objects.resize_pool(&pool.id(), count as u32)?,
            Nodes::Listed(_) => {
                let NodeDifference { left_out, copied } = self.difference(count);
                objects.leave_out_nodes(&left_out.iter().map(|it| it.as_str().into()).collect());
                let mut copies = Vec::new();
                for original in copied {
                    let id = |name: &str| ObjectName::cluster_scoped("node", name);
                    let name = copy_name(&original, |name| objects.nodes.get(&id(name)).is_some());
                    let (original, name) = (Text::from(original), Text::from(name));
                    objects.add_copy(&original, name.clone());
                    copies.push((original, name));
                }
                objects.copy_node_pods(&copies);
            }
        }
        Ok(objects)
    }
}

impl Sizing for Resizer {
    fn range(&self) -> &NodeRange {
        &self.range
    }

    fn with(&self, count: usize) -> Result<Resized> {
        let objects = Arc::new(self.resized(count)?);
        let checked = Checked { nodes: objects.nodes.len(), ..self.checked };
        Ok(Resized::Cluster(Box::new(Kubernetes {
            depends_on_proxmox: Vec::new(),
            objects,
            changes: self.changes.clone(),
            checked,
        })))
    }

    fn difference(&self, count: usize) -> NodeDifference {
        match (&self.nodes, self.range.now) {
            (Nodes::Listed(it), Some(now)) => {
                NodeDifference::new(now, count, &it.leaving, &it.copying)
            }
            _ => NodeDifference::default(),
        }
    }
}

/// The one that `--pool` names, or else one that makes all the nodes.
fn chosen_pool(objects: &Objects, name: Option<&str>) -> Result<Option<Arc<Pool>>> {
    let names = || objects.pools.iter().map(|pool| pool.name.value.clone());
    let Some(name) = name else {
        let is_all = |pool: &&Arc<Pool>| objects.nodes_of(pool).count() == objects.nodes.len();
        return match objects.pools.iter().exactly_one().ok().filter(is_all) {
            None if objects.nodes.is_empty() && !objects.pools.is_empty() => {
                let error = InputError::new("the input has several pools, and no node yet");
                Err(error.help(format!("name one with --pool: {}", words::list(names()))))
            }
            pool => Ok(pool.cloned()),
        };
    };
    let name = name.strip_prefix("pool/").unwrap_or(name);
    let found = objects.pools.iter().find(|pool| &*pool.name.value == name);
    found.cloned().map(Some).ok_or_else(|| unknown_pool(name, names()))
}
