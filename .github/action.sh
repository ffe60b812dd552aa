#!/usr/bin/env bash
# The body of the GitHub Action that action.yml describes.
set -euo pipefail

fail() {
  echo "::error title=ha-rules::$1"
  exit 2
}

# On a pull request the checkout is a merge commit, whose first parent is the target branch.
base_revision() {
  if [ -n "$INPUT_BASE" ]; then
    echo "$INPUT_BASE"
  elif [[ "${GITHUB_REF:-}" == refs/pull/*/merge && "$(git rev-parse HEAD)" == "${GITHUB_SHA:-}" ]]; then
    # A shallow clone hides the parents from everything but the commit's own text.
    git cat-file commit HEAD | sed -n '2s/^parent //p'
  elif [[ "$EVENT_BASE" =~ [1-9a-f] ]]; then
    echo "$EVENT_BASE"
  fi
}

# A commit that the clone lacks is fetched. For any other revision, ha-rules says what to do.
fetch_commit() {
  if [[ "$1" =~ ^[0-9a-f]{40,64}$ ]] && ! git cat-file -e "$1^{commit}" 2>/dev/null; then
    local fetch=(git fetch --quiet --no-tags)
    if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--depth 1); fi
    "${fetch[@]}" origin "$1" || true
  fi
}

case "$INPUT_MODE" in
  lint) mode=(lint) ;;
  diff)
    if [[ "${GITHUB_EVENT_NAME:-}" == pull_request_target && "$(git rev-parse HEAD)" == "${GITHUB_SHA:-}" ]]; then
      fail "The checkout is the target branch, without the change. Run on pull_request."
    fi
    base="$(base_revision)"
    if [ -z "$base" ]; then fail "This event has no base to compare with. Set the input \`base\`."; fi
    fetch_commit "$base"
    mode=(diff "--base=$base")
    ;;
  *) fail "The input \`mode\` must be lint or diff." ;;
esac

root="$RUNNER_TEMP/ha-rules"
if [ ! -x "$root/bin/ha-rules" ]; then
  bash "$GITHUB_ACTION_PATH/.github/install.sh" "$root"
fi

read -r -d '' -a flags <<<"$INPUT_ARGS" || true
paths=()
while IFS= read -r path; do
  if [ -n "$path" ]; then paths+=("$path"); fi
done <<<"$INPUT_PATHS"

run() {
  if [ "$INPUT_RENDER" = true ]; then set -- "$@" --render; fi
  "$root/bin/ha-rules" "$@" ${flags[@]+"${flags[@]}"} -- "${paths[@]}"
}

# The last run gives the exit status, and says what went wrong.
if [ -n "$INPUT_SARIF" ]; then
  # Code scanning wants every finding, and tells the new ones itself.
  run lint --format sarif >"$INPUT_SARIF" 2>/dev/null || true
fi
if [ "$INPUT_SUMMARY" = true ]; then
  comment="$(mktemp "$RUNNER_TEMP/ha-rules-comment.XXXXXX")"
  run "${mode[@]}" --format markdown >"$comment" 2>/dev/null || true
  if [ ! -s "$comment" ]; then echo "### ha-rules could not do its job. The log says why." >"$comment"; fi
  cat "$comment" >>"$GITHUB_STEP_SUMMARY"
  echo "comment-file=$comment" >>"$GITHUB_OUTPUT"
fi
run "${mode[@]}" --format github
