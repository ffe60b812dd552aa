//! Reads the hub's objects. `v1beta1` and `v1` read alike, but for a cluster's namespaces.

mod cluster;
mod disruption;
mod placement;
mod policy;
mod selectors;
mod strategy;
mod terms;
mod validator;

use indexmap::IndexMap;

use super::model::{Batch, Fleet};
use crate::finding::{FleetNote, FleetReason, Notes};
use crate::meta::{Interner, Labels, Metadata, TypeMeta};
use crate::platform::{Options, Platform, ReadContext, Reader, Recognised};
use crate::source::{Node, Result, SourceFile, Span, declared_kinds};

const CLUSTER_GROUP: &str = "cluster.kubernetes-fleet.io";
const PLACEMENT_GROUP: &str = "placement.kubernetes-fleet.io";
/// The next placement API, which is not modelled.
const NEXT_GROUP: &str = "placement.kubefleet.dev";
const MEMBER_CLUSTER: &str = "MemberCluster";
const CLUSTER_PLACEMENT: &str = "ClusterResourcePlacement";
const NAMESPACED_PLACEMENT: &str = "ResourcePlacement";
/// Of a placement or a member cluster.
const LONGEST_NAME: usize = 63;

#[derive(Default)]
pub struct FleetReader {
    input: Batch,
    changes: IndexMap<String, Batch>,
    /// The change that is being read.
    change: Option<usize>,
    texts: Interner,
}

impl Reader for FleetReader {
    fn read_document(
        &mut self,
        root: &Node,
        _: &SourceFile,
        read_context: &mut ReadContext,
    ) -> Result<Recognised> {
        let Some(TypeMeta { group, kind }) = TypeMeta::read(root) else {
            return Ok(Recognised::No);
        };
        let batch = self.change.map_or(&mut self.input, |change| &mut self.changes[change]);
        let texts = &mut self.texts;
        match (group, kind) {
            (CLUSTER_GROUP, MEMBER_CLUSTER) => {
                let cluster = cluster::read(root, texts)?;
                cluster.meta.define(read_context);
                batch.clusters.insert(cluster.meta.name.clone(), cluster.meta.live, cluster);
            }
            (PLACEMENT_GROUP, CLUSTER_PLACEMENT | NAMESPACED_PLACEMENT) => {
                let placement = placement::read(root, kind, texts)?;
                placement.meta.define(read_context);
                let (name, live) = (placement.meta.name.clone(), placement.meta.live);
                batch.placements.insert(name, live, placement);
            }
            (PLACEMENT_GROUP, "ClusterResourceBinding" | "ResourceBinding") => {
                match placement::read_binding(root, kind, texts)? {
                    Some((owner, decision)) => {
                        batch.decisions.entry(owner).or_default().push(decision)
                    }
                    None => read_context.notes.add(FleetNote::BindingWithoutPlacement),
                }
            }
            (PLACEMENT_GROUP, "ClusterResourcePlacementDisruptionBudget") => {
                let budget = disruption::read_budget(root, kind, texts)?;
                budget.meta.define(read_context);
                batch.disruption_budgets.insert(budget.meta.name.clone(), budget.meta.live, budget);
            }
            (PLACEMENT_GROUP, "ClusterResourcePlacementEviction") => {
                if let Some(eviction) = disruption::read_eviction(root, kind, texts)? {
                    eviction.meta.define(read_context);
                    batch.evictions.insert(
                        eviction.meta.name.clone(),
                        eviction.meta.live,
                        eviction,
                    );
                }
            }
            (PLACEMENT_GROUP, "ClusterResourceOverride" | "ResourceOverride")
            | (NEXT_GROUP, "ClusterPlacementPolicy" | "PlacementPolicy") => {
                let meta = Metadata::read(root, kind, !kind.starts_with("Cluster"), texts)?;
                if group == NEXT_GROUP {
                    read_context.notes.not_checked(
                        &meta.name,
                        Some(meta.span),
                        FleetReason::NewerApi,
                    );
                } else if let Some(span) = deleting_rule(root)? {
                    read_context.notes.not_checked(
                        &meta.name,
                        Some(span),
                        FleetReason::OverrideDeletes,
                    );
                }
            }
            ("", "Namespace") => {
                // Kubernetes reads it next, and reports whatever is wrong with it.
                if let Some(metadata) = root.get("metadata")
                    && let Some(name) = metadata.get("name").and_then(Node::as_str)
                    && let Ok(labels) = Labels::read(metadata, texts)
                {
                    let labels = labels.with("kubernetes.io/metadata.name", name);
                    batch.namespace_labels.insert(texts.text(name), labels);
                }
                return Ok(Recognised::No);
            }
            _ => return Ok(Recognised::No),
        }
        Ok(Recognised::Yes)
    }

    fn shows_marks(&self, text: &str) -> bool {
        declared_kinds(text)
            .any(|kind| matches!(kind, MEMBER_CLUSTER | CLUSTER_PLACEMENT | NAMESPACED_PLACEMENT))
    }

    fn begin_change(&mut self, name: &str) {
        self.change = Some(self.changes.insert_full(name.to_owned(), Batch::default()).0);
    }

    fn finish(
        self: Box<Self>,
        _: &Options,
        notes: &mut Notes,
    ) -> Result<Option<Box<dyn Platform>>> {
        let fleet = Fleet::new(self.input, self.changes)?;
        for placement in fleet.batches().flat_map(|batch| batch.placements.iter()) {
            if let Some(reason) = placement.unchecked() {
                notes.not_checked(&placement.meta.name, Some(reason.span), reason.value);
            }
        }
        let has_objects = !fleet.batches().all(Batch::is_empty);
        Ok(has_objects.then(|| Box::new(fleet) as Box<dyn Platform>))
    }
}

/// The rule of an override that keeps resources off some clusters. Its other rules only patch them.
fn deleting_rule(root: &Node) -> Result<Option<Span>> {
    let Some(policy) = root.at(&["spec", "policy"]) else { return Ok(None) };
    let mut types =
        policy.items_of("overrideRules")?.iter().filter_map(|rule| rule.get("overrideType"));
    Ok(types.find(|kind| kind.as_str() == Some("Delete")).map(Node::span))
}
