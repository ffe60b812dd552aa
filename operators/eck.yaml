# Elastic Cloud on Kubernetes, as of elastic/cloud-on-k8s 7b93383d8ec1.
# src/kube/operators/eck.rs works out what is under `computed`.
- kind: Elasticsearch.elasticsearch.k8s.elastic.co
  workloads:
    - at: spec.nodeSets[]
      name: "{/metadata.name}-es-{name}"
      replicas: {from: count, default: 0}
      selector: &selector
        elasticsearch.k8s.elastic.co/cluster-name: "{/metadata.name}"
        elasticsearch.k8s.elastic.co/statefulset-name: "{/metadata.name}-es-{name}"
      labels:
        - {from: computed.labels}
        - common.k8s.elastic.co/type: elasticsearch
      container: elasticsearch
      template: {from: podTemplate}
      defaultRequests: {memory: 2Gi}
      pod:
        topologySpreadConstraints:
          if: {zoneAwareness: present}
          then:
            - maxSkew: 1
              topologyKey: &zone {from: zoneAwareness.topologyKey, default: topology.kubernetes.io/zone}
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: *selector}
      nodeRequirements:
        - if: {zoneAwareness.zones: present}
          then: {key: *zone, operator: In, values: {from: zoneAwareness.zones}}
          else: {if: {zoneAwareness: present}, then: {key: *zone, operator: Exists}}
      antiAffinity:
        if: {podTemplate.spec.affinity: absent}
        by: [elasticsearch.k8s.elastic.co/cluster-name]
      claims:
        - from: volumeClaimTemplates
          default: {if: {computed.ownDataVolume: false}, then: {}}
      budget:
        name: "{/metadata.name}-es-default"
        by: [elasticsearch.k8s.elastic.co/cluster-name]
        spec:
          if: {/spec.podDisruptionBudget: absent}
          then: {if: {/computed.loneRole: present}, then: {maxUnavailable: 0}, else: {maxUnavailable: 1}}
          else: {from: /spec.podDisruptionBudget.spec}
        help: run at least three master nodes, and at least two data nodes and two ingest nodes
      needs: {if: {computed.master: true}, then: majority}
      service: {if: {computed.master: true}, then: "{/metadata.name}-masters"}

- kind: Kibana.kibana.k8s.elastic.co
  workloads:
    - at: spec
      as: Deployment
      name: "{/metadata.name}-kb"
      replicas: {from: count, default: 0}
      selector:
        kibana.k8s.elastic.co/name: "{/metadata.name}"
      labels:
        - common.k8s.elastic.co/type: kibana
      container: kibana
      template: {from: podTemplate}
      defaultRequests: {memory: 2Gi}
