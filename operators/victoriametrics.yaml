# The VictoriaMetrics operator, as of VictoriaMetrics/operator d0d258c86b5a.
- kind: VMCluster.operator.victoriametrics.com
  workloads:
    - &part
      at: spec.vmstorage
      name: "{$key}-{/metadata.name}"
      replicas: {from: replicaCount, default: 1}
      selector:
        app.kubernetes.io/name: "{$key}"
        app.kubernetes.io/instance: "{/metadata.name}"
        app.kubernetes.io/component: monitoring
        managed-by: vm-operator
      labels:
        - {from: podMetadata.labels}
      podFields: .
      defaultRequests: {if: {useDefaultResources: {not: false}}, then: {cpu: 250m, memory: 500Mi}}
      claims:
        - from: storage.volumeClaimTemplate
      budget:
        spec: {from: podDisruptionBudget}
      rollout: {if: {rollingUpdateStrategy: {not: RollingUpdate}}, then: Eviction}
    - <<: *part
      at: spec.vmselect
      defaultRequests: {if: {useDefaultResources: {not: false}}, then: {cpu: 100m, memory: 500Mi}}
    - <<: *part
      at: spec.vminsert
      as: Deployment
      defaultRequests: {if: {useDefaultResources: {not: false}}, then: {cpu: 150m, memory: 200Mi}}
      claims: []
      rollout: Automatic
      strategy:
        type: {from: updateStrategy}
        rollingUpdate: {if: {updateStrategy: {not: Recreate}}, then: {from: rollingUpdate}}
