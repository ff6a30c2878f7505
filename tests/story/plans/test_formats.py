"""Plans in other formats give checks only where they present verification."""

import pytest

from tests.support_reading import commands, read, reading_of

TAGGED = """\
<objective>
Sort the shelves.
</objective>

<task type="auto">
  <action>
    Run: `make generate`
    Expected: new files
  </action>
  <verify>`cargo test shelves` passes</verify>
</task>
<task type="auto">
  <verify>
    <automated>cd web &amp;&amp; npx vitest run 2>&1 | tail -5</automated>
    <manual>Run `shelf demo` and look at the order</manual>
  </verify>
  <verify><automated>python -c "
import shelf
assert shelf.ORDER
"</automated></verify>
  <verify>
    npm run build succeeds
    grep -c sorted src/shelf.ts returns 2
    The shelves look tidy
  </verify>
  <verify><automated>MISSING — the tests come later</automated></verify>
</task>

<verification>
1. `cargo build` - no warnings

2. The order is stable
</verification>

<success_criteria>
- `shelf list` is sorted
</success_criteria>
"""
STEPS = """\
# Shelves Implementation Plan

**Goal:** Sort the shelves.

### Task 1: Add input validation

**Files:**
- Test: `tests/shelf.sh`

- [ ] **Step 2: Run the test to verify it fails**

Run: `pytest tests/test_red.py`
Expected: ImportError

- [ ] **Step 3: Write it**

```bash
touch shelf.py
```

- [ ] **Step 4: Run the tests**

```bash
pytest tests/test_green.py
```

Expected: PASS (3 new cases)

**Step 5: Verify the build**

Run: `make build`

- [ ] **Step 6: Commit**

```bash
git commit -am sorted
```
"""
PHASES = """\
# Sort shelves

## Phase 1: Order

Change `make sort` so that it is stable.

### Success Criteria:

#### Automated Verification:
- [ ] Tests pass: `make test`
- [ ] The service answers: `curl localhost:8000/shelves`

#### Manual Verification:
- [ ] `shelf browse` shows them in order

## Acceptance Criteria

- [ ] Verify that `make accept` passes

## Dev Agent Record

### Testing

- `make old` passed
"""
TASKS = """\
## Validation Commands

- `go test ./...`

### Task 1: Sort

- [ ] Run `go test ./shelf` - must pass before task 2
- **Verification:** `go vet ./...`; `go build ./...`

### Task 2: Verify acceptance criteria

- [x] 2.1 run the linter (golangci-lint run)

## Verification

| Check | Command | Result |
|---|---|---|
| Old | `make old` | passed |
"""
NUMBERED_TASKS = """\
## Phase 4: Polish

- [ ] T020 [P] Run `npm run generate` for the icons
- [ ] T021 [P] Run `npm run lint`
- [ ] T022 Verify the types
  - Execute: `npx tsc --noEmit` from the repository root
  - Assert: no errors
"""
LISTED = """\
---
criteria:
  - id: ac-1
    pass_when: |
      npm run typecheck and
      npm test pass.
  - id: ac-2
    pass_when: The shelves look tidy.
---
# Acceptance
"""


def summary(text, dialect="plan"):
    story = read(text)
    assert (story.dialect, story.problems) == (dialect, ())
    assert all(any(criterion.line - 1 in span for span in story.contract) for criterion in story.criteria)
    return [(criterion.line, reading_of(criterion), *criterion.commands) for criterion in story.criteria]


def test_verify_blocks():
    assert summary(TAGGED) == [
        (10, "exit0", "cargo test shelves"),
        (14, "exit0", "cd web && npx vitest run 2>&1 | tail -5"),
        (15, "judgement"),
        (17, "exit0", 'python -c "\nimport shelf\nassert shelf.ORDER\n"'),
        (22, "exit0", "npm run build"),
        (23, "output", "grep -c sorted src/shelf.ts"),
        (24, "judgement"),
        (26, "judgement"),
        (30, "output", "cargo build"),
        (32, "judgement"),
    ]
    assert read(TAGGED).goal == "Sort the shelves."
    assert [requirement.text for requirement in read(TAGGED).requirements] == ["`shelf list` is sorted"]


def test_run_and_expected():
    assert summary(STEPS) == [
        (12, "boilerplate"),
        (23, "output", "pytest tests/test_green.py"),
        (31, "exit0", "make build"),
    ]
    assert read(STEPS).goal == "Sort the shelves."


def test_success_criteria():
    assert summary(PHASES, "bmad") == [(10, "exit0", "make test"), (11, "judgement"), (14, "judgement")]


def test_sections_labels_and_verify_tasks():
    assert commands(read(TASKS)) == ["go test ./...", "go vet ./...", "go build ./...", "golangci-lint run"]


def test_tasks_that_run_a_checker():
    assert summary(NUMBERED_TASKS) == [(4, "exit0", "npm run lint"), (5, "exit0", "npx tsc --noEmit")]


def test_criteria_in_frontmatter():
    assert summary(LISTED) == [(3, "exit0", "npm run typecheck", "npm test"), (7, "judgement")]
    assert list(read(LISTED).checks) == ["ac-1", "ac-2"]


@pytest.mark.parametrize(
    "line", ["`python main.py`", "`shelf move a b` works", "`shelf install` succeeds", "`psql -c 'select 1'`"]
)
def test_a_plan_is_read_with_more_caution_than_a_story(line):
    assert commands(read(f"## Verification\n\n- {line}\n")) == []
    assert commands(read(f"## Context Scope\n\n## Verification\n\n- {line}\n")) != []


def test_english_that_begins_like_the_exact_form_is_no_error_in_a_plan():
    assert summary('## Verification\n\n- `shelf list` → stdout contains "a" for each shelf\n') == [
        (3, "judged", "shelf list")
    ]


def test_a_fence_that_exports_a_name_may_go_on_to_compare_it():
    fence = "export SHELF=1\ntest $SHELF = 1"
    assert commands(read(f"## Verification\n\n```bash\n{fence}\n```\n")) == [fence]
