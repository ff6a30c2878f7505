#!/usr/bin/env bash
# Install the package as users do, each way into a clean environment outside the checkout, and run an example.
#   WAYS    any of: wheel sdist git pipx uv lowest   (default: all; `git` installs what is committed)
#   PYTHON  the interpreter to install for
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python=$(command -v "${PYTHON:-python3}")
export ENSO_STATE_DIR=$work/state TMPDIR=$work PIP_DISABLE_PIP_VERSION_CHECK=1
unset VIRTUAL_ENV

environment() { # NAME PACKAGE...
  "$python" -m venv "$work/$1"
  "$work/$1/bin/pip" install --quiet "${@:2}"
}

environment tools build
tools/bin/python -m build --outdir dist "$checkout" > build.log
wheel=$(echo "$work"/dist/*.whl)
# The project has an environment of its own, with a module that the tool's doesn't have.
environment project pytest
echo > "$(echo project/lib/*/site-packages)/only_in_the_project.py"

for way in ${WAYS:-wheel sdist git pipx uv lowest}; do
  case $way in
    wheel) environment wheel "$wheel" ;;
    sdist) environment sdist dist/*.tar.gz ;;
    git) environment git "git+file://$checkout" ;;
    pipx)
      tools/bin/pip install --quiet pipx
      PIPX_HOME=$work/pipx/home PIPX_BIN_DIR=$work/pipx/bin PIPX_MAN_DIR=$work/pipx/man \
        tools/bin/pipx install --quiet --python "$python" "$wheel" ;;
    uv)
      tools/bin/pip install --quiet uv
      UV_TOOL_DIR=$work/uv/home UV_TOOL_BIN_DIR=$work/uv/bin tools/bin/uv tool install --quiet --python "$python" "$wheel" ;;
    lowest)
      # Each dependency at the lower bound that it is declared with.
      mapfile -t bounds < <(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' "$checkout/pyproject.toml")
      environment lowest "$wheel" "${bounds[@]}" ;;
    *) echo "unknown way: $way" >&2; exit 2 ;;
  esac
  (
    cd "$("$checkout/examples/copy.sh" durations)"
    ln -s "$work/project" .venv
    echo '- [ ] `python -c "import only_in_the_project"` passes' >> docs/stories/STORY-001.md
    "$work/$way/bin/enso" init --skill > /dev/null
    "$work/$way/bin/enso" run docs/stories/STORY-001.md --generator "python generator.py" \
      --reviewer "echo '{\"findings\": []}'" --html "$work/$way.html" | grep '^ACCEPTED'
  )
  echo "$way: installed, and the example is accepted"
done
