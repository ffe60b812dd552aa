//! All the objects of an input, and what the API server works out from several of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::operated::{CustomResource, Operated, OperatorGap};
use super::quorum::Clustering;
use super::service_need::ServiceNeeds;
use super::{
    ArgoRollout, Autoscaler, Canary, CsiDriver, CsiNode, DeviceClass, Flagger, ForeignPods, Job,
    LimitRange, Namespace, Node, Pdb, Pod, Pool, PriorityClass, Pvc, Quota, Releases, RuntimeClass,
    Service, StorageClass, UnknownFields, Volume, WebhookConfiguration, Workload,
};
use crate::meta::{Definitions, Located, Object, ObjectName, Text};
use crate::platform::DeadNodes;
use crate::platform::VolumeScope;
use crate::source::Tree;

#[derive(Clone, Debug, Default)]
pub struct Objects {
    pub nodes: Definitions<Node>,
    pub pools: Definitions<Pool>,
    pub namespaces: Definitions<Namespace>,
    /// ReplicaSets too, whether or not a Deployment owns them.
    pub workloads: Definitions<Workload>,
    pub pods: Definitions<Pod>,
    pub jobs: Definitions<Job>,
    pub pdbs: Definitions<Pdb>,
    pub autoscalers: Definitions<Autoscaler>,
    pub priority_classes: Definitions<PriorityClass>,
    pub runtime_classes: Definitions<RuntimeClass>,
    pub services: Definitions<Service>,
    pub volumes: Definitions<Volume>,
    pub claims: Definitions<Pvc>,
    pub storage_classes: Definitions<StorageClass>,
    pub csi_drivers: Definitions<CsiDriver>,
    pub csi_nodes: Definitions<CsiNode>,
    pub quotas: Definitions<Quota>,
    pub limit_ranges: Definitions<LimitRange>,
    pub device_classes: Definitions<DeviceClass>,
    pub webhooks: Definitions<WebhookConfiguration>,
    pub canaries: Definitions<Canary>,
    pub rollouts: Definitions<ArgoRollout>,
    pub flagger: Flagger,
    /// `--volumes`
    pub volume_scope: Option<VolumeScope>,
    /// `--dead-nodes`
    pub dead_nodes: Option<DeadNodes>,
    /// These two describe objects that other tables hold.
    pub unknown_fields: Definitions<UnknownFields>,
    pub foreign_pods: Definitions<ForeignPods>,
    pub others: Definitions<Other>,
    /// Each is among the `others` too.
    pub custom_resources: Definitions<CustomResource>,
    /// These two describe what operators make, and what is unknown about that.
    pub operated: Definitions<Operated>,
    pub operator_gaps: Definitions<Located<OperatorGap>>,
    /// The `operators` of the configuration.
    pub operator_mappings: Arc<[Tree]>,
    /// Both as the input gives them, whatever events delete.
    pub control_plane: Vec<super::ControlPlaneMember>,
    pub dependencies: crate::verify::Dependencies,
    pub(super) service_needs: ServiceNeeds,
    /// The zones of stand-in nodes, of which there may be none; `None` with real nodes.
    pub(super) stand_in_zones: Option<BTreeSet<Text>>,
    /// The pools whose open labels no listed node shows, and if there are any, the pods' topology keys.
    pub(super) unseen_pools: Vec<Arc<Pool>>,
    pub(super) topology_keys: BTreeSet<Text>,
    autoscaler_of: FxHashMap<ObjectName, Arc<Autoscaler>>,
    pub(super) links: Links,
    pub(super) releases: Releases,
}

/// Look-ups for admission and volumes, which follow from the tables.
#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    pub default_priority: Option<Arc<PriorityClass>>,
    pub default_storage_class: Option<Arc<StorageClass>>,
    /// These two are by namespace.
    pub quotas: HashMap<Text, Vec<Arc<Quota>>>,
    pub limit_ranges: HashMap<Text, Vec<Arc<LimitRange>>>,
    /// By claim.
    pub reserved_volumes: FxHashMap<ObjectName, Arc<Volume>>,
    pub classes_with_volumes: BTreeSet<Text>,
    /// The Rollouts, by the workload that their `workloadRef` names.
    referrers: HashMap<ObjectName, Vec<ObjectName>>,
    /// Whether a dump lists each of these kinds, so that an object which the input lacks does not exist.
    pub lists_priority_classes: bool,
    pub lists_runtime_classes: bool,
    pub lists_volumes: bool,
}

impl Links {
    fn new(objects: &Objects) -> Self {
        let priorities = objects.priority_classes.iter().filter(|class| class.global_default);
        let volumes = objects.volumes.iter();
        let usable = volumes.clone().filter(|volume| !volume.is_released);
        Self {
            default_priority: priorities.min_by_key(|class| class.value).cloned(),
            default_storage_class: objects
                .storage_classes
                .iter()
                .filter(|it| it.is_default)
                .last()
                .cloned(),
            quotas: objects.quotas.iter().cloned().into_group_map_by(|it| it.meta.name.namespace()),
            limit_ranges: objects
                .limit_ranges
                .iter()
                .cloned()
                .into_group_map_by(|it| it.meta.name.namespace()),
            reserved_volumes: usable
                .filter_map(|it| Some((it.reserved_for.clone()?, it.clone())))
                .collect(),
            referrers: (objects.rollouts.iter())
                .filter_map(|it| Some((it.referenced()?.clone(), it.meta.name.clone())))
                .into_group_map(),
            lists_priority_classes: objects.priority_classes.has_live(),
            lists_runtime_classes: objects.runtime_classes.has_live(),
            lists_volumes: objects.volumes.has_live(),
            classes_with_volumes: volumes.map(|volume| volume.class.clone()).collect(),
        }
    }
}

/// An object of a kind that is not modelled. Nothing of it is kept but its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Other {
    /// A Pod that Helm or Argo CD runs as a hook.
    Hook,
    /// Some controller may make pods for it.
    MakesPods,
    /// A ConfigMap with signs of a quorum system.
    ClusterConfig(Clustering),
    Inert,
}

impl Object for Other {}

/// Does the same to the table of each kind.
macro_rules! each_kind {
    ($kind:ident => $step:expr) => {
        each_kind!($kind => $step; nodes pools namespaces workloads pods jobs pdbs autoscalers priority_classes runtime_classes services volumes claims storage_classes csi_drivers csi_nodes quotas limit_ranges device_classes webhooks canaries rollouts others)
    };
    ($kind:ident => $step:expr; $($table:ident)*) => {$({
        macro_rules! $kind { ($of:expr) => { $of.$table } }
        $step;
    })*};
}

impl Objects {
    /// To be called once the tables are filled or changed.
    pub fn link(&mut self) {
        self.autoscaler_of = self
            .autoscalers
            .iter()
            .map(|scaler| (scaler.target.value.clone(), scaler.clone()))
            .collect();
        self.links = Links::new(self);
        self.releases = self.find_releases();
        self.service_needs = self.find_service_needs();
    }

    pub fn is_empty(&self) -> bool {
        let mut empty = true;
        each_kind!(table => empty &= table!(self).is_empty());
        empty
    }

    /// Whether there is anything to place.
    pub fn has_pods(&self) -> bool {
        !(self.workloads.is_empty() && self.pods.is_empty())
    }

    pub fn names(&self) -> Vec<&ObjectName> {
        let mut names = Vec::new();
        each_kind!(table => names.extend(table!(self).names()));
        names
    }

    /// Creates or updates each object of `change`.
    pub fn apply(&mut self, change: &Self) {
        self.extend(change);
        self.link();
    }

    /// The same, but [`Self::link`] is left to the caller.
    pub fn extend(&mut self, change: &Self) {
        each_kind!(table => table!(self).apply(&table!(change)));
        each_kind!(table => table!(self).apply(&table!(change)); custom_resources operated operator_gaps foreign_pods);
    }

    pub fn retain(&mut self, keep: impl Fn(&ObjectName) -> bool) {
        each_kind!(table => table!(self).retain(&keep));
        each_kind!(table => table!(self).retain(&keep); custom_resources operated);
        self.link();
    }

    /// Whether its operator may add rules that the input does not show.
    pub fn has_hidden_rules(&self, workload: &ObjectName) -> bool {
        self.operated.get(workload).is_some_and(|it| it.hides_rules)
    }

    /// The Rollouts whose `workloadRef` names this workload.
    pub fn referrers(&self, workload: &ObjectName) -> &[ObjectName] {
        self.links.referrers.get(workload).map_or(&[], Vec::as_slice)
    }

    pub fn autoscaler(&self, workload: &ObjectName) -> Option<&Arc<Autoscaler>> {
        self.autoscaler_of.get(workload)
    }

    /// `replicas`, or 1 where it is left out, as far as an autoscaler allows.
    pub fn replicas(&self, workload: &Workload) -> u32 {
        self.autoscaled(workload, workload.replicas.map_or(1, |replicas| replicas.value))
    }

    /// Brings `replicas` into the autoscaler's range. It never scales up from 0.
    pub fn autoscaled(&self, workload: &Workload, replicas: u32) -> u32 {
        match self.autoscaler(&workload.meta.name) {
            Some(scaler) if replicas > 0 => replicas.min(scaler.max.value).max(scaler.min.value),
            _ => replicas,
        }
    }
}
