//! Reads the hub's objects. `v1beta1` and `v1` read alike.

mod cluster;
mod placement;
mod policy;
mod terms;
mod validator;

use indexmap::IndexMap;

use super::model::{Batch, Fleet};
use crate::finding::{FleetNote, Notes};
use crate::meta::{Interner, Labels, TypeMeta};
use crate::platform::{Options, Platform, ReadContext, Reader, Recognised};
use crate::source::{Node, Result, SourceFile, declared_kinds};

const CLUSTER_GROUP: &str = "cluster.kubernetes-fleet.io";
const PLACEMENT_GROUP: &str = "placement.kubernetes-fleet.io";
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
        let Some(TypeMeta { group, kind }) = TypeMeta::of(root) else { return Ok(Recognised::No) };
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

    fn finish(self: Box<Self>, _: &Options, _: &mut Notes) -> Result<Option<Box<dyn Platform>>> {
        let fleet = Fleet::new(self.input, self.changes)?;
        let has_objects = !fleet.batches().all(Batch::is_empty);
        Ok(has_objects.then(|| Box::new(fleet) as Box<dyn Platform>))
    }
}
