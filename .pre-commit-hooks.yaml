- id: ha-rules
  name: ha-rules
  description: Lint Proxmox HA rules, Kubernetes placement and KubeFleet placements.
  entry: ha-rules lint
  language: rust
  # Faults lie between objects, so the whole folder is read, not just the files that changed.
  args: [., --render]
  pass_filenames: false
  files: \.(ya?ml|json|tpl|cfg|conf)$|(^|/)(Kustomization|manager_status|\.members|\.vmlist)$
