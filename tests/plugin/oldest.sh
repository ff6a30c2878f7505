#!/usr/bin/env bash
# Run the tests of the plugin, the API and the sealed session on the oldest pytest and pytest-xdist that
# pyproject.toml declares, with the package installed as a user has it. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

oldest() { sed -n "s/.*\"$1>=\([0-9.]*\)\".*/$1==\1/p" pyproject.toml | grep .; }
pytest=$(oldest pytest)
xdist=$(oldest pytest-xdist)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch"
"$scratch/bin/python" -m pip install --quiet --disable-pip-version-check . "$pytest" "$xdist"
"$scratch/bin/pytest" --version
"$scratch/bin/pytest" -q -p no:cacheprovider tests/plugin tests/test_api.py tests/evaluation/test_seal.py "$@"
