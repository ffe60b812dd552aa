//! Small inputs that many tests share.

/// Raises `rollout-deadlock` and `no-failover` on three nodes, and nothing on four.
pub const DEADLOCKED: &str = include_str!("../../fixtures/tour/app.yaml");
/// Raises nothing on four nodes.
pub const FIXED: &str = include_str!("../../fixtures/tour/fixed.yaml");

/// A Proxmox rule that raises `too-few-resources`, an error.
pub fn lonely_rule(name: &str) -> String {
    format!("resource-affinity: {name}\n\tresources vm:101\n\taffinity negative\n\n")
}

/// A Deployment that raises `replicas-not-spread`, a warning. `metadata` is in flow style.
pub fn unspread(metadata: &str) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata: {{{metadata}}}
spec:
  replicas: 2
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec: {{containers: [{{name: web, image: web}}]}}
"
    )
}
