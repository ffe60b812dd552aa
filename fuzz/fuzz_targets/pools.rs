//! Node pools of any format, under a workload that makes them grow.
#![no_main]

use ha_rules::fuzzing;

const BEFORE: &[u8] = b"scale web 9;upgrade all surge 1;fail all
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, resources: {requests: {cpu: 3}}}]}
---
";

libfuzzer_sys::fuzz_target!(|pools: &[u8]| {
    fuzzing::lint("input", pools);
    fuzzing::simulate(&[BEFORE, pools].concat());
});
