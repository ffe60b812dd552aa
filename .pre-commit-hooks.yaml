- id: ha-rules
  name: ha-rules
  description: Lint Proxmox HA rules, Kubernetes placement and KubeFleet placements.
  entry: ha-rules lint
  language: rust
  # Faults lie between objects, so the whole folder is read, not just the files that changed.
  args: [.]
  pass_filenames: false
  files: \.(ya?ml|json|cfg|conf)$|(^|/)(manager_status|\.members|\.vmlist)$
