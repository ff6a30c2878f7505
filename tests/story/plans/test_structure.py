"""What surrounds a command in a plan decides whether it runs, and what it must do."""

import pytest

from harness.story.model import Expect, Kind
from tests.support_reading import read, read_line


def runs(text: str) -> list[tuple[str, str]]:
    story = read(f"# Shelves\n\n{text}\n")
    return [(step.command, str(criterion.expect)) for criterion in story.criteria for step in criterion.steps]


@pytest.mark.parametrize(
    "title", ["Task 5: Verify the build (AC: 1)", "Task 6: Final validation", "**Task 7: Testing and QA**"]
)
def test_the_subtasks_of_a_verifying_task_are_checks(title: str):
    tasks = f"- [x] Task 1: Sort\n  - [x] Run `make shelves`\n- [x] {title}\n  - [x] Run `make lint`"
    assert runs(f"{tasks}\n\n## Testing\n\n- `make test`") == [("make lint", "exit0"), ("make test", "exit0")]


@pytest.mark.parametrize("line", ["Run `make test` and confirm all tests pass.", "`make test`"])
def test_a_verifying_step_needs_no_label_before_its_command(line: str):
    assert runs(f"**Step 4: Verify**\n\n{line}") == [("make test", "exit0")]


def test_a_label_right_below_a_list_is_for_what_follows():
    text = "## Success Criteria\n**Automated:**\n- [ ] `make test`\n**Manual:**\n- [ ] Run `shelf sync`"
    assert runs(text) == [("make test", "exit0")]


@pytest.mark.parametrize(
    "text",
    [
        "**Step 2: Run the test, confirm red**\n\n```bash\ngo test ./...\n```\n\nExpected: `Sort` undefined",
        "Run: `npx tsc -b`\nExpected: Type errors in `a.ts` (will be fixed in Task 4)",
        "Run: `pytest`\nExpected: `ModuleNotFoundError: No module named 'shelf'`",
        "Run: `cargo test`\nExpected: Compilation error, as `Shelf` is missing",
        "- [ ] T011 Run `pytest tests/a.py` and verify tests FAIL",
        "- [ ] Run `pytest tests/a.py` on UNFIXED code",
        "Run: `npm install -D zod`\nExpected: it is added",
        '<verify>grep for "sort" in src/a.ts confirms the import</verify>',
    ],
)
def test_a_step_of_unfinished_work_does_not_run(text: str):
    assert runs(text) == []


def test_a_step_about_failure_handling_is_not_meant_to_fail():
    text = "**Step 3: Verify failure handling**\n\nRun: `go test ./...`\nExpected: Success"
    assert runs(text) == [("go test ./...", "exit0")]


@pytest.mark.parametrize(
    ("command", "said", "expect"),
    [("grep -r old src", "Returns no results.", "no-match"), ("./shelf count", "Output is `2`", "output")],
)
def test_a_sentence_below_a_fence_says_what_is_expected(command: str, said: str, expect: str):
    assert runs(f"## Verification\n\n```bash\n{command}\n```\n{said}") == [(command, expect)]


def test_a_should_between_commands_follows_the_habit_of_its_fence():
    text = "## Verification\n\n```bash\n# Types\nmypy src\n# Should be 0\ngrep -c old a.py\n```"
    assert runs(text) == [("mypy src", "exit0"), ("grep -c old a.py", "output")]


@pytest.mark.parametrize(
    ("line", "expect"),
    [
        ("`npm run lint` - Check code quality", Expect.EXIT0),
        ("`pytest` - Run server tests to validate the feature works with zero regressions", Expect.EXIT0),
        ("`make test` — unit tests", Expect.EXIT0),
        ("`pytest` - Check that the output names each shelf", Expect.JUDGED),
        ("`pytest --cov` - Check coverage", Expect.JUDGED),
        ("`./shelf list` - Check the order", Expect.JUDGED),
        ("Working tree is clean: `git status --porcelain`", Expect.EMPTY),
        ("`npm install` succeeds", Expect.EXIT0),
    ],
)
def test_words_that_only_describe_a_checker_ask_for_nothing_more(line: str, expect: Expect):
    assert read_line(line).expect is expect


@pytest.mark.parametrize("line", ["`make run`", "`just run`"])
def test_a_task_that_only_starts_the_program_does_not_run(line: str):
    assert read_line(line).kind is Kind.JUDGEMENT


def test_an_assertion_may_follow_a_label():
    assert read_line("P8: `docs/a.md` exists").kind is Kind.ASSERTION


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Task 9: Verify setup\n  - [ ] Run `pnpm install` successfully",
        "## Verification\n\n### Prerequisites\n\n```bash\n./scripts/seed.sh\n```",
        "## Verification\n\n### Cleanup\n\n```bash\n./scripts/teardown.sh\n```",
        "## Testing\n\n### Framework\n\n- `vitest` for unit tests",
        "## Testing\n\nExample usage:\n\n```bash\nshelf add book\n```",
    ],
)
def test_what_only_surrounds_the_checks_does_not_run(text: str):
    assert runs(text) == []


def test_a_title_claims_nothing_of_a_paragraph_after_its_list():
    text = "## Testing\n\nCoverage is above 90%:\n\n- in the parser\n\nRun `make lint`"
    assert runs(text) == [("make lint", "exit0")]


def test_errors_that_are_to_be_gone_are_no_red_step():
    assert runs("Run: `cargo build`\nExpected: Compilation errors are gone")


def test_a_story_that_asks_for_failing_tests_keeps_that_criterion():
    assert read_line("Run `pytest mutants` and verify tests fail").kind is Kind.COMMAND


@pytest.mark.parametrize(
    "command",
    ["make migrate", "npm run db:seed", "npm test -- -u", "cd /Users/a/app && npm test", "~/bin/x.sh"],
)
def test_a_plan_does_not_run_what_changes_data_or_belongs_to_another_machine(command: str):
    assert runs(f"## Verification\n\n- `{command}` passes\n- `node_modules/.bin/jest` passes") == [
        ("node_modules/.bin/jest", "exit0")
    ]
