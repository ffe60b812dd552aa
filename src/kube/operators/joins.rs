//! Operators that read two objects together: Strimzi's pools and their Kafka, and Zalando's settings.

use super::resources::CustomResources;
use crate::source::{Node, Tree, Value};

const STRIMZI: &str = "kafka.strimzi.io";
const STRIMZI_CLUSTER: [&str; 3] = ["metadata", "labels", "strimzi.io/cluster"];

fn is_pool_of(pool: &Node, kafka: &Node) -> bool {
    let text = |node: &Node, path: &[&str]| node.at(path).and_then(Node::as_str).map(str::to_owned);
    text(pool, &STRIMZI_CLUSTER) == text(kafka, &["metadata", "name"])
        && text(pool, &["metadata", "namespace"]) == text(kafka, &["metadata", "namespace"])
}

pub fn add_kafka(pool: &mut Tree, all: &CustomResources) {
    if let Some(kafka) = all.with_kind(STRIMZI, "Kafka").find(|kafka| is_pool_of(pool, kafka)) {
        pool.set(&["kafka"], kafka.clone());
    }
}

pub fn count_pools(kafka: &mut Tree, all: &CustomResources) {
    let pools =
        all.with_kind(STRIMZI, "KafkaNodePool").filter(|pool| is_pool_of(pool, kafka)).count();
    kafka.set(&["computed", "pools"], Tree::new(Value::Int(pools as i64), kafka.span()));
}

pub fn add_zalando_settings(cluster: &mut Tree, all: &CustomResources) {
    if let Some(operator) = all.with_kind("acid.zalan.do", "OperatorConfiguration").next() {
        let none = Tree::map::<&str>([], cluster.span());
        cluster.set(
            &["settings"],
            operator.at(&["configuration", "kubernetes"]).cloned().unwrap_or(none),
        );
    }
}
