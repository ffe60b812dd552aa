# Percona Server for MongoDB, as of percona/percona-server-mongodb-operator b15af50030bf.
- kind: PerconaServerMongoDB.psmdb.percona.com
  unchecked:
    - if: {"/spec.replsets[].externalNodes": present}
      reason: Members outside the cluster vote in this replica set, and their state is unknown
      help: say how many of its pods it needs with the annotation ha-rules/needs
  workloads:
    - &part
      at: spec.replsets[]
      if: {/spec.pause: {not: true}}
      name: "{/metadata.name}-{name}"
      replicas: {from: size, default: 3}
      selector:
        <<: &cluster
          app.kubernetes.io/name: percona-server-mongodb
          app.kubernetes.io/instance: "{/metadata.name}"
        app.kubernetes.io/replset: "{name}"
        app.kubernetes.io/component: mongod
      labels:
        - {from: labels}
        - app.kubernetes.io/managed-by: percona-server-mongodb-operator
          app.kubernetes.io/part-of: percona-server-mongodb
      podFields: .
      pod:
        affinity: {from: affinity.advanced}
      spreadSelectors:
        - if: {labelSelector: absent}
      antiAffinity:
        if: {affinity.advanced: absent, affinity.antiAffinityTopologyKey: {not: none}}
        required: true
        topologyKey:
          from: affinity.antiAffinityTopologyKey
          oneOf: [kubernetes.io/hostname, topology.kubernetes.io/zone, topology.kubernetes.io/region]
          default: kubernetes.io/hostname
      claims:
        - from: volumeSpec.persistentVolumeClaim
      budget:
        spec: {from: podDisruptionBudget, default: {maxUnavailable: 1}}
      rollout: {if: {/spec.updateStrategy: OnDelete}, then: Manual}
      needs: majority
      service: "{/metadata.name}-{name}"

    - &voter
      <<: *part
      at: spec.replsets[].arbiter
      if: {enabled: true, /spec.pause: {not: true}}
      name: "{/metadata.name}-{../name}-{$key}"
      replicas: {from: size, default: 1}
      selector: {<<: *cluster, app.kubernetes.io/replset: "{../name}", app.kubernetes.io/component: "{$key}"}
      service: "{/metadata.name}-{../name}"
    - <<: *voter
      at: spec.replsets[].hidden

    - <<: *voter
      at: spec.replsets[].nonvoting
      name: "{/metadata.name}-{../name}-nv"
      selector: {<<: *cluster, app.kubernetes.io/replset: "{../name}", app.kubernetes.io/component: nonVoting}
      needs: one
      service: "{/metadata.name}-{../name}-nv"

    - <<: *part
      at: spec.sharding.configsvrReplSet
      if: &sharded {../enabled: true, /spec.pause: {not: true}}
      name: "{/metadata.name}-cfg"
      selector: {<<: *cluster, app.kubernetes.io/replset: cfg, app.kubernetes.io/component: cfg}
      service: "{/metadata.name}-cfg"

    - <<: *part
      at: spec.sharding.mongos
      if: *sharded
      name: "{/metadata.name}-mongos"
      selector: {<<: *cluster, app.kubernetes.io/component: mongos}
      needs: one
      service: "{/metadata.name}-mongos"
