//! Kubernetes manifests and dumps.

use std::io::{self, Write};

use fastrand::Rng;
use serde_json::{Value, json};

use super::Input;
use super::running_pod::running_pod;

const HASH: &str = "5d8f7c9b6";

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Clone, Copy)]
enum Rule {
    None,
    Apart,
    PreferablyApart,
    SpreadOverZones,
}

#[derive(Clone, Copy)]
struct App {
    index: usize,
    replicas: usize,
    rule: Rule,
}

/// The same bytes under an unknown kind show the cost without a cluster to build.
#[derive(Clone, Copy, Debug)]
pub enum Dump {
    Yaml,
    YamlOfUnknownKinds,
    Json,
    JsonOfUnknownKinds,
}

/// Apps of 2 to 20 replicas, until there are `pods` in all.
fn apps(pods: usize, rng: Rng) -> impl Iterator<Item = App> {
    apps_up_to(20, pods, rng)
}

fn apps_up_to(largest: usize, pods: usize, mut rng: Rng) -> impl Iterator<Item = App> {
    let rules = [Rule::None, Rule::Apart, Rule::PreferablyApart, Rule::SpreadOverZones];
    (0..).scan(pods, move |left, index| {
        let replicas = rng.usize(2..=largest).min(*left);
        *left -= replicas;
        (replicas > 0).then(|| App { index, replicas, rule: rules[rng.usize(..rules.len())] })
    })
}

fn node(index: usize) -> Value {
    let name = format!("node-{index}");
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOST: name, ZONE: format!("zone-{}", index % 3)}},
        "status": {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}},
    })
}

impl App {
    fn name(self) -> String {
        format!("app-{}", self.index)
    }

    fn metadata(self, name: &str) -> Value {
        let namespace = format!("team-{}", self.index / 25);
        json!({"name": name, "namespace": namespace, "labels": {"app": self.name()}})
    }

    fn pod_spec(self) -> Value {
        let requests = json!({"cpu": format!("{}m", 100 * (1 + self.index % 5)), "memory": "1Gi"});
        let image = format!("example.org/{}:1", self.name());
        let container =
            json!({"name": "main", "image": image, "resources": {"requests": requests}});
        let mut spec = json!({"containers": [container]});
        let selector = json!({"matchLabels": {"app": self.name()}});
        let term = json!({"topologyKey": HOST, "labelSelector": selector});
        match self.rule {
            Rule::None => {}
            Rule::Apart => {
                spec["affinity"]["podAntiAffinity"] =
                    json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
            }
            Rule::PreferablyApart => {
                let weighted = json!({"weight": 100, "podAffinityTerm": term});
                spec["affinity"]["podAntiAffinity"] =
                    json!({"preferredDuringSchedulingIgnoredDuringExecution": [weighted]});
            }
            Rule::SpreadOverZones => {
                spec["topologySpreadConstraints"] = json!([{
                    "maxSkew": 1,
                    "topologyKey": ZONE,
                    "whenUnsatisfiable": "DoNotSchedule",
                    "labelSelector": selector,
                }]);
            }
        }
        spec
    }

    fn deployment(self) -> Value {
        let labels = json!({"app": self.name()});
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": self.metadata(&self.name()),
            "spec": {
                "replicas": self.replicas,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": self.pod_spec()},
            },
        })
    }

    fn running_pod(self, number: usize, node: usize) -> Value {
        let set = format!("{}-{HASH}", self.name());
        let mut metadata = self.metadata(&format!("{set}-{number:05x}"));
        metadata["labels"]["pod-template-hash"] = json!(HASH);
        let mut spec = self.pod_spec();
        spec["nodeName"] = json!(format!("node-{node}"));
        running_pod(metadata, spec, &set, number)
    }
}

fn yaml(value: &Value) -> String {
    serde_yaml::to_string(value).expect("plain data")
}

pub fn write_documents(
    out: &mut dyn Write,
    mut objects: impl Iterator<Item = Value>,
) -> io::Result<()> {
    objects.try_for_each(|object| write!(out, "---\n{}", yaml(&object)))
}

pub fn manifests(nodes: usize, pods: usize) -> Input {
    Input::file(format!("manifests-{nodes}-{pods}.yaml"), move |out, rng| {
        write_documents(
            out,
            (0..nodes).map(node).chain(apps(pods, rng.fork()).map(App::deployment)),
        )
    })
}

/// The same apps, on a pool that starts empty and may have a million nodes.
pub fn autoscaled(pods: usize) -> Input {
    Input::file(format!("autoscaled-{pods}.yaml"), move |out, rng| {
        let size = &node(0)["status"]["allocatable"];
        let pool = json!({"name": "general", "count": 0, "max": 1_000_000, "zones": ["a", "b", "c"], "size": size});
        let pools = json!({"apiVersion": "ha-rules/v1", "kind": "NodePools", "pools": [pool]});
        write_documents(out, [pools].into_iter().chain(apps(pods, rng.fork()).map(App::deployment)))
    })
}

/// One of many clusters, with no app on more than half of the nodes. Each 50 pods fill about a node.
pub fn sampled(nodes: usize, pods: usize, is_running: bool, seed: u64) -> Input {
    Input::file("sampled.yaml".to_owned(), move |out, _| {
        let apps = apps_up_to(20.min(nodes / 2), pods, Rng::with_seed(seed));
        let workloads = apps.scan(0, |placed, app| {
            let numbers = *placed..*placed + app.replicas * usize::from(is_running);
            *placed = numbers.end;
            let pods = numbers.map(move |number| app.running_pod(number, number % (nodes / 3 * 3)));
            Some([app.deployment()].into_iter().chain(pods))
        });
        write_documents(out, (0..nodes).map(node).chain(workloads.flatten()))
    })
}

/// Pods are dealt out over the nodes in turn, which keeps every rule.
pub fn dump(nodes: usize, pods: usize, form: Dump) -> Input {
    Input::file(format!("dump-{pods}-{form:?}"), move |out, rng| {
        let workloads = apps(pods, rng.fork()).scan(0, |placed, app| {
            let numbers = *placed..*placed + app.replicas;
            *placed = numbers.end;
            let mut deployment = app.deployment();
            deployment["metadata"]["uid"] = json!(format!("deployment-{}", app.index));
            let pods = numbers.map(move |number| app.running_pod(number, number % (nodes / 3 * 3)));
            Some([deployment].into_iter().chain(pods))
        });
        let mut items = (0..nodes).map(node).chain(workloads.flatten()).map(|mut item| {
            if matches!(form, Dump::YamlOfUnknownKinds | Dump::JsonOfUnknownKinds) {
                (item["apiVersion"], item["kind"]) = (json!("other.io/v1"), json!("Other"));
            }
            item
        });
        if matches!(form, Dump::Yaml | Dump::YamlOfUnknownKinds) {
            writeln!(out, "apiVersion: v1\nitems:")?;
            items.try_for_each(|item| write!(out, "{}", yaml(&json!([item]))))?;
            return writeln!(out, "kind: List");
        }
        write!(out, "{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [")?;
        for (index, item) in items.enumerate() {
            // Indented by fours, inside the list, as kubectl does.
            let text = format!("\n{item:#}").replace("  ", "    ").replace('\n', "\n        ");
            write!(out, "{}{text}", if index == 0 { "" } else { "," })?;
        }
        writeln!(out, "]}}")
    })
}

/// Each app raises one `replicas-not-spread`.
pub fn unspread(count: usize) -> Input {
    Input::file(format!("unspread-{count}.yaml"), move |out, _| {
        let apps = (0..count).map(|index| App { index, replicas: 2, rule: Rule::None });
        write_documents(out, apps.map(App::deployment))
    })
}

pub fn kept_apart(replicas: usize) -> Input {
    Input::file(format!("apart-{replicas}.yaml"), move |out, _| {
        write_documents(
            out,
            [App { index: 0, replicas, rule: Rule::Apart }.deployment()].into_iter(),
        )
    })
}

/// A `List` of at least `bytes` in YAML's flow style, with a finding in every hundredth item.
pub fn one_line(bytes: usize) -> Input {
    Input::file(format!("one-line-{bytes}.yaml"), move |out, _| {
        write!(out, "{{kind: List, apiVersion: v1, items: [")?;
        let (mut written, mut index) = (0, 0_usize);
        while written < bytes {
            let replicas = if index.is_multiple_of(100) { 2 } else { 1 };
            let item = App { index, replicas, rule: Rule::None }.deployment().to_string();
            write!(out, "{item},")?;
            (written, index) = (written + item.len(), index + 1);
        }
        writeln!(out, "]}}")
    })
}
