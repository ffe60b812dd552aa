# The RabbitMQ cluster operator, as of rabbitmq/cluster-operator 06cda8e8e1a9.
- kind: RabbitmqCluster.rabbitmq.com
  workloads:
    - at: spec
      name: "{/metadata.name}-server"
      replicas: {from: [override.statefulSet.spec.replicas, replicas], default: 1}
      selector:
        app.kubernetes.io/name: "{/metadata.name}"
        app.kubernetes.io/component: rabbitmq
      labels:
        - app.kubernetes.io/part-of: rabbitmq
      container: rabbitmq
      pod:
        affinity: {from: affinity}
        tolerations: {from: tolerations}
        topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {matchLabels: {app.kubernetes.io/name: "{/metadata.name}"}}
      template: {from: override.statefulSet.spec.template}
      resources: {from: resources, default: {requests: {cpu: 1, memory: 2Gi}}}
      claims:
        - from: override.statefulSet.spec.volumeClaimTemplates
          default:
            if: {persistence.storage: {not: [0, 0Gi]}}
            then: {storageClassName: {from: persistence.storageClassName}}
      needs: majority
