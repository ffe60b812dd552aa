//! The pod specs of a random cluster.

use itertools::Itertools;
use serde_json::{Value, json};

use super::random::RandomCluster;
use super::{PREFERRED, REQUIRED, object};
use crate::kube::model::{HOSTNAME, ZONE};

impl RandomCluster {
    /// Mostly for the workload's own pods.
    pub(super) fn selector(&mut self, own: &str) -> Value {
        match self.rng.u8(..6) {
            0 => json!({"matchLabels": {"app": format!("w{}", self.rng.usize(..self.workloads))}}),
            1 => json!({"matchLabels": {"tier": "any"}}),
            _ => json!({"matchLabels": {"app": own}}),
        }
    }

    fn term(&mut self, own: &str) -> Value {
        let key = self.pick([HOSTNAME, HOSTNAME, ZONE]);
        json!({"topologyKey": key, "labelSelector": self.selector(own)})
    }

    pub(super) fn pod_spec(&mut self, own: &str) -> Value {
        let requests = json!({"cpu": self.pick(["0", "500m", "1", "1", "2"]), "memory": self.pick(["0", "1Gi", "3Gi"])});
        let mut spec = json!({"containers": [{"name": "c", "image": "i:2", "resources": {"requests": requests}}]});
        if self.one_in(3) {
            let mut term = self.term(own);
            if self.one_in(4) {
                term[self.pick(["matchLabelKeys", "mismatchLabelKeys"])] =
                    json!(["pod-template-hash"]);
            }
            spec["affinity"]["podAntiAffinity"][REQUIRED] = json!([term]);
        } else if self.one_in(6) {
            spec["affinity"]["podAntiAffinity"][PREFERRED] =
                json!([{"weight": 100, "podAffinityTerm": self.term(own)}]);
        }
        if self.one_in(7) {
            let partner = format!("w{}", self.rng.usize(..self.workloads));
            spec["affinity"]["podAffinity"][REQUIRED] = json!([self.term(&partner)]);
        }
        let keys = [ZONE, HOSTNAME].into_iter().filter(|_| self.one_in(6)).collect_vec();
        let spread = keys.into_iter().map(|key| {
            json!({
                "topologyKey": key,
                "labelSelector": self.selector(own),
                "maxSkew": self.pick([1, 1, 2]),
                "minDomains": self.pick([1, 1, 1, 3]),
                "nodeTaintsPolicy": self.pick(["Honor", "Ignore"]),
                "whenUnsatisfiable": "DoNotSchedule",
            })
        });
        spec["topologySpreadConstraints"] = spread.collect();
        if self.one_in(4) {
            spec["priority"] = json!(self.pick([10, 10, 20]));
            spec["preemptionPolicy"] =
                json!(self.pick(["Never", "PreemptLowerPriority", "PreemptLowerPriority"]));
        }
        match self.rng.u8(..24) {
            0 | 1 => {
                spec["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 80}])
            }
            2 | 3 => {
                let node = json!({"key": HOSTNAME, "operator": "In", "values": ["n0"]});
                spec["affinity"]["nodeAffinity"][PREFERRED] =
                    json!([{"weight": 100, "preference": {"matchExpressions": [node]}}]);
            }
            4 => {
                spec["tolerations"] =
                    json!([{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}])
            }
            5 => {
                spec["volumes"] =
                    json!([{"name": "d", "persistentVolumeClaim": {"claimName": "disk"}}]);
                let claim = self.claim_spec();
                self.objects.push(object("v1", "PersistentVolumeClaim", "disk", claim));
            }
            6 => spec["tolerations"] = json!([{"operator": "Exists"}]),
            7 | 9 | 10 => spec["nodeSelector"] = json!({ZONE: self.pick(["z0", "z1"])}),
            8 => {
                spec["volumes"] =
                    json!([{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]);
                let modes =
                    json!({"accessModes": ["ReadWriteOncePod"], "storageClassName": "shared"});
                self.objects.push(object("v1", "PersistentVolumeClaim", "data", modes));
            }
            _ => {}
        }
        spec
    }

    pub(super) fn claim_spec(&mut self) -> Value {
        let class = self.pick(["zonal", "zonal", "early", "local", "shared"]);
        json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class})
    }
}
