name: ha-rules
description: Check placement rules and manifests, annotate the pull request, and write a job summary.
branding:
  icon: share-2
  color: blue
inputs:
  mode:
    description: "`lint` reports every finding, and `diff` only what the change makes worse or better."
    default: lint
  base:
    description: For `diff`, the revision to compare with. By default the pull request's target, or the commit before the push.
    default: ""
  paths:
    description: Files or folders to check, one a line.
    default: .
  args:
    description: More flags for the command, with blanks between, such as `--nodes 3`.
    default: ""
  render:
    description: Whether to run Helm and Kustomize, and follow Flux and Argo CD.
    default: "true"
  sarif:
    description: Also write the findings to this file, as SARIF.
    default: ""
  summary:
    description: Whether to write the job summary.
    default: "true"
outputs:
  comment-file:
    description: A file with the summary, to post as a comment.
    value: ${{ steps.run.outputs.comment-file }}
runs:
  using: composite
  steps:
    - name: Install and run ha-rules
      id: run
      shell: bash
      # Inputs go through the environment, so that none of them is ever run as shell code.
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RENDER: ${{ inputs.render }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
