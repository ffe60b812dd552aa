//! All the objects of an input, and what the API server works out from several of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    ArgoRollout, Autoscaler, Canary, Flagger, ForeignPods, Job, Namespace, Node, Pdb, Pod, PodSpec,
    PriorityClass, Pvc, Releases, Resources, RuntimeClass, Service, UnknownFields, Volume,
    WebhookConfiguration, Workload,
};
use crate::meta::{Definitions, Object, ObjectName, Text};
use crate::platform::DeadNodes;

const BUILT_IN_PRIORITIES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

#[derive(Clone, Debug, Default)]
pub struct Objects {
    pub nodes: Definitions<Node>,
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
    pub webhooks: Definitions<WebhookConfiguration>,
    pub canaries: Definitions<Canary>,
    pub rollouts: Definitions<ArgoRollout>,
    pub flagger: Flagger,
    /// `--dead-nodes`
    pub dead_nodes: Option<DeadNodes>,
    /// These two describe objects that other tables hold.
    pub slips: Definitions<UnknownFields>,
    pub foreign_pods: Definitions<ForeignPods>,
    pub others: Definitions<Other>,
    /// The zones of stand-in nodes, of which there may be none; `None` with real nodes.
    pub(super) stand_in_zones: Option<BTreeSet<Text>>,
    autoscaler_of: FxHashMap<ObjectName, Arc<Autoscaler>>,
    default_priority: Option<Arc<PriorityClass>>,
    pub(super) releases: Releases,
}

/// An object of a kind that is not modelled. Nothing of it is kept but its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Other {
    /// A Pod that Helm or Argo CD runs as a hook.
    Hook,
    /// It has a number of replicas, so some controller makes pods for it.
    MakesPods,
    Inert,
}

impl Object for Other {}

/// What admission gives a pod. It stays when the classes change later.
#[derive(Clone, Debug)]
pub struct Admitted {
    pub priority: i32,
    pub preempts: bool,
    pub overhead: Resources,
}

/// Does the same to the table of each kind.
macro_rules! each_kind {
    ($kind:ident => $step:expr) => {
        each_kind!($kind => $step; nodes namespaces workloads pods jobs pdbs autoscalers priority_classes runtime_classes services volumes claims webhooks canaries rollouts others)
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
        let defaults = self.priority_classes.iter().filter(|class| class.global_default);
        self.default_priority = defaults.min_by_key(|class| class.value).cloned();
        self.releases = self.find_releases();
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
        each_kind!(table => table!(self).apply(&table!(change)));
        self.link();
    }

    pub fn retain(&mut self, keep: impl Fn(&ObjectName) -> bool) {
        each_kind!(table => table!(self).retain(&keep));
        self.link();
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

    /// The value of a priority class and whether its pods preempt, if the class is known.
    pub fn priority_class(&self, name: &Text) -> Option<(i32, bool)> {
        let defined =
            self.priority_classes.get(&ObjectName::cluster_scoped("priorityclass", name.clone()));
        let built_in = || {
            BUILT_IN_PRIORITIES
                .iter()
                .find(|(known, _)| *known == &**name)
                .map(|(_, value)| (*value, true))
        };
        defined.map(|class| (class.value, class.preempts)).or_else(built_in)
    }

    pub fn runtime_class(&self, spec: &PodSpec) -> Option<&Arc<RuntimeClass>> {
        self.runtime_classes.get(&ObjectName::cluster_scoped(
            "runtimeclass",
            spec.runtime_class.as_ref()?.value.clone(),
        ))
    }

    pub fn admit(&self, spec: &PodSpec) -> Admitted {
        let class = match &spec.priority_class {
            Some(name) => self.priority_class(name),
            None => self.default_priority.as_ref().map(|class| (class.value, class.preempts)),
        };
        let (priority, preempts) = class.unwrap_or((0, true));
        let overhead =
            spec.overhead.as_ref().or_else(|| self.runtime_class(spec)?.overhead.as_ref());
        Admitted {
            priority: spec.priority.unwrap_or(priority),
            preempts: spec.preempts.unwrap_or(preempts),
            overhead: overhead.cloned().unwrap_or_default(),
        }
    }

    pub fn claim(&self, namespace: &Text, name: &Text) -> Option<&Arc<Pvc>> {
        self.claims.get(&ObjectName::namespaced(
            "persistentvolumeclaim",
            namespace.clone(),
            name.clone(),
        ))
    }

    pub fn bound_volume(&self, namespace: &Text, claim: &Text) -> Option<&Arc<Volume>> {
        let volume = self.claim(namespace, claim)?.volume.clone()?;
        self.volumes.get(&ObjectName::cluster_scoped("persistentvolume", volume))
    }
}
