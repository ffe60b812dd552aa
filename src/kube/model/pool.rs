//! A node pool as written, in any of the formats that describe one.

use super::{Allocatable, OS, Resources, ZONE};
use crate::meta::{
    Labels, Located, Object, ObjectName, Operator, Requirement, Taint, Text, syntax,
};
use crate::source::Span;

/// The label that every node of a pool has, with the pool's name.
pub const POOL: &str = "ha-rules/pool";
pub const KARPENTER_POOL: &str = "karpenter.sh/nodepool";
pub const EKS_GROUP: &str = "eks.amazonaws.com/nodegroup";
pub const ARCH: &str = "kubernetes.io/arch";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";

/// The domains of the labels that a cloud gives its nodes unasked.
const CLOUD_DOMAINS: [&str; 7] =
    ["amazonaws.com", "azure.com", "eksctl.io", "gke.io", "google.com", "k8s.aws", "karpenter.sh"];

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: Located<Text>,
    pub format: PoolFormat,
    /// How many nodes it starts with. `None` leaves that to the nodes that the input lists.
    pub count: Option<Located<u32>>,
    /// `None` if no autoscaler adds nodes. [`Self::NO_MAX`] if nothing limits their number.
    pub max: Option<Located<u32>>,
    /// Where `max` is the sum of one maximum for each zone, as on GKE. Above 0.
    pub max_per_zone: Option<u32>,
    /// The nodes of the input that meet all of these belong to it.
    pub select: Vec<Requirement>,
    /// At least one. `None` if the input does not say.
    pub zones: Option<Located<Vec<Text>>>,
    pub size: Option<Located<Allocatable>>,
    pub labels: Labels,
    pub taints: Vec<Located<Taint>>,
    /// Its first nodes, where the format describes them one by one.
    pub named_nodes: Vec<NamedNode>,
    pub karpenter: Option<Karpenter>,
    /// An earlier pool has this name, and is not just the same object given twice.
    pub has_namesake: bool,
}

#[derive(Clone, Debug)]
pub struct NamedNode {
    pub name: Text,
    /// On top of the pool's.
    pub labels: Labels,
    /// In place of the pool's.
    pub taints: Vec<Located<Taint>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoolFormat {
    NodePools,
    Karpenter,
    Eksctl,
    Kind,
    Terraform,
}

/// What only a Karpenter NodePool has.
#[derive(Clone, Debug, Default)]
pub struct Karpenter {
    pub weight: i32,
    pub requirements: Vec<Requirement>,
    /// Of all its nodes together. A resource that is not limited is unlimited here.
    pub limits: Option<Located<Allocatable>>,
    /// A disruption budget of no nodes, at all times, that covers drift.
    pub zero_budget: Option<Span>,
    /// It has `terminationGracePeriod`, after which no pod holds up a node.
    pub forces_drains: bool,
}

/// Whether it is a label under which a CSI driver repeats a node's zone.
pub(super) fn is_zone_alias(key: &str) -> bool {
    key.starts_with("topology.") && key.ends_with("/zone")
}

impl Object for Pool {}

impl Pool {
    pub const NO_MAX: u32 = u32::MAX;

    pub fn new(name: Located<Text>, format: PoolFormat) -> Self {
        Self {
            name,
            format,
            count: None,
            max: None,
            max_per_zone: None,
            select: Vec::new(),
            zones: None,
            size: None,
            labels: Labels::default(),
            taints: Vec::new(),
            named_nodes: Vec::new(),
            karpenter: None,
            has_namesake: false,
        }
    }

    /// `pool/NAME`
    pub fn id(&self) -> ObjectName {
        Self::id_of(&self.name)
    }

    pub fn id_of(name: &str) -> ObjectName {
        ObjectName::cluster_scoped("pool", name)
    }

    /// Gives its nodes a label by which those of a dump are known too.
    pub fn known_by(&mut self, key: &str, value: Text) {
        self.labels = self.labels.with(key, value.clone());
        self.select.push(Requirement::equals(key.into(), value));
    }

    pub fn can_grow(&self) -> bool {
        self.max.is_some_and(|max| max.value > 0)
    }

    /// How many zones have a maximum of their own, or else 1.
    pub fn limited_zones(&self) -> u32 {
        self.max.zip(self.max_per_zone).map_or(1, |(all, each)| (all.value / each).max(1))
    }

    /// As if its maximum were written so, which may be for each zone.
    pub fn set_max(&mut self, max: u32) {
        let all = max.saturating_mul(self.limited_zones());
        self.max = Some(self.max.unwrap_or(self.name.with(0)).with(all));
        self.max_per_zone = self.max_per_zone.map(|_| max.max(1));
    }

    pub fn limits(&self) -> Option<&Located<Allocatable>> {
        self.karpenter.as_ref()?.limits.as_ref()
    }

    /// The resources of which its limits leave less than `wanted`, once `used` is taken.
    pub fn past_limits<'a>(
        &'a self,
        used: &'a Resources,
        wanted: &'a Resources,
    ) -> impl Iterator<Item = &'a str> {
        let is_past = move |&(name, amount): &(&str, _)| {
            self.limits().is_some_and(|limits| used.get(name) + amount > limits.get(name))
        };
        wanted.iter().filter(is_past).map(|(name, _)| name)
    }

    pub fn requirements(&self, key: &str) -> impl Iterator<Item = &Requirement> + Clone {
        let all = self.karpenter.iter().flat_map(|it| &it.requirements);
        all.filter(move |rule| &*rule.key == key)
    }

    /// The values that its nodes can have for the label, if it lists them.
    pub fn listed_values(&self, key: &str) -> Option<Vec<Text>> {
        if let Some(value) = self.labels.get(key) {
            return Some(vec![value.clone()]);
        }
        if let Some(zones) = self.zones.as_ref().filter(|_| key == ZONE) {
            return Some(zones.value.clone());
        }
        let rules = self.requirements(key);
        let list = rules.clone().find(|rule| rule.operator == Operator::In)?;
        let is_allowed = |value: &&Text| rules.clone().all(|rule| rule.accepts(Some(value)));
        Some(list.values.iter().filter(is_allowed).cloned().collect())
    }

    /// Whether its nodes may have the label, with values that it does not list.
    pub fn leaves_open(&self, key: &str) -> bool {
        if key == OS || key == POOL || self.listed_values(key).is_some() {
            return false;
        }
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        let is_under = |parent: &str| syntax::is_in_domain(domain, parent);
        let is_clouds = || {
            is_under("kubernetes.io") && !domain.starts_with("node-r")
                || CLOUD_DOMAINS.into_iter().any(is_under)
        };
        let mut rules = self.requirements(key).peekable();
        match self.format {
            PoolFormat::NodePools => is_under("kubernetes.io"),
            // The kubelet still sets the beta labels.
            PoolFormat::Kind => key == ARCH || domain == "beta.kubernetes.io",
            PoolFormat::Karpenter if rules.peek().is_some() => {
                rules.all(|rule| rule.operator != Operator::DoesNotExist)
            }
            // The groups that these labels name are not Karpenter's.
            PoolFormat::Karpenter => is_clouds() && !key.contains("nodegroup"),
            // eksctl's bootstrap script sets it on self-managed nodes.
            PoolFormat::Eksctl if key == "node-lifecycle" => true,
            PoolFormat::Eksctl | PoolFormat::Terraform => is_clouds() && !is_under("karpenter.sh"),
        }
    }

    /// Whether a new node of it can have this value for the label.
    pub fn offers(&self, key: &str, value: &Text) -> bool {
        match self.listed_values(key) {
            Some(values) => values.contains(value),
            None => {
                self.leaves_open(key) && self.requirements(key).all(|it| it.accepts(Some(value)))
            }
        }
    }
}
