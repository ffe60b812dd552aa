# The Prometheus operator, as of prometheus-operator/prometheus-operator 6adcebc5076c.
- kind: Prometheus.monitoring.coreos.com
  workloads:
    - at: spec
      copies: {from: shards, default: 1}
      name:
        if: {$copy: 0}
        then: "prometheus-{/metadata.name}"
        else: "prometheus-{/metadata.name}-shard-{$copy}"
      replicas: {from: replicas, default: 1}
      selector:
        app.kubernetes.io/name: prometheus
        operator.prometheus.io/name: "{/metadata.name}"
        operator.prometheus.io/shard: "{$copy}"
      labels:
        - {from: podMetadata.labels}
        - app.kubernetes.io/instance: "{/metadata.name}"
          app.kubernetes.io/managed-by: prometheus-operator
          prometheus: "{/metadata.name}"
      podFields: .
      spreadSelectors:
        - if: {additionalLabelSelectors: OnResource}
          by: [app.kubernetes.io/name, operator.prometheus.io/name]
        - if: {additionalLabelSelectors: OnShard}
      claims: &claims
        - if: {storage.emptyDir: absent, storage.ephemeral: absent}
          then: {from: storage.volumeClaimTemplate}

- kind: Alertmanager.monitoring.coreos.com
  workloads:
    - at: spec
      name: "alertmanager-{/metadata.name}"
      replicas: {from: replicas, default: 1}
      selector:
        app.kubernetes.io/name: alertmanager
        alertmanager: "{/metadata.name}"
      labels: &labels
        - {from: podMetadata.labels}
        - app.kubernetes.io/instance: "{/metadata.name}"
          app.kubernetes.io/managed-by: prometheus-operator
      podFields: .
      defaultRequests: {memory: 200Mi}
      claims: *claims

- kind: ThanosRuler.monitoring.coreos.com
  workloads:
    - at: spec
      name: "thanos-ruler-{/metadata.name}"
      replicas: {from: replicas, default: 1}
      selector:
        app.kubernetes.io/name: thanos-ruler
        thanos-ruler: "{/metadata.name}"
      labels: *labels
      podFields: .
      defaultRequests: {memory: 200Mi}
      claims: *claims
