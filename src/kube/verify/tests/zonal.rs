//! Dumps of a StatefulSet whose volumes tie each pod to a zone, with hard rules on zones.

use fastrand::Rng;
use serde_json::json;

use super::{Dice, covered, lost, world};
use crate::kube::model::{HOSTNAME, ZONE};
use crate::kube::state::Scheduling;
use crate::kube::testing::{REQUIRED, file, object};
use crate::verify::tests::seeds;
use crate::verify::{Question, ScenarioKind, World};

const ZONES: usize = 3;
const NODES: usize = 9;

struct Database {
    /// By ordinal: the node of the pod, and the zone of its volume if it is in one.
    pods: Vec<(usize, Option<usize>)>,
    /// `None` for anti-affinity.
    max_skew: Option<u32>,
    min_domains: u32,
    is_parallel: bool,
    honors_taints: bool,
}

impl Database {
    fn even(replicas: usize, max_skew: Option<u32>) -> Self {
        let pods = (0..replicas).map(|at| (at, Some(at % ZONES))).collect();
        Self { pods, max_skew, min_domains: 1, is_parallel: false, honors_taints: true }
    }

    fn random(rng: &mut Rng) -> Self {
        let mut database = Self {
            min_domains: rng.choice([1, 1, 1, 4]).unwrap(),
            is_parallel: rng.bool(),
            honors_taints: rng.bool(),
            ..Self::even(rng.usize(1..=6), rng.choice([None, Some(1), Some(1), Some(2)]).unwrap())
        };
        for pod in &mut database.pods {
            let node = rng.usize(..NODES);
            match rng.u8(..12) {
                0..3 => *pod = (node, Some(node % ZONES)),
                3 => pod.1 = Some(node % ZONES),
                4 => pod.1 = None,
                _ => {}
            }
        }
        database
    }

    fn text(&self) -> String {
        let nodes = (0..NODES).map(|at| {
            let mut node = object("v1", "Node", &format!("n{at}"), json!({}));
            node["metadata"]["labels"] =
                json!({HOSTNAME: format!("n{at}"), ZONE: format!("z{}", at % ZONES)});
            node
        });
        let (mut objects, labels) = (Vec::from_iter(nodes), json!({"app": "db"}));
        let mut term = json!({"topologyKey": ZONE, "labelSelector": {"matchLabels": labels}});
        let mut spec = json!({"containers": [{"image": "i"}]});
        if let Some(max_skew) = self.max_skew {
            term["maxSkew"] = json!(max_skew);
            term["minDomains"] = json!(self.min_domains);
            term["whenUnsatisfiable"] = json!("DoNotSchedule");
            term["nodeTaintsPolicy"] = json!(if self.honors_taints { "Honor" } else { "Ignore" });
            spec["topologySpreadConstraints"] = json!([term]);
        } else {
            spec["affinity"]["podAntiAffinity"][REQUIRED] = json!([term]);
        }
        let size = json!({"storage": "1Gi"});
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": size}});
        for (ordinal, &(node, zone)) in self.pods.iter().enumerate() {
            let name = format!("data-db-{ordinal}");
            let mut volume = json!({"accessModes": ["ReadWriteOnce"], "capacity": size});
            if let Some(zone) = zone {
                let rule = json!({"key": ZONE, "operator": "In", "values": [format!("z{zone}")]});
                volume["nodeAffinity"]["required"]["nodeSelectorTerms"] =
                    json!([{"matchExpressions": [rule]}]);
            }
            let mut bound = claim.clone();
            bound["volumeName"] = json!(name);
            let mut pod = object("v1", "Pod", &format!("db-{ordinal}"), spec.clone());
            pod["metadata"]["labels"] = labels.clone();
            pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "controller": true}]);
            pod["spec"]["nodeName"] = json!(format!("n{node}"));
            pod["spec"]["volumes"] =
                json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}]);
            objects.push(object("v1", "PersistentVolume", &name, volume));
            objects.extend([object("v1", "PersistentVolumeClaim", &name, bound), pod]);
        }
        let set = json!({
            "replicas": self.pods.len(),
            "podManagementPolicy": if self.is_parallel { "Parallel" } else { "OrderedReady" },
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        });
        objects.push(object("apps/v1", "StatefulSet", "db", set));
        file(&objects)
    }
}

#[test]
fn pods_that_met_their_rules_return_to_the_zones_of_their_volumes() {
    for database in [Database::even(5, Some(1)), Database::even(3, None)] {
        let (world, question) = (world(&database.text()), Question::default());
        let proof = world.proof(&question);
        for kind in [ScenarioKind::Failure, ScenarioKind::Drain, ScenarioKind::Rollout] {
            assert!(proof.covers_all(kind), "{kind:?} of {} pods", database.pods.len());
        }
    }
}

#[test]
fn what_is_proved_of_pods_with_zonal_volumes_loses_nothing() {
    let mut proved = 0;
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let (text, question) = (Database::random(&mut rng).text(), Question::default());
        let mut world = world(&text);
        world.cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
        let scenarios = covered(&world, &question);
        proved += scenarios.len();
        let dice = &mut Dice { rng, bias: 0.0, last: 0 };
        world.settle(dice);
        for scenario in scenarios.iter().chain(&scenarios) {
            let lost = lost(&mut world, scenario, &question, dice);
            assert!(lost.is_empty(), "seed {seed}: {scenario:?} loses {lost:?}\n{text}");
        }
    }
    assert!(proved > 1500, "only {proved} scenarios were proved");
}
