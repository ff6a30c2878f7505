#!/usr/bin/env bash
# Install actionlint from conda-forge into .tools/actionlint, for the tests marked `actions`.
set -euo pipefail

version=1.7.12
folder=$(cd "$(dirname "$0")/../.." && pwd)/.tools/actionlint

[ "$(cat "$folder/installed" 2>/dev/null)" != "$version" ] || exit 0
command -v micromamba >/dev/null || { echo "micromamba is not on PATH; install it" >&2 && exit 1; }
rm -rf "$folder"
micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "actionlint=$version"
echo "$version" >"$folder/installed" # last, so that an interrupted install is done again
