//! The rarer objects of a random cluster: needs, LimitRanges, free volumes, Jobs and unknown controllers.

use serde_json::json;

use super::object;
use super::random::RandomCluster;
use crate::kube::model::HOSTNAME;

impl RandomCluster {
    pub(super) fn others(&mut self) {
        if self.one_in(2) {
            for set in self.objects.iter_mut().filter(|it| it["kind"] == "StatefulSet") {
                set["metadata"]["annotations"] = json!({"ha-rules/needs": "majority"});
            }
        }
        if self.one_in(12) {
            let limits = json!([{"type": "Container", "default": {"cpu": self.pick([1, 2]), "memory": "3Gi"}}]);
            self.objects.push(object("v1", "LimitRange", "limits", json!({"limits": limits})));
        }
        if self.one_in(8) {
            self.free_volume();
        }
        if self.one_in(12) {
            let template = json!({"spec": self.owned_pod("batch/v1", "Job")});
            self.objects.push(object("batch/v1", "Job", "other", json!({"template": template})));
        } else if self.one_in(12) {
            self.owned_pod("example.org/v1", "Ledger");
        }
    }

    /// Adds static etcd pods, and makes workloads depend on one another.
    pub fn with_layers(mut self) -> Self {
        let members = self.pick([0, 1, 2, 3]);
        for (node, _) in self.nodes.iter().take(members) {
            let spec = json!({"nodeName": node, "containers": [{"name": "c", "image": "etcd"}]});
            let mut pod = object("v1", "Pod", &format!("etcd-{node}"), spec);
            pod["metadata"]["namespace"] = json!("kube-system");
            pod["metadata"]["ownerReferences"] =
                json!([{"kind": "Node", "name": node, "controller": true}]);
            self.objects.push(pod);
        }
        let (dependent, on) = self.pick([("w0", "w1"), ("w1", "w0"), ("w0", "control-plane")]);
        for workload in self.objects.iter_mut().filter(|it| it["metadata"]["name"] == dependent) {
            workload["metadata"]["annotations"]["ha-rules/depends-on"] = json!(on);
        }
        self
    }

    fn free_volume(&mut self) {
        let node = json!({"key": HOSTNAME, "operator": "In", "values": [self.any_node()]});
        let spec = json!({
            "storageClassName": self.pick(["local", "zonal"]),
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}},
        });
        self.objects.push(object("v1", "PersistentVolume", "free", spec));
    }

    /// Adds a running pod of the object `other`, and gives its spec.
    fn owned_pod(&mut self, version: &str, kind: &str) -> serde_json::Value {
        let spec = json!({"containers": [{"name": "c", "image": "i:2", "resources": {"requests": {"cpu": 1}}}]});
        let mut pod = object("v1", "Pod", "other-a", spec.clone());
        pod["spec"]["nodeName"] = json!(self.any_node());
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": version, "kind": kind, "name": "other", "controller": true}]);
        self.objects.push(pod);
        spec
    }
}
