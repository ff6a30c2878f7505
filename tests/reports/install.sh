#!/usr/bin/env bash
# Install what the tests marked `browser` need: Debian's Chromium, unless one is on PATH, and into .tools/ the
# Playwright library that drives it. Playwright downloads no browser of its own.
set -euo pipefail

folder=$(cd "$(dirname "$0")/../.." && pwd)/.tools/playwright
wanted=playwright==1.66.1

if ! command -v chromium chromium-browser google-chrome >/dev/null; then
  [ "$(id -u)" = 0 ] || { echo "Chromium is not on PATH; install it, as with \`apt-get install chromium\`" >&2 && exit 1; }
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null
fi

if [ "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]; then
  rm -rf "$folder"
  "${PYTHON:-python3}" -m pip install --quiet --disable-pip-version-check --root-user-action ignore --target "$folder" "$wanted"
  echo "$wanted" >"$folder/installed" # last, so that an interrupted install is done again
fi
