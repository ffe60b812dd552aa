# KubeVirt, as of kubevirt/kubevirt d923fdb815cd.
# src/kube/operators/kubevirt.rs works out what is under `/computed`.
- kind: VirtualMachine.kubevirt.io
  unchecked:
    - if: {/computed.running: true, /computed.requests: absent}
      reason: The size of this virtual machine is set by an instance type that is not in the input
      help: add the instance type
      unlessDumped: true
    - if: {/computed.running: true, /computed.eviction: unknown}
      reason: Whether this virtual machine can migrate depends on claims whose access modes are not in the input
      help: add its PersistentVolumeClaims
  workloads:
    - at: spec.template.spec
      if: {/computed.running: true}
      kind: VirtualMachineInstance
      name: "{/metadata.name}"
      replicas: 1
      selector:
        kubevirt.io: virt-launcher
        vm.kubevirt.io/name: "{/metadata.name}"
      labels:
        - {from: ../metadata.labels}
      podFields: .
      pod:
        volumes: {from: /computed.volumes}
      nodeRequirements:
        - if: {/computed.nodesAreLabelled: true}
          then: {key: kubevirt.io/schedulable, operator: In, values: ["true"]}
      resources: {requests: {from: /computed.requests}}
      rollout: Manual
      drain: {if: {/computed.eviction: [migrate, unknown]}, then: Migrate}
      # KubeVirt makes no budget. Its webhook refuses the eviction, as this one would.
      budget:
        if: {/computed.eviction: refuse}
        kind: VirtualMachine
        spec: {minAvailable: 1}
        help: >-
          let it migrate (ReadWriteMany claims, and `masquerade` on the pod network), or set
          `evictionStrategy: LiveMigrateIfPossible` and accept the restart
