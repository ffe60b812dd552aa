# Strimzi, as of strimzi/strimzi-kafka-operator 8541da1e336b.
# src/kube/operators/joins.rs puts a pool's Kafka under `/kafka`.
- kind: KafkaNodePool.kafka.strimzi.io
  unchecked:
    - if: {/kafka: absent}
      reason: The Kafka that this KafkaNodePool belongs to is not in the input
      help: add the Kafka object that its label strimzi.io/cluster names
  workloads:
    - at: spec
      if: {/kafka: present}
      kind: StrimziPodSet
      name: "{/kafka.metadata.name}-{/metadata.name}"
      replicas: {from: replicas}
      selector:
        strimzi.io/cluster: "{/kafka.metadata.name}"
        strimzi.io/name: "{/kafka.metadata.name}-kafka"
        strimzi.io/pool-name: "{/metadata.name}"
      labels:
        - if: {template.pod: present}
          then: {from: template.pod.metadata.labels}
          else: {from: /kafka.spec.kafka.template.pod.metadata.labels}
        - strimzi.io/kind: Kafka
          strimzi.io/component-type: kafka
          strimzi.io/broker-role: {if: {roles: {has: broker}}, then: "true", else: "false"}
          strimzi.io/controller-role: {if: {roles: {has: controller}}, then: "true", else: "false"}
          app.kubernetes.io/name: kafka
          app.kubernetes.io/instance: "{/kafka.metadata.name}"
          app.kubernetes.io/managed-by: strimzi-cluster-operator
      # The pool's template replaces the Kafka's whole.
      podFields: [template.pod, /kafka.spec.kafka.template.pod]
      resources: {from: [resources, /kafka.spec.kafka.resources]}
      nodeRequirements:
        - if: {/kafka.spec.kafka.rack.topologyKey: present, roles: {has: broker}}
          then: {key: {from: /kafka.spec.kafka.rack.topologyKey}, operator: Exists}
      claims:
        - {if: {storage.type: persistent-claim}, then: {storageClassName: {from: storage.class}}}
        - each: storage.volumes
          then: {if: {type: persistent-claim}, then: {storageClassName: {from: class}}}
      budget:
        name: "{/kafka.metadata.name}-kafka"
        by: [strimzi.io/cluster, strimzi.io/name]
        spec:
          maxUnavailable: {from: /kafka.spec.kafka.template.podDisruptionBudget.maxUnavailable, default: 1}
        help: "set `maxUnavailable: 1` in the Kafka, unless the Strimzi Drain Cleaner is installed"
      needs: {if: {roles: {has: controller}}, then: majority}
      service: {if: {roles: {has: controller}}, then: "{/kafka.metadata.name}-controllers"}

- kind: Kafka.kafka.strimzi.io
  unchecked:
    - if: {/computed.pools: 0}
      reason: This Kafka has no KafkaNodePool in the input
      help: add its KafkaNodePools; a Kafka that runs with ZooKeeper is not modelled
