# Percona XtraDB Cluster, as of percona/percona-xtradb-cluster-operator b3b0b10a7c2a.
- kind: PerconaXtraDBCluster.pxc.percona.com
  workloads:
    - &part
      at: spec.pxc
      if: {/spec.pause: {not: true}}
      name: "{/metadata.name}-{$key}"
      replicas: {from: size}
      selector:
        app.kubernetes.io/name: percona-xtradb-cluster
        app.kubernetes.io/instance: "{/metadata.name}"
        app.kubernetes.io/component: "{$key}"
      labels:
        - {from: labels}
        - app.kubernetes.io/managed-by: percona-xtradb-cluster-operator
          app.kubernetes.io/part-of: percona-xtradb-cluster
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
          oneOf:
            - kubernetes.io/hostname
            - topology.kubernetes.io/zone
            - topology.kubernetes.io/region
            - failure-domain.beta.kubernetes.io/zone
            - failure-domain.beta.kubernetes.io/region
          default: kubernetes.io/hostname
      claims:
        - from: volumeSpec.persistentVolumeClaim
      budget:
        spec: {from: podDisruptionBudget, default: {maxUnavailable: 1}}
      rollout: {if: {/spec.updateStrategy: OnDelete}, then: Manual}
      needs: {if: {$key: pxc}, then: majority-after-crash}
    - <<: *part
      at: spec.haproxy
      if: {enabled: true, /spec.pause: {not: true}}
    - <<: *part
      at: spec.proxysql
      if: {enabled: true, /spec.pause: {not: true}}
