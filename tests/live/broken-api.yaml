# An API whose Service does not exist.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.keda.sh}
spec:
  group: keda.sh
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: kube-system, name: absent}
