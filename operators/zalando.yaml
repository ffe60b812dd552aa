# Zalando's Postgres operator, as of zalando/postgres-operator a7aaad0a0b95.
# src/kube/operators/joins.rs puts the operator's own settings under `/settings`.
- kind: postgresql.acid.zalan.do
  unchecked:
    - if: {/settings: absent, /spec.numberOfInstances: {atLeast: 2}}
      reason: Whether the pods have anti-affinity is set on the Postgres operator, whose settings are not in the input
      help: add the operator's ConfigMap or OperatorConfiguration
      unlessDumped: true
      hidesRules: true
  workloads:
    - at: spec
      name: "{/metadata.name}"
      replicas: {from: numberOfInstances}
      selector:
        application: spilo
        cluster-name: "{/metadata.name}"
      labels:
        - team: {from: teamId}
      roleLabels:
        - {spilo-role: master}
        - {spilo-role: replica}
      pod:
        affinity: {nodeAffinity: {from: nodeAffinity}}
        tolerations: {from: tolerations}
        topologySpreadConstraints: {from: topologySpreadConstraints}
        priorityClassName: {from: podPriorityClassName}
      resources: {from: resources}
      defaultRequests: {cpu: 100m, memory: 100Mi}
      antiAffinity:
        if: {/settings.enable_pod_antiaffinity: true}
        required: {if: {/settings.pod_antiaffinity_preferred_during_scheduling: {not: true}}, then: true}
        topologyKey: {from: /settings.pod_antiaffinity_topology_key, default: kubernetes.io/hostname}
        weight: 1
      claims:
        - storageClassName: {from: volume.storageClass}
      # The operator keeps the leader, and moves that role away from a cordoned node. It deletes a
      # single instance itself.
      budget:
        name: "postgres-{/metadata.name}-pdb"
        spec:
          minAvailable:
            if: {numberOfInstances: {atLeast: 2}, /settings.enable_pod_disruption_budget: {not: false}}
            then: 1
            else: 0
