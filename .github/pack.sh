#!/usr/bin/env bash
# Builds this machine's release files into the folder $1: an archive, and on Linux a Debian package.
set -euo pipefail
umask 022
mkdir -p "$1"
out="$(cd "$1" && pwd)"
cd "$(dirname "$0")/.."

target="$(rustc --print host-tuple)"
# macOS has no static C library; its binaries need only the system's own.
static=()
[[ $target == *-darwin ]] || static=(-C target-feature=+crt-static)
cargo rustc --quiet --release --locked --bin ha-rules -- -C strip=symbols ${static[@]+"${static[@]}"}
binary=target/release/ha-rules
[[ $target != *-windows-* ]] || binary+=.exe
version="$(cargo pkgid | sed 's/.*[#@]//')"

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
folder="ha-rules-v$version-$target"
mkdir "$scratch/$folder"
cp "$binary" LICENSE README.md "$scratch/$folder"
tar -czf "$out/$folder.tar.gz" -C "$scratch" "$folder"

[[ $target == *-linux-* ]] || exit 0

root="$scratch/deb"
put() { install -D -m 644 /dev/stdin "$root/$1"; }
install -D -m 755 "$binary" "$root/usr/bin/ha-rules"
"$binary" man | gzip -9n | put usr/share/man/man1/ha-rules.1.gz
"$binary" completions bash | put usr/share/bash-completion/completions/ha-rules
"$binary" completions zsh | put usr/share/zsh/vendor-completions/_ha-rules
"$binary" completions fish | put usr/share/fish/vendor_completions.d/ha-rules.fish
put usr/share/doc/ha-rules/copyright <LICENSE
gzip -9n <CHANGELOG.md | put usr/share/doc/ha-rules/changelog.gz
put DEBIAN/control <<CONTROL
Package: ha-rules
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The ha-rules project
Installed-Size: $(du -sk "$root" | cut -f1)
Section: admin
Priority: optional
Description: type checker for Proxmox HA rules and Kubernetes placement
 Lints, simulates and verifies the rules that keep VMs and pods together or
 apart. It works offline, on files, and never changes a cluster.
CONTROL
dpkg-deb --root-owner-group -Zxz --build "$root" "$out" >/dev/null
