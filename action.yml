name: ha-rules
description: Lint placement rules and manifests, and annotate the pull request.
branding:
  icon: share-2
  color: blue
inputs:
  paths:
    description: Files or folders to lint, one a line.
    default: .
  args:
    description: More flags for `ha-rules lint`, with blanks between, such as `--nodes 3`.
    default: ""
  render:
    description: Whether to run Helm and Kustomize, and follow Flux and Argo CD.
    default: "true"
  sarif:
    description: Also write the findings to this file, as SARIF.
    default: ""
runs:
  using: composite
  steps:
    - name: Build and run ha-rules
      shell: bash
      # Inputs go through the environment, so that none of them is ever run as shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RENDER: ${{ inputs.render }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
