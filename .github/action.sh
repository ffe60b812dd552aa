#!/usr/bin/env bash
# The body of the GitHub Action that action.yml describes.
set -euo pipefail

root="$RUNNER_TEMP/ha-rules"
if [ ! -x "$root/bin/ha-rules" ]; then
  cargo install --quiet --locked --path "$GITHUB_ACTION_PATH" --root "$root"
fi

lint=("$root/bin/ha-rules" lint)
if [ "$INPUT_RENDER" = true ]; then lint+=(--render); fi
read -r -d '' -a flags <<<"$INPUT_ARGS" || true
lint+=(${flags[@]+"${flags[@]}"})
paths=()
while IFS= read -r path; do
  if [ -n "$path" ]; then paths+=("$path"); fi
done <<<"$INPUT_PATHS"

if [ -n "$INPUT_SARIF" ]; then
  # The run below gives the same exit status.
  "${lint[@]}" --format sarif -- "${paths[@]}" >"$INPUT_SARIF" 2>/dev/null || true
fi
"${lint[@]}" --format github -- "${paths[@]}"
