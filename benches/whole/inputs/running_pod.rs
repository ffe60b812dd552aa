//! What the API server and the kubelet add to every pod, and so is in any `kubectl get`.

use serde_json::{Value, json};

const TIME: &str = "2026-01-01T00:00:00Z";
const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn running_pod(metadata: Value, mut spec: Value, replica_set: &str, number: usize) -> Value {
    let uid = |kind: u8| format!("0000000{kind}-0000-4000-8000-{number:012x}");
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": replica_set, "uid": uid(1),
        "controller": true, "blockOwnerDeletion": true,
    });
    let metadata = with(
        metadata,
        json!({
            "uid": uid(0), "resourceVersion": number.to_string(), "creationTimestamp": TIME,
            "generateName": format!("{replica_set}-"), "ownerReferences": [owner],
        }),
    );
    let token = format!("kube-api-access-{number:05x}");
    let mounts = json!([{"name": token, "mountPath": TOKEN_PATH, "readOnly": true}]);
    spec["containers"][0] = with(
        spec["containers"][0].take(),
        json!({
            "imagePullPolicy": "IfNotPresent", "volumeMounts": mounts,
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
        }),
    );
    let status = status(&spec["containers"][0], number);
    let spec = with(spec, defaults(&token));
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

fn defaults(token: &str) -> Value {
    let tolerations = ["not-ready", "unreachable"].map(|taint| {
        json!({
            "key": format!("node.kubernetes.io/{taint}"), "operator": "Exists",
            "effect": "NoExecute", "tolerationSeconds": 300,
        })
    });
    let namespace = json!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": namespace}]}},
    ]);
    json!({
        "dnsPolicy": "ClusterFirst", "enableServiceLinks": true, "restartPolicy": "Always",
        "preemptionPolicy": "PreemptLowerPriority", "priority": 0, "securityContext": {},
        "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30,
        "serviceAccount": "default", "serviceAccountName": "default", "tolerations": tolerations,
        "volumes": [{"name": token, "projected": {"defaultMode": 420, "sources": sources}}],
    })
}

fn status(container: &Value, number: usize) -> Value {
    let conditions =
        ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
    let conditions = conditions.map(|name| {
        json!({
            "type": name, "status": "True", "lastProbeTime": null, "lastTransitionTime": TIME,
        })
    });
    let container = json!({
        "name": container["name"], "image": container["image"],
        "imageID": format!("example.org/app@sha256:{number:064x}"),
        "containerID": format!("containerd://{number:064x}"),
        "ready": true, "started": true, "restartCount": 0,
        "state": {"running": {"startedAt": TIME}}, "lastState": {},
    });
    let (host, pod) = ("192.0.2.1", "198.51.100.1");
    json!({
        "phase": "Running", "startTime": TIME, "qosClass": "Burstable",
        "hostIP": host, "hostIPs": [{"ip": host}], "podIP": pod, "podIPs": [{"ip": pod}],
        "conditions": conditions, "containerStatuses": [container],
    })
}
