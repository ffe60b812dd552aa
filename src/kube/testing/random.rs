//! Seeded clusters that mix every feature of the model.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{file, object};
use crate::kube::model::{HOSTNAME, ZONE};

pub struct RandomCluster {
    pub(super) rng: Rng,
    pub(super) objects: Vec<Value>,
    pub(super) workloads: usize,
    /// Each with its zone.
    pub nodes: Vec<(String, String)>,
    pub rollouts: Vec<String>,
}

impl RandomCluster {
    /// `size` is the most workloads and replicas; there are up to twice as many nodes.
    pub fn new(seed: u64, size: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (workloads, nodes) = (rng.usize(1..=size), rng.usize(2..=2 * size));
        let (objects, rollouts) = Default::default();
        let mut cluster = Self { rng, objects, workloads, nodes: Vec::new(), rollouts };
        let (zones, cpu) = (cluster.rng.usize(2..=3), cluster.pick([0, 2, 3, 4, 6]));
        let is_own_hardware = cluster.one_in(10);
        (0..nodes).for_each(|at| cluster.node(at, zones, cpu, is_own_hardware));
        (0..workloads).for_each(|at| cluster.workload(&format!("w{at}"), size));
        if cluster.one_in(8) {
            cluster.bare_pod();
        }
        if cluster.one_in(8) {
            cluster.webhook();
        }
        if cluster.one_in(10) {
            cluster.quota();
        }
        cluster.storage();
        cluster.others();
        cluster
    }

    pub fn text(&self) -> String {
        file(&self.objects)
    }

    pub(super) fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    pub(super) fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.rng.choice(options).unwrap()
    }

    pub(super) fn any_node(&mut self) -> String {
        self.rng.choice(&self.nodes).unwrap().0.clone()
    }

    fn node(&mut self, at: usize, zones: usize, cpu: u32, is_own_hardware: bool) {
        let (name, zone) = (format!("n{at}"), format!("z{}", at % zones));
        let mut node = object("v1", "Node", &name, json!({}));
        node["metadata"]["labels"] = json!({HOSTNAME: name, ZONE: zone});
        if cpu > 0 && !self.one_in(12) {
            let (cpu, pods) = (cpu + u32::from(self.one_in(6)), self.pick([3, 110, 110, 110]));
            node["status"] = json!({"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": pods}});
        }
        if self.one_in(16) {
            node["spec"]["taints"] = json!([{"key": "special", "effect": self.pick(["NoSchedule", "PreferNoSchedule"])}]);
        }
        if self.one_in(12) {
            node["status"]["images"] = json!([{"names": ["i:2"], "sizeBytes": 900_000_000}]);
        }
        if is_own_hardware {
            node["status"]["nodeInfo"] = json!({"kubeletVersion": "v1.34.3"});
        }
        self.objects.push(node);
        self.nodes.push((name, zone));
    }

    fn workload(&mut self, name: &str, size: usize) {
        let (labels, pod) = (json!({"app": name, "tier": "any"}), self.pod_spec(name));
        let replicas = self.rng.usize(1..=size + 1);
        let mut spec = json!({
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        });
        let (surge, unavailable) = self.pick([(1, 0), (0, 1), (1, 1), (2, 0)]);
        let pace = json!({"maxSurge": surge, "maxUnavailable": unavailable});
        let (mut version, mut kind) = ("apps/v1", "Deployment");
        let mut rolled = None;
        match self.rng.u8(..16) {
            0..3 => {
                kind = "StatefulSet";
                spec["podManagementPolicy"] =
                    json!(self.pick(["OrderedReady", "OrderedReady", "Parallel"]));
                if self.one_in(2) {
                    spec["volumeClaimTemplates"] =
                        json!([{"metadata": {"name": "v"}, "spec": self.claim_spec()}]);
                }
            }
            3 | 4 => {
                kind = "DaemonSet";
                spec.as_object_mut().unwrap().remove("replicas");
                spec["updateStrategy"]["rollingUpdate"] =
                    json!({"maxSurge": 1 - unavailable, "maxUnavailable": unavailable});
            }
            5 => spec["strategy"]["type"] = json!("Recreate"),
            6 => {
                (version, kind) = ("argoproj.io/v1alpha1", "Rollout");
                spec["strategy"] = self.rollout_strategy(pace);
            }
            7 => {
                let target = self.canary_spec(name);
                self.objects.push(object("flagger.app/v1beta1", "Canary", name, target));
                rolled = Some("canary".to_owned());
            }
            _ => spec["strategy"]["rollingUpdate"] = pace,
        }
        self.rollouts.push(format!("{}/default/{name}", rolled.unwrap_or(kind.to_lowercase())));
        if kind != "Rollout" && self.one_in(3) {
            let surplus = usize::from(self.one_in(5));
            self.running_pods(kind, name, &spec, replicas + surplus);
        }
        self.objects.push(object(version, kind, name, spec));
        if self.one_in(3) {
            let (limit, pods) =
                (self.pick(["minAvailable", "maxUnavailable"]), self.pick([1, 1, 2]));
            let policy = self.pick(["IfHealthyBudget", "AlwaysAllow"]);
            let spec = json!({"selector": self.selector(name), limit: pods, "unhealthyPodEvictionPolicy": policy});
            self.objects.push(object("policy/v1", "PodDisruptionBudget", name, spec));
        }
    }

    /// Anywhere, whatever their rules say. Some are of an older revision, or on their way out.
    fn running_pods(&mut self, kind: &str, name: &str, workload: &Value, replicas: usize) {
        let (is_old, first) = (self.one_in(4), self.rng.usize(..self.nodes.len()));
        let count = if kind == "DaemonSet" { self.nodes.len() } else { replicas };
        for at in 0..count - usize::from(self.one_in(5)) {
            let mut pod =
                object("v1", "Pod", &format!("{name}-{at}"), workload["template"]["spec"].clone());
            pod["metadata"]["labels"] = workload["template"]["metadata"]["labels"].clone();
            pod["metadata"]["ownerReferences"] =
                json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}]);
            pod["spec"]["nodeName"] = json!(match kind != "DaemonSet" && self.one_in(4) {
                true => self.any_node(),
                false => self.nodes[(first + at) % self.nodes.len()].0.clone(),
            });
            if is_old {
                pod["spec"]["containers"] = json!([{"name": "c", "image": "i:1"}]);
            }
            if self.one_in(16) {
                pod["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
            }
            if self.one_in(12) {
                pod["status"] = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]});
            }
            self.objects.push(pod);
        }
    }

    fn bare_pod(&mut self) {
        let mut pod = object("v1", "Pod", "bare", self.pod_spec("w0"));
        pod["metadata"]["labels"] = json!({"tier": "any"});
        match self.rng.u8(..3) {
            0 => pod["spec"]["nodeName"] = json!(self.any_node()),
            1 => pod["status"]["nominatedNodeName"] = json!(self.any_node()),
            _ => {}
        }
        self.objects.push(pod);
    }

    fn quota(&mut self) {
        let (name, most) = self.pick([("pods", 3), ("pods", 5), ("pods", 9), ("requests.cpu", 4)]);
        self.objects.push(object("v1", "ResourceQuota", "quota", json!({"hard": {name: most}})));
    }

    /// A class for each way that a volume can be tied, and sometimes an attach limit.
    fn storage(&mut self) {
        let disks = "ebs.csi.aws.com";
        for (name, provisioner, mode) in [
            ("zonal", disks, "WaitForFirstConsumer"),
            ("early", disks, "Immediate"),
            ("local", "rancher.io/local-path", "WaitForFirstConsumer"),
            ("shared", "nfs.csi.k8s.io", "Immediate"),
        ] {
            self.objects.push(json!({
                "apiVersion": "storage.k8s.io/v1",
                "kind": "StorageClass",
                "metadata": {"name": name},
                "provisioner": provisioner,
                "volumeBindingMode": mode,
            }));
        }
        if self.one_in(5) {
            let drivers =
                json!({"drivers": [{"name": disks, "nodeID": "n", "allocatable": {"count": 1}}]});
            let node = self.any_node();
            self.objects.push(object("storage.k8s.io/v1", "CSINode", &node, drivers));
        }
    }

    fn webhook(&mut self) {
        self.objects.push(object("v1", "Service", "hook", json!({"selector": {"app": "w0"}})));
        let mut hook = json!({
            "name": "hook.example.org",
            "clientConfig": {"service": {"namespace": "default", "name": "hook"}},
            "rules": [{
                "operations": ["CREATE"],
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "resources": [self.pick(["pods", "pods", "pods/binding", "pods/eviction"])],
            }],
        });
        if self.one_in(2) {
            hook["objectSelector"]["matchExpressions"] =
                json!([{"key": "app", "operator": "NotIn", "values": ["w0"]}]);
        }
        self.objects.push(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "hook"},
            "webhooks": [hook],
        }));
    }
}
