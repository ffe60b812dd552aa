//! Tells quorum systems in plain StatefulSets, by their image and a sign of clustering together.
//!
//! Only the answer is kept, never the text of an argument, a variable or a ConfigMap.

use strum::IntoEnumIterator;

use crate::kube::model::{Clustering, QuorumCandidate, QuorumSystem, Sign};
use crate::meta::{Interner, Text};
use crate::source::{Node, Value};
use crate::stable_hash;

const IMAGES: [(QuorumSystem, &[&str]); 13] = [
    (QuorumSystem::Etcd, &["etcd"]),
    (QuorumSystem::ZooKeeper, &["zookeeper", "cp-zookeeper"]),
    (QuorumSystem::Consul, &["consul", "consul-enterprise"]),
    (QuorumSystem::Vault, &["vault", "vault-enterprise", "openbao"]),
    (QuorumSystem::Nats, &["nats"]),
    (QuorumSystem::CockroachDb, &["cockroach"]),
    (QuorumSystem::MongoDb, &["mongo", "mongodb"]),
    (QuorumSystem::RabbitMq, &["rabbitmq"]),
    (QuorumSystem::RedisSentinel, &["redis-sentinel", "redis", "valkey", "valkey-sentinel"]),
    (QuorumSystem::Galera, &["mariadb-galera", "mariadb", "percona-xtradb-cluster"]),
    (QuorumSystem::Kafka, &["kafka", "cp-kafka"]),
    (QuorumSystem::MinIo, &["minio"]),
    (QuorumSystem::OpenSearch, &["opensearch", "elasticsearch"]),
];

/// Settings whose value is the same in all StatefulSets of one cluster.
const CLUSTER_NAMES: [&str; 8] = [
    "initial.cluster",
    "zoo.servers",
    "zookeeper.servers",
    "replset",
    "replsetname",
    "replica.set.name",
    "controller.quorum.voters",
    "cluster.name",
];

/// Configuration in lower case, with `_` and `-` as dots, so that a flag, a variable and a line
/// of a file all spell a setting alike.
struct Settings(String);

impl Settings {
    fn add(&mut self, text: &str, end: char) {
        let plain = |c: char| if matches!(c, '_' | '-') { '.' } else { c.to_ascii_lowercase() };
        self.0.extend(text.chars().map(plain).chain([end]));
    }

    fn add_scalar(&mut self, node: Option<&Node>, end: char) {
        match node.map(Node::value) {
            Some(Value::Text(text)) => self.add(text, end),
            Some(Value::Int(number)) => self.add(&number.to_string(), end),
            Some(Value::Bool(value)) => self.add(&value.to_string(), end),
            _ => self.0.push(end),
        }
    }

    /// What follows each mention of the setting outside a comment: the rest of its line, or the
    /// list under it.
    fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        memchr::memmem::find_iter(self.0.as_bytes(), name).filter_map(|at| {
            let (before, after) = (&self.0[..at], &self.0[at + name.len()..]);
            let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
            if line.starts_with('#') || after.starts_with(|c: char| c.is_alphanumeric() || c == '.')
            {
                return None;
            }
            let after = after.trim_start_matches([' ', '=', ':', '"', '\'']);
            let mut lines = after.split_inclusive('\n');
            let first = lines.next().unwrap_or_default();
            let items =
                lines.take_while(|line| first == "\n" && line.trim_start().starts_with(". "));
            Some(after[..first.len() + items.map(str::len).sum::<usize>()].trim())
        })
    }

    fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    fn gives(&self, name: &str, words: &[&str]) -> bool {
        self.values(name).any(|value| words.iter().any(|word| value.contains(word)))
    }

    fn shows(&self, sign: Sign) -> bool {
        match sign {
            Sign::InitialCluster => self.has("initial.cluster"),
            Sign::ZooKeeperServers => {
                self.has("zoo.servers") || self.has("zookeeper.servers") || self.has("port=3888")
            }
            Sign::Observer => {
                self.gives("peertype", &["observer"]) || self.gives("peer.type", &["observer"])
            }
            Sign::BootstrapExpect => self.has("bootstrap.expect"),
            Sign::RaftStorage => {
                self.values("storage").any(|it| it.starts_with("raft")) || self.has("raft.node.id")
            }
            Sign::JetStream => self.has("jetstream"),
            Sign::Routes => self.has("routes"),
            Sign::Join => self.has("start") && self.has("..join"),
            Sign::ReplicaSet => {
                ["replset", "replsetname", "replica.set.name"].iter().any(|it| self.has(it))
            }
            Sign::PauseMinority => self.has("pause.minority"),
            Sign::Sentinel => self.has("sentinel monitor") || self.has("port=26379"),
            Sign::Gcomm => self.0.contains("gcomm://") || self.has("galera.cluster.address"),
            Sign::ControllerRole => self.gives("process.roles", &["controller"]),
            Sign::Distributed => {
                ["{0...", "{1..."].iter().any(|range| self.0.contains(range))
                    || self.gives("distributed.mode.enabled", &["yes", "true"])
            }
            Sign::ManagerRole => self.gives("node.roles", &["master", "cluster.manager"]),
            Sign::SingleNode => self.gives("discovery.type", &["single.node"]),
        }
    }

    fn clustering(&self) -> Clustering {
        let names = CLUSTER_NAMES.into_iter().flat_map(|name| self.values(name));
        let mut names = names.filter_map(|value| value.split([' ', '"', '\'']).next());
        Clustering {
            signs: Sign::iter().filter(|&sign| self.shows(sign)).map(|sign| 1 << sign as u16).sum(),
            cluster: names
                .find(|it| !it.is_empty() && !it.contains('$'))
                .map(|it| stable_hash::hash(it.bytes())),
            observers: self.0.matches(":observer").count() as u32,
        }
    }
}

/// The signs in a ConfigMap, if it has any.
pub fn config_map(root: &Node) -> Option<Clustering> {
    let mut settings = Settings(String::new());
    for entry in root.get("data")?.entries().ok()? {
        settings.add(entry.key(), '=');
        // A file starts on a line of its own, so that a comment in its first line is seen as one.
        if entry.as_str().is_some_and(|text| text.contains('\n')) {
            settings.0.push('\n');
        }
        settings.add_scalar(Some(entry), '\n');
    }
    Some(settings.clustering()).filter(|found| *found != Clustering::default())
}

/// Each container of a StatefulSet that runs the image of a quorum system.
pub fn candidates(root: &Node, texts: &mut Interner) -> Vec<QuorumCandidate> {
    let Some(pod) = root.at(&["spec", "template", "spec"]) else { return Vec::new() };
    let candidate = |container: &Node| {
        let image = container.get("image")?;
        let name = image.as_str()?.split('@').next()?.rsplit('/').next()?.split(':').next()?;
        let (system, _) = IMAGES.iter().find(|(_, images)| images.contains(&name))?;
        Some(QuorumCandidate {
            system: *system,
            span: image.span(),
            clustering: settings(container, pod).clustering(),
            config_maps: config_maps(container, pod, texts),
        })
    };
    items(pod, "containers").iter().filter_map(candidate).collect()
}

fn items<'a>(parent: &'a Node<'a>, key: &str) -> &'a [Node<'a>] {
    parent.items_of(key).unwrap_or_default()
}

/// Init containers count, since charts write the configuration file in one.
fn settings(container: &Node, pod: &Node) -> Settings {
    let mut settings = Settings(String::new());
    for container in [container].into_iter().chain(items(pod, "initContainers")) {
        let words = items(container, "command").iter().chain(items(container, "args"));
        words.for_each(|word| settings.add_scalar(Some(word), ' '));
        settings.0.push('\n');
        for variable in items(container, "env") {
            settings.add_scalar(variable.get("name"), '=');
            settings.add_scalar(variable.get("value"), '\n');
        }
        for port in items(container, "ports") {
            settings.add("port", '=');
            settings.add_scalar(port.get("containerPort"), '\n');
        }
    }
    settings
}

fn config_maps(container: &Node, pod: &Node, texts: &mut Interner) -> Vec<Text> {
    let volumes = items(pod, "volumes").iter();
    let projected =
        volumes.clone().filter_map(|it| it.get("projected")).flat_map(|it| items(it, "sources"));
    let mounted = volumes.chain(projected).filter_map(|it| it.get("configMap"));
    let whole = items(container, "envFrom").iter().filter_map(|it| it.get("configMapRef"));
    let single =
        items(container, "env").iter().filter_map(|it| it.at(&["valueFrom", "configMapKeyRef"]));
    let names = mounted.chain(whole).chain(single).filter_map(|it| it.get("name")?.as_str());
    names.map(|name| texts.text(name)).collect()
}
