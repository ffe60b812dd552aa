//! The Rollouts and Canaries of a random cluster.

use serde_json::{Value, json};

use super::random::RandomCluster;

impl RandomCluster {
    /// `limits` are `maxSurge` and `maxUnavailable`.
    pub(super) fn rollout_strategy(&mut self, limits: Value) -> Value {
        let spec_ref = self.pick(["stable", "canary"]);
        let experiment = json!({"experiment": {"templates": [{"name": "e", "specRef": spec_ref}]}});
        let step = self.pick([json!({"pause": {}}), json!({"setWeight": 50}), experiment]);
        let (name, mut strategy) = match self.rng.u8(..4) {
            0 => ("blueGreen", json!({"activeService": "s"})),
            1 => ("canary", json!({"trafficRouting": {}, "dynamicStableScale": self.one_in(2)})),
            _ => ("canary", limits),
        };
        if name == "canary" {
            strategy["steps"] = json!([step]);
            if self.one_in(4) {
                strategy["replicaProgressThreshold"] = json!({"type": "Percent", "value": 50});
            }
        }
        // Other workloads select on `tier`, so these pods come into their rules or leave them.
        if self.one_in(3) {
            let roles = match name {
                "canary" => ["stableMetadata", "canaryMetadata"],
                _ => ["activeMetadata", "previewMetadata"],
            };
            strategy[self.pick(roles)] = json!({"labels": {"tier": "other"}});
        }
        json!({name: strategy})
    }

    pub(super) fn canary_spec(&mut self, target: &str) -> Value {
        json!({
            "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": target},
            "skipAnalysis": self.one_in(5),
            "analysis": {"canaryReadyThreshold": self.pick([100, 100, 50])},
        })
    }
}
