//! Works out what each claim of a pod asks of a node, and indexes the volumes that are free.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AdmittedPod, Cluster, KeyId, NodeId};
use crate::kube::model::{
    ClaimSpec, HOSTNAME, Node, NodeSelector, NodeTerm, Objects, Provisioner, Reach, Storage,
    StorageClass, Volume, ZONE, ZONE_LABELS, claim_name,
};
use crate::meta::{Located, ObjectName, Operator, Requirement, Text};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct MountedClaim {
    /// Located where the pod mounts it.
    pub name: Located<ObjectName>,
    /// Its volume can be attached to only one node at a time.
    pub one_node: bool,
    /// Its driver's position in [`Cluster::attach_limits`], if some node limits that driver.
    pub limited_driver: Option<usize>,
    /// `None` if the input has its volume.
    pub unbound: Option<UnboundClaim>,
}

#[derive(Clone, Debug)]
pub struct UnboundClaim {
    pub spec: ClaimSpec,
    pub free_volumes: Option<Arc<VolumePool>>,
    /// It gets its volume before its pod is scheduled.
    pub is_immediate: bool,
    /// The input has its StorageClass, whose provisioner is written here.
    pub class: Option<Span>,
    pub allowed_topologies: Option<Located<NodeSelector>>,
    /// That of a new volume. `None` if there is no provisioner.
    pub tie: Option<Tie>,
    /// The tie is only the default of `--volumes`.
    pub is_assumed: bool,
}

/// What a new volume is tied to, of the node that it is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    Nothing,
    Node,
    Domain(KeyId),
    TwoDomains(KeyId),
}

impl UnboundClaim {
    /// Whether it can ever keep a pod off a node.
    pub fn restricts(&self) -> bool {
        self.tie != Some(Tie::Nothing)
            || self.allowed_topologies.is_some()
            || self.free_volumes.is_some()
    }
}

/// A PersistentVolume of the input that no claim has.
#[derive(Debug)]
pub struct FreeVolume {
    pub spec: Arc<Volume>,
    /// Without the rules that the nodes from `--nodes` leave open.
    pub affinity: Option<Located<NodeSelector>>,
    /// The nodes that it tells from the rest of their group.
    pub singled_out: Vec<NodeId>,
}

impl FreeVolume {
    pub fn reaches(&self, node: &Node) -> bool {
        self.affinity.as_ref().is_none_or(|affinity| affinity.matches(node))
    }
}

/// The free volumes of one class. Each list has the smallest first.
#[derive(Debug, Default)]
pub struct VolumePool {
    pub all: Vec<Arc<FreeVolume>>,
    /// Those that name their nodes, under each of these.
    local: FxHashMap<NodeId, Vec<Arc<FreeVolume>>>,
    others: Vec<Arc<FreeVolume>>,
    /// The nodes that these volumes tell from the rest of their group.
    singled_out: Vec<NodeId>,
}

impl VolumePool {
    /// Those that the node can reach, smallest first.
    pub fn near(&self, id: NodeId, node: &Node) -> impl Iterator<Item = &Arc<FreeVolume>> {
        let local = self.local.get(&id).into_iter().flatten();
        let both = local.merge_by(&self.others, |a, b| a.spec.capacity <= b.spec.capacity);
        both.filter(|volume| volume.reaches(node))
    }
}

impl Cluster {
    pub(super) fn index_free_volumes(&mut self) {
        let objects = self.objects.clone();
        let named: FxHashSet<_> = objects.claims.iter().flat_map(|claim| &claim.volume).collect();
        let free = objects.volumes.iter().filter(|it| {
            it.reserved_for.is_none() && !it.is_released && !named.contains(&it.meta.name.name)
        });
        let mut pools = FxHashMap::<Text, VolumePool>::default();
        for spec in free.sorted_by_key(|volume| volume.capacity) {
            let mut nodes = Vec::new();
            let affinity = spec.node_affinity.as_ref().map(|it| self.node_selector(it, &mut nodes));
            let is_local = !nodes.is_empty()
                && affinity.iter().flat_map(|it| &it.terms).all(|term| names_hosts(term));
            let volume =
                Arc::new(FreeVolume { spec: spec.clone(), affinity, singled_out: nodes.clone() });
            let pool = pools.entry(spec.class.clone()).or_default();
            match is_local {
                true => nodes
                    .iter()
                    .for_each(|&it| pool.local.entry(it).or_default().push(volume.clone())),
                false => pool.others.push(volume.clone()),
            }
            pool.singled_out.extend(nodes);
            pool.all.push(volume);
        }
        pools.values_mut().for_each(|pool| {
            pool.singled_out = pool.singled_out.iter().copied().unique().collect()
        });
        self.index.volume_pools =
            pools.into_iter().map(|(class, pool)| (class, pool.into())).collect();
    }

    /// The claims that the input tells something about.
    pub(super) fn mounted_claims(
        &mut self,
        pod: &AdmittedPod,
        singled_out: &mut Vec<NodeId>,
    ) -> Vec<MountedClaim> {
        let (objects, mut claims) = (self.objects.clone(), Vec::new());
        let owner = pod.workload.map(|id| self.workloads[id].spec.clone());
        for mount in pod.claims.iter().unique() {
            let name = mount.with(claim_name(&pod.namespace, mount));
            let spec = objects.claim_spec(&pod.namespace, mount, owner.as_deref());
            let mut claim = match (objects.bound_volume(&pod.namespace, mount), spec) {
                (Some(volume), _) => {
                    let (driver, attaches) = objects.attachment(volume);
                    let one_node = attaches && !volume.is_multi_node();
                    MountedClaim {
                        name,
                        one_node,
                        limited_driver: self.limited_driver(driver),
                        unbound: None,
                    }
                }
                (None, Some(spec)) => self.unbound_claim(name, spec, singled_out),
                (None, None) => continue,
            };
            claim.one_node &= !spec.is_some_and(ClaimSpec::is_multi_node);
            claims.push(claim);
        }
        claims
    }

    /// Whether a claim made from this template bears on where its pod can go.
    pub(super) fn template_matters(&mut self, name: &Located<Text>, spec: &ClaimSpec) -> bool {
        let name = name.with(claim_name(&Text::default(), name));
        let claim = self.unbound_claim(name, spec, &mut Vec::new());
        claim.limited_driver.is_some() || claim.unbound.is_some_and(|it| it.restricts())
    }

    fn unbound_claim(
        &mut self,
        name: Located<ObjectName>,
        spec: &ClaimSpec,
        singled_out: &mut Vec<NodeId>,
    ) -> MountedClaim {
        let objects = self.objects.clone();
        let Storage { class_name, class, reach, is_assumed, driver, attaches } =
            objects.storage(spec);
        // A claim that names a volume which the input lacks is bound already, to some unknown place.
        let is_bound = objects.claims.get(&name).is_some_and(|claim| claim.volume.is_some());
        let pool = self.index.volume_pools.get(&class_name).filter(|_| !is_bound);
        let example = pool.and_then(|pool| pool.all.iter().find(|it| it.spec.satisfies(spec)));
        let (driver, attaches) =
            example.map_or((driver, attaches), |it| objects.attachment(&it.spec));
        let free_volumes = example.and(pool).cloned();
        singled_out.extend(free_volumes.iter().flat_map(|pool| &pool.singled_out));
        let allowed = class.and_then(|class| allowed_topologies(class, &objects));
        let reach = reach.or(is_bound.then_some(Reach::Node));
        let unbound = UnboundClaim {
            spec: spec.clone(),
            free_volumes,
            is_immediate: class.is_some_and(|class| !class.waits_for_pod),
            class: class.map(|class| class.provisioner.span),
            allowed_topologies: allowed.map(|allowed| self.node_selector(&allowed, singled_out)),
            tie: reach.map(|reach| self.tie(&reach)),
            is_assumed,
        };
        MountedClaim {
            name,
            one_node: attaches,
            limited_driver: self.limited_driver(driver),
            unbound: Some(unbound),
        }
    }

    fn tie(&mut self, reach: &Reach) -> Tie {
        let key = |cluster: &mut Self, labels: &[&str]| {
            let mut known = labels.iter().filter(|label| cluster.objects.knows_node_label(label));
            let (topology, nodes) = (&mut cluster.topology, &cluster.nodes);
            known.find_map(|&label| {
                let key = topology.intern_key(&label.into(), nodes);
                (topology.key(key).domain_count() > 0).then_some(key)
            })
        };
        match reach {
            Reach::Everywhere => Tie::Nothing,
            Reach::Node => Tie::Node,
            Reach::Label(labels) => key(self, labels).map_or(Tie::Nothing, Tie::Domain),
            Reach::NamedLabel(label) => key(self, &[label]).map_or(Tie::Node, Tie::Domain),
            Reach::TwoZones => key(self, ZONE_LABELS).map_or(Tie::Nothing, Tie::TwoDomains),
        }
    }
}

fn names_hosts(term: &NodeTerm) -> bool {
    let by_label = term.labels.iter().filter(|rule| &*rule.key == HOSTNAME);
    by_label.chain(&term.names).any(|rule| rule.operator == Operator::In)
}

/// A zone from the parameters counts only if it is also a zone of nodes: storage may have its own.
fn allowed_topologies(class: &StorageClass, objects: &Objects) -> Option<Located<NodeSelector>> {
    let zone = Provisioner::named(&class.provisioner).and_then(|known| known.fixed_zone(class));
    let zone = zone.filter(|zone| objects.nodes.iter().any(|it| it.labels.get(ZONE) == Some(zone)));
    let fixed = zone.map(|zone| {
        let labels = vec![zone.with(Requirement::equals(ZONE.into(), zone.value.clone()))];
        zone.with(NodeSelector { terms: vec![zone.with(NodeTerm { labels, names: Vec::new() })] })
    });
    fixed.or_else(|| class.allowed_topologies.clone())
}
