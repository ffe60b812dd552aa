//! Tells whether a pod template changed, without keeping it.
//!
//! A dump spells out the defaults that a manifest leaves to the API server, so those do not count.

use std::hash::Hash;

use crate::kube::model::{ROLLOUT_HASH, TEMPLATE_HASH};
use crate::source::{Node, Value};
use crate::stable_hash;

/// Fields that controllers and the API server add or rewrite, and those that the model compares itself.
const IGNORED: [&str; 7] = [
    ROLLOUT_HASH,
    TEMPLATE_HASH,
    "kubectl.kubernetes.io/restartedAt",
    "imagePullPolicy",
    "serviceAccount",
    "hostPort",
    "requests",
];

const TEXT_DEFAULTS: [(&str, &str); 9] = [
    ("apiVersion", "v1"),
    ("divisor", "0"),
    ("dnsPolicy", "ClusterFirst"),
    ("protocol", "TCP"),
    ("restartPolicy", "Always"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
];

const NUMBER_DEFAULTS: [(&str, i64); 7] = [
    ("defaultMode", 420),
    ("expirationSeconds", 3600),
    ("failureThreshold", 3),
    ("periodSeconds", 10),
    ("successThreshold", 1),
    ("terminationGracePeriodSeconds", 30),
    ("timeoutSeconds", 1),
];

/// Equal for templates that differ only in defaults, empty values and the order of keys.
pub fn digest(node: &Node) -> u64 {
    let key = node.key();
    match node.value() {
        _ if IGNORED.contains(&key) => 0,
        Value::Map(entries) if key == "limits" => entries.iter().fold(0, |sum, limit| {
            sum.wrapping_add(stable_hash::digest((
                limit.key(),
                super::containers::amount(limit).ok(),
            )))
        }),
        Value::Map(entries) => {
            entries.iter().fold(0, |sum, entry| sum.wrapping_add(under(entry.key(), digest(entry))))
        }
        Value::List(items) => items
            .iter()
            .enumerate()
            .fold(0, |sum, (at, item)| sum.wrapping_add(under(at, digest(item)))),
        Value::Text(text) if !text.is_empty() && !TEXT_DEFAULTS.contains(&(key, text)) => {
            stable_hash::digest(text)
        }
        Value::Int(number) if *number != 0 && !NUMBER_DEFAULTS.contains(&(key, *number)) => {
            stable_hash::digest(number)
        }
        Value::Float(number) => stable_hash::digest(number.to_bits()),
        Value::Bool(true) => 1,
        _ => 0,
    }
}

fn under(place: impl Hash, digest: u64) -> u64 {
    if digest == 0 { 0 } else { stable_hash::digest((place, digest)) }
}
