# CloudNativePG, as of cloudnative-pg/cloudnative-pg a95a534dbe08.
- kind: Cluster.postgresql.cnpg.io
  workloads:
    - at: spec
      kind: Cluster
      name: "{/metadata.name}"
      replicas: {from: instances, default: 1}
      firstOrdinal: 1
      selector:
        cnpg.io/cluster: "{/metadata.name}"
        cnpg.io/podRole: instance
      labels:
        - {from: inheritedMetadata.labels}
        - app.kubernetes.io/name: postgresql
          app.kubernetes.io/instance: "{/metadata.name}"
          app.kubernetes.io/component: database
          app.kubernetes.io/managed-by: cloudnative-pg
      roleLabels:
        - {cnpg.io/instanceRole: primary, role: primary}
        - {cnpg.io/instanceRole: replica, role: replica}
      podFields: .
      pod:
        nodeSelector: {from: affinity.nodeSelector}
        tolerations: {from: affinity.tolerations}
        affinity:
          nodeAffinity: {from: affinity.nodeAffinity}
          podAffinity: {from: affinity.additionalPodAffinity}
          podAntiAffinity: {from: affinity.additionalPodAntiAffinity}
      antiAffinity:
        if: {affinity.enablePodAntiAffinity: {not: false}}
        required: {if: {affinity.podAntiAffinityType: required}, then: true}
        topologyKey: {from: affinity.topologyKey, default: kubernetes.io/hostname}
      claims:
        - storageClassName: {from: [storage.storageClass, storage.pvcTemplate.storageClassName]}
        - if: {walStorage: present}
          then:
            storageClassName: {from: [walStorage.storageClass, walStorage.pvcTemplate.storageClassName]}
      rollout: {if: {primaryUpdateStrategy: supervised}, then: Manual}
      # The operator keeps the primary and all replicas but one, and moves the primary's role away
      # from a cordoned node. For a drain, that is the same as one budget over all instances.
      budget:
        if: {enablePDB: {not: false}}
        name: "{/metadata.name}-primary"
        spec:
          if: {nodeMaintenanceWindow.inProgress: true, nodeMaintenanceWindow.reusePVC: {not: false}}
          then: {if: {instances: {atLeast: 2}}, then: {minAvailable: 1}}
          else: {if: {instances: {atLeast: 2}}, then: {maxUnavailable: 1}, else: {minAvailable: 1}}
        help: "set `instances` to 2 or more, or set `enablePDB: false` and accept the downtime"
      needs:
        if: {postgresql.synchronous.dataDurability: {not: preferred}}
        then: {from: postgresql.synchronous.number, plus: 1}

- kind: Pooler.postgresql.cnpg.io
  workloads:
    - at: spec
      as: Deployment
      name: "{/metadata.name}"
      replicas: {from: instances, default: 1}
      selector:
        cnpg.io/poolerName: "{/metadata.name}"
      labels:
        - cnpg.io/cluster: "{cluster.name}"
          cnpg.io/podRole: pooler
      container: pgbouncer
      template: {from: template}
      strategy: {from: deploymentStrategy}
