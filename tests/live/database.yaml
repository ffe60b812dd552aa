# More instances than the cluster has nodes.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec:
  instances: 4
  affinity: {podAntiAffinityType: required}
