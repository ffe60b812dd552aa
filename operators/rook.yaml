# Rook, as of rook/rook d0c3b9ce6d64.
# src/kube/operators/rook.rs deals the monitors out over their zones, under `/computed.monitors`.
- kind: CephCluster.ceph.rook.io
  unchecked:
    - if: {/spec.external.enable: {not: true}}
      reason: The number of Ceph OSDs depends on the disks that Rook finds
      help: add a dump of the cluster, which has their Deployments
      unlessDumped: true
  workloads:
    # Rook makes a Deployment for each daemon, and updates one at a time.
    - at: computed.monitors[]
      if: {/spec.external.enable: {not: true}}
      kind: Deployment
      name: {if: {zone: present}, then: "rook-ceph-mon-{zone}", else: rook-ceph-mon}
      replicas: {from: count}
      selector:
        app: rook-ceph-mon
        rook_cluster: "{/metadata.namespace}"
      labels:
        - {from: /spec.labels.all}
        - {from: /spec.labels.mon}
        - {app.kubernetes.io/name: ceph-mon, ceph_daemon_type: mon}
      pod:
        affinity:
          nodeAffinity: {from: [/spec.placement.mon.nodeAffinity, /spec.placement.all.nodeAffinity]}
          podAffinity: {from: [/spec.placement.mon.podAffinity, /spec.placement.all.podAffinity]}
          podAntiAffinity: {from: [/spec.placement.mon.podAntiAffinity, /spec.placement.all.podAntiAffinity]}
        topologySpreadConstraints:
          from: [/spec.placement.mon.topologySpreadConstraints, /spec.placement.all.topologySpreadConstraints]
        tolerations: [{from: /spec.placement.all.tolerations}, {from: /spec.placement.mon.tolerations}]
        priorityClassName: {from: [/spec.priorityClassNames.mon, /spec.priorityClassNames.all]}
      resources: {from: /spec.resources.mon}
      nodeRequirements:
        - if: {zone: present}
          then: {key: {from: /computed.zoneLabel}, operator: In, values: [{from: zone}]}
      antiAffinity:
        required: {if: {/spec.mon.allowMultiplePerNode: {not: true}}, then: true}
        weight: 50
      claims:
        - from: [volumeClaimTemplate, /spec.mon.volumeClaimTemplate]
      budget:
        if: {/spec.disruptionManagement.managePodBudgets: true, /computed.monitorCount: {atLeast: 3}}
        name: rook-ceph-mon-pdb
        spec:
          maxUnavailable: {if: {/computed.monitorCount: {atLeast: 5}}, then: 2, else: 1}
      # A monitor without a claim stays on its node. Rook replaces it after ten minutes, if the
      # others still have a quorum.
      needs:
        if: {volumeClaimTemplate: absent, /spec.mon.volumeClaimTemplate: absent}
        then: majority-to-recover
        else: majority
      service: rook-ceph-mon

    - at: spec
      if: {external.enable: {not: true}}
      kind: Deployment
      name: rook-ceph-mgr
      replicas: {from: mgr.count, default: 1}
      selector:
        app: rook-ceph-mgr
        rook_cluster: "{/metadata.namespace}"
      labels:
        - {from: labels.all}
        - {from: labels.mgr}
        - {app.kubernetes.io/name: ceph-mgr, ceph_daemon_type: mgr}
      pod:
        affinity:
          nodeAffinity: {from: [placement.mgr.nodeAffinity, placement.all.nodeAffinity]}
          podAffinity: {from: [placement.mgr.podAffinity, placement.all.podAffinity]}
          podAntiAffinity: {from: [placement.mgr.podAntiAffinity, placement.all.podAntiAffinity]}
        topologySpreadConstraints:
          from: [placement.mgr.topologySpreadConstraints, placement.all.topologySpreadConstraints]
        tolerations: [{from: placement.all.tolerations}, {from: placement.mgr.tolerations}]
        priorityClassName: {from: [priorityClassNames.mgr, priorityClassNames.all]}
      resources: {from: resources.mgr}
      antiAffinity:
        if: {mgr.count: {atLeast: 2}}
        required: {if: {mgr.allowMultiplePerNode: {not: true}}, then: true}
        topologyKey: {from: /computed.zoneLabel, default: kubernetes.io/hostname}
        weight: 50
      budget:
        if: {disruptionManagement.managePodBudgets: true, mgr.count: {atLeast: 2}}
        name: rook-ceph-mgr-pdb
        spec: {maxUnavailable: 1}
      service: rook-ceph-mgr
