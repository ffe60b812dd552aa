//! What is kept of a StatefulSet or ConfigMap to tell whether it is part of a quorum system.

use crate::meta::Text;
use crate::source::Span;
use crate::verify::Need;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QuorumSystem {
    Etcd,
    ZooKeeper,
    Consul,
    Vault,
    Nats,
    CockroachDb,
    MongoDb,
    RabbitMq,
    RedisSentinel,
    Galera,
    Kafka,
    MinIo,
    OpenSearch,
}

/// A setting that shows how a system is clustered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Sign {
    InitialCluster,
    ZooKeeperServers,
    Observer,
    BootstrapExpect,
    RaftStorage,
    JetStream,
    Routes,
    Join,
    ReplicaSet,
    PauseMinority,
    Sentinel,
    Gcomm,
    ControllerRole,
    Distributed,
    ManagerRole,
    SingleNode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clustering {
    /// A bit for each [`Sign`].
    pub signs: u16,
    /// A hash of what names the cluster, equal in all its StatefulSets.
    pub cluster: Option<u64>,
    /// How many of the listed ZooKeeper servers do not vote.
    pub observers: u32,
}

impl Clustering {
    pub fn shows(self, sign: Sign) -> bool {
        self.signs >> sign as u16 & 1 == 1
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            signs: self.signs | other.signs,
            cluster: self.cluster.or(other.cluster),
            observers: self.observers.max(other.observers),
        }
    }
}

/// A container that runs the image of a quorum system.
#[derive(Clone, Debug)]
pub struct QuorumCandidate {
    pub system: QuorumSystem,
    /// Its image.
    pub span: Span,
    /// What the pod spec itself shows.
    pub clustering: Clustering,
    pub config_maps: Vec<Text>,
}

impl QuorumSystem {
    pub fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ZooKeeper => "ZooKeeper",
            Self::Consul => "Consul",
            Self::Vault => "Vault",
            Self::Nats => "NATS JetStream",
            Self::CockroachDb => "CockroachDB",
            Self::MongoDb => "MongoDB",
            Self::RabbitMq => "RabbitMQ",
            Self::RedisSentinel => "Redis Sentinel",
            Self::Galera => "Galera",
            Self::Kafka => "Kafka",
            Self::MinIo => "MinIO",
            Self::OpenSearch => "OpenSearch or Elasticsearch",
        }
    }

    /// Whether pods with these settings are voting members of a cluster.
    pub fn votes(self, found: Clustering) -> bool {
        let shows = |sign| found.shows(sign);
        match self {
            Self::Etcd => shows(Sign::InitialCluster),
            Self::ZooKeeper => shows(Sign::ZooKeeperServers) && !shows(Sign::Observer),
            Self::Consul => shows(Sign::BootstrapExpect),
            Self::Vault => shows(Sign::RaftStorage),
            Self::Nats => shows(Sign::JetStream) && shows(Sign::Routes),
            Self::CockroachDb => shows(Sign::Join),
            Self::MongoDb => shows(Sign::ReplicaSet),
            Self::RabbitMq => shows(Sign::PauseMinority),
            Self::RedisSentinel => shows(Sign::Sentinel),
            Self::Galera => shows(Sign::Gcomm),
            Self::Kafka => shows(Sign::ControllerRole),
            Self::MinIo => shows(Sign::Distributed),
            Self::OpenSearch => shows(Sign::ManagerRole) && !shows(Sign::SingleNode),
        }
    }

    /// For `pods` members, each with this many `drives`.
    pub fn need(self, pods: u32, drives: u32, found: Clustering) -> Need {
        match self {
            // Each range has three copies, however many nodes there are.
            Self::CockroachDb if pods > 3 => Need::AllBut(1),
            Self::ZooKeeper if found.observers > 0 => {
                Need::AllBut(pods.saturating_sub(found.observers + 1) / 2)
            }
            Self::MinIo if pods > 1 => {
                let total = pods.saturating_mul(drives.max(1));
                let erasure_set =
                    (1..=16).rev().find(|size| total.is_multiple_of(*size)).unwrap_or(1);
                let spare_drives = if erasure_set <= 8 { (erasure_set - 1) / 2 } else { 4 };
                Need::AllBut(spare_drives / erasure_set.div_ceil(pods))
            }
            _ => Need::Majority,
        }
    }
}
