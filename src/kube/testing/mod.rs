//! Clusters for unit tests: written out, or made at random from a seed.

mod agreement;
mod random;
mod random_others;
mod random_pods;
mod random_pools;
mod random_releases;

use itertools::Itertools;
use serde_json::{Value, json};

pub use self::random::RandomCluster;
use super::Input;
use super::state::Cluster;
use crate::finding::Notes;
use crate::platform::{Options, ReadContext, Reader};
use crate::source::{Sources, for_each_document};

pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// The objects as one YAML file.
pub fn file(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).join("")
}

/// The cluster as the text gives it, not yet settled.
pub fn cluster(text: &str) -> Cluster {
    let (sources, file) = Sources::with_file("cluster.yaml", text);
    let (file, mut input) = (sources.file(file), Input::default());
    let read = for_each_document(file, |document| {
        input.read_document(&document.root, file, &mut ReadContext::default()).map(drop)
    });
    read.expect(text);
    input.into_platform(&Options::default(), &mut Notes::default()).unwrap().cluster().expect(text)
}
