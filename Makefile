PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# Some tests wait for a time limit, so it takes more workers than cores to keep the cores busy.
WORKERS ?= $(shell echo $$(( $$(getconf _NPROCESSORS_ONLN) + 2 )))
PYTEST := $(BIN)/pytest -n $(WORKERS) --dist worksteal
NEED_MORE := agents or runners or browser or actions
AGENTS ?= claude codex opencode opencode2 pi gemini aider

.PHONY: install demo test test-thorough lint test-runners test-browser test-actions test-agents test-oldest test-install bench

install: .venv/.installed

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "enso-harness needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	$(BIN)/python -m compileall -q harness
	@touch $@

demo: install
	@copy=$$(examples/copy.sh durations) && echo "Working in $$copy" && cd "$$copy" && \
	PATH="$(BIN):$$PATH" enso run docs/stories/STORY-001.md --generator "python generator.py"

test: install
	$(PYTEST) -m "not (thorough or $(NEED_MORE))"

test-thorough: install
	$(PYTEST) -m "thorough and not ($(NEED_MORE))"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/enso conventions --all

# The targets below need more than Python, git and make. A missing program fails them.

test-runners: install
	bash tests/runners/install.sh
	$(PYTEST) -m runners

test-browser: install
	bash tests/reports/install.sh
	$(PYTEST) -m browser

test-actions: install
	bash tests/actions/install.sh
	$(PYTEST) -m actions

test-agents: install
	bash tests/agents/install.sh $(AGENTS)
	$(PYTEST) -m agents -k "$$(echo $(AGENTS) | sed 's/ / or /g')"

test-oldest: install
	bash tests/plugin/oldest.sh

test-install: install
	bash tests/packaging/install.sh

bench: install
	$(BIN)/python benchmarks/run.py
