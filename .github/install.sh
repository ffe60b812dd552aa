#!/usr/bin/env bash
# Puts the action's binary into $1/bin: the released one if the action is used at a release's tag,
# and otherwise one built from the action's own source.
set -euo pipefail
root="$1"

case "$RUNNER_OS-$RUNNER_ARCH" in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  *) target="" ;;
esac
folder="ha-rules-$ACTION_REF-$target"
download() {
  curl --fail --silent --location --retry 3 --output "$root/$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$1"
}

mkdir -p "$root/bin"
if [[ -n $target && $ACTION_REF =~ ^v[0-9][0-9A-Za-z.-]*$ ]] && download "$folder.tar.gz" && download SHA256SUMS; then
  cd "$root"
  if ! grep -qxF "$(shasum -a 256 "$folder.tar.gz")" SHA256SUMS; then
    echo "::error::$folder.tar.gz does not match the release's SHA256SUMS"
    exit 2
  fi
  tar -xzf "$folder.tar.gz" -C bin --strip-components 1 "$folder/ha-rules"
else
  # In the user's checkout, their rust-toolchain.toml would pick the compiler.
  cd "$GITHUB_ACTION_PATH"
  cargo install --quiet --locked --path . --root "$root"
fi
