//! Label selectors, in a budget that is matched against a pod.
#![no_main]

use ha_rules::fuzzing;

const BEFORE: &[u8] = b"
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web, tier: '1'}}
spec: {containers: [{name: web}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 1
  selector: ";

libfuzzer_sys::fuzz_target!(|selector: &[u8]| fuzzing::lint("input.yaml", &[BEFORE, selector].concat()));
