"""Other tools' plans are read for what must be true, and stay valid for those tools through a loop."""

import json
import random
from contextlib import suppress
from dataclasses import dataclass

import pytest

from harness.errors import InputError
from harness.plan_files import read_story_file
from harness.story.formats import format_of
from tests.support_gate import statuses

FIRST, SECOND, ASIDE = (
    "a late book costs ten cents a day",
    "the fine stops at five euros",
    "Librarians dislike cash",
)
CHECK, STEP = "grep -q fine src/fines.txt", "alembic upgrade head"
TASKS = f"# Tasks\n\n- [ ] 1. Migrate with `{STEP}`\n- [ ] 2. Verify `{CHECK}` passes\n"


@dataclass(frozen=True)
class Plan:
    path: str
    files: dict
    has_check: bool = True


def one_file(path, text, has_check=True):
    return Plan(path, {path: text}, has_check)


PLANS = {
    "kiro": Plan(
        ".kiro/specs/fines",
        {
            ".kiro/specs/fines/requirements.md": f"# Requirements Document\n\n## Introduction\n\nFines.\n\n## Glossary\n\n- {ASIDE}\n\n"
            f"### Requirement 1\n\n#### Acceptance Criteria\n\n1. WHEN due THEN {FIRST}\n\n"
            f"### Requirement 2\n\n**Acceptance Criteria:**\n\n1. WHEN high THEN {SECOND}\n",
            ".kiro/specs/fines/tasks.md": TASKS,
        },
    ),
    "spec-kit": Plan(
        "specs/004-fines",
        {
            "specs/004-fines/spec.md": f"# Feature Specification: Fines\n\n### User Story 1\n\n**Why this priority**: {ASIDE}\n\n"
            f"**Acceptance Scenarios**:\n\n1. **Given** a loan, **When** it is late, **Then** {FIRST}\n\n## Requirements\n\n"
            f"- **FR-001**: {SECOND}\n\n### Key Entities\n\n- **Desk**: {ASIDE}\n",
            "specs/004-fines/tasks.md": TASKS,
        },
    ),
    "openspec": Plan(
        "openspec/changes/add-fines",
        {
            "openspec/changes/add-fines/proposal.md": f"## Why\n\nFines.\n\n## Impact\n\n{ASIDE}\n",
            "openspec/changes/add-fines/specs/loans/spec.md": f"## ADDED Requirements\n\n### Requirement: Fines\nIt SHALL be that {FIRST}.\n\n"
            f"#### Scenario: Cap\n- **WHEN** it is very late\n- **THEN** {SECOND}\n",
            "openspec/changes/add-fines/tasks.md": TASKS,
        },
    ),
    "tasks": one_file(
        "todo/tasks.md", f"- [ ] See that {FIRST}\n- [ ] See that {SECOND}\n- [ ] Verify `{CHECK}` passes\n"
    ),
    "bmad": one_file(
        "out/1-2-fines.md",
        f"# Story 1.2: Fines\n\n## Story\n\nFines.\n\n## Acceptance Criteria\n\n1. So {FIRST}\n2. So {SECOND}\n\n"
        f"## Tasks / Subtasks\n\n- [ ] Run `{STEP}`\n- [ ] Verify `{CHECK}` passes\n\n## Dev Notes\n\n- {ASIDE}\n",
    ),
    "backlog": one_file(
        "backlog/tasks/task-3 - Fines.md",
        f"---\nid: TASK-3\ntitle: Fines\n---\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 So {FIRST}\n- [ ] #2 `{CHECK}` passes\n"
        f"<!-- AC:END -->\n\n## Definition of Done\n- [ ] #1 So {SECOND}\n\n## Implementation Notes\n\n{ASIDE}\n",
    ),
    "execplan": one_file(
        "plans/fines.md",
        f"# Fines\n\n## Decision Log\n\n- {ASIDE}\n\n## Concrete Steps\n\n    {STEP}\n\n## Validation and Acceptance\n\n"
        f"Run this:\n\n    {CHECK}\n\nNow {FIRST}. Also {SECOND}.\n",
    ),
    "claude-plan": one_file(
        ".claude/plans/calm-otter.md",
        f"# Fines\n\n## Context\n\nFines.\n\n## Risks\n\n{ASIDE}\n\n## Testing\n\n- Run `{CHECK}`\n- See that {FIRST}\n- See that {SECOND}\n",
    ),
    "issue": one_file(
        "bug.md",
        f"### Steps to reproduce\n\nRun `{STEP}`. {ASIDE}.\n\n### Expected behavior\n\n- So {FIRST}\n- So {SECOND}\n- `{CHECK}` passes\n",
    ),
    "ralph": one_file(
        "prd.json",
        json.dumps(
            {
                "userStories": [
                    {
                        "acceptanceCriteria": [FIRST, SECOND, f"`{CHECK}` passes"],
                        "notes": ASIDE,
                        "passes": False,
                    }
                ]
            },
            indent=1,
        ),
    ),
    "task-master": one_file(
        ".taskmaster/tasks/tasks.json",
        json.dumps(
            {
                "master": {
                    "tasks": [
                        {
                            "title": "Fines",
                            "details": f"Run `{STEP}`. {ASIDE}",
                            "testStrategy": f"See that {FIRST}. See that {SECOND}. `{CHECK}` passes.",
                        }
                    ]
                }
            }
        ),
    ),
    "gherkin": one_file(
        "features/fines.feature",
        f"# language: de\nFunktionalität: Fines\n  # {ASIDE}\n  Szenario: Late\n    Dann {FIRST}\n  Regel: Cap\n    Szenario: Very late\n      Dann {SECOND}\n",
        has_check=False,
    ),
    "plan": one_file(
        "docs/multas.md",
        f"# Multas\n\n## Criterios de aceptación\n\n- {FIRST}\n- {SECOND}\n\n**Prioridad**: {ASIDE}\n\n## Verificación\n\n- `{CHECK}`\n",
    ),
}
WORK = "mkdir -p src; echo fine > src/fines.txt"


def begin(project, name):
    plan = PLANS[name]
    project.commit({**plan.files, "src/fines.txt": "none\n"})
    project.git("switch", "-qc", "work")
    return plan


@pytest.mark.parametrize("name", PLANS)
def test_its_requirements_are_read_and_nothing_else(project, name):
    plan = begin(project, name)
    explained = project.enso("explain", plan.path, "--json").json
    read = [*explained["requirements"], *explained["checks"]]
    texts, commands = " ".join(part["text"] for part in read), [c for part in read for c in part["commands"]]
    assert (explained["dialect"], commands) == (name, [CHECK] * plan.has_check)
    assert FIRST in texts and SECOND in texts and ASIDE not in texts


@pytest.mark.thorough
@pytest.mark.parametrize("name", PLANS)
def test_a_loop_runs_with_no_write_list_and_each_requirement_must_be_decided(project, name):
    plan = begin(project, name)
    generator = project.agent(WORK)
    run = ("run", plan.path, "--json", "--generator", generator.command)
    paused = project.enso(*run)
    assert (paused.code, paused.json["story"]) == (3, plan.path)
    source = "check" if name == "claude-plan" else "requirement"
    assert set(paused.findings) == {("SUBJECTIVE", source)} and FIRST in generator.prompts[0]
    assert project.enso("rule", plan.path, "--pass-all").code == 0
    assert project.enso(*run).code == 0
    for path, text in plan.files.items():
        has_own_records = path == plan.path and path.endswith(".md")
        assert (
            project.read(path).replace("[x]", "[ ]").startswith(text)
            if has_own_records
            else project.read(path) == text
        )


@pytest.mark.parametrize("name", ["kiro", "ralph", "backlog"])
def test_done_leaves_it_in_place_and_the_gate_holds_it_to_the_base(project, name):
    plan = begin(project, name)
    project.write("src/fines.txt", "fine\n")
    assert project.enso("rule", plan.path, "--pass-all").code == 0
    assert project.enso("done", plan.path).code == 0
    project.commit()
    assert statuses(project) == ["ACCEPTED"]
    path = next(iter(plan.files))
    project.commit({path: project.read(path).replace(FIRST, "anything goes")})
    assert statuses(project) == ["ESCALATED"]


def test_a_generator_may_mark_its_tasks_done_and_may_not_weaken_them(project):
    begin(project, "ralph")
    weakens = "sed -i.bak 's/grep -q fine/test -f/' prd.json; rm prd.json.bak"
    generator = project.agent(weakens, f"{WORK}; sed -i.bak s/false/true/ prd.json; rm prd.json.bak")
    result = project.enso("run", "prd.json", "--json", "--generator", generator.command).json
    assert "has been put back" in generator.prompts[1]
    assert {finding["source"] for finding in result["findings"]} == {"requirement"}
    assert CHECK in project.read("prd.json") and '"passes": true' in project.read("prd.json")


def test_explain_lists_what_gave_nothing(project):
    left_out = project.enso("explain", begin(project, "kiro").path, "--json").json["left_out"]
    listed = [(part["kind"], part["file"], part["text"]) for part in left_out]
    assert listed == [
        ("section", "requirements.md", "Glossary"),
        ("task", "tasks.md", f"1. Migrate with `{STEP}`"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", "{\n,", "a.json:2: not valid JSON"),
        ("a.json", "{}", "neither"),
        ("a.feature", "Feature: a\nScenario: b\nGiven c\nd\n", "a.feature:4"),
    ],
)
def test_a_file_that_its_own_tool_would_refuse_is_named(project, name, text, words):
    project.write(name, text)
    call = project.enso("explain", name)
    assert call.code == 2 and words in call.stderr


@pytest.mark.parametrize("name", PLANS)
def test_no_text_crashes_a_format(project, name):
    plan, chance = PLANS[name], random.Random(name)
    pieces = [
        "",
        "\n",
        "#",
        "`",
        "**",
        "- [ ] ",
        ":",
        '"',
        "[]",
        "{}",
        "null",
        "|",
        "<!--",
        "    ",
        "\r",
        "é",
        "1",
    ]
    for _ in range(40):
        for path, text in plan.files.items():
            for _ in range(4):
                start = chance.randrange(len(text) + 1)
                text = text[:start] + chance.choice(pieces) + text[start + chance.randrange(12) :]
            project.write(path, text)
        with suppress(InputError):
            story = read_story_file(project.root / plan.path)
            ids = [*story.checks, *(requirement.id for requirement in story.requirements)]
            assert len(ids) == len(set(ids))
            assert all(part.line > 0 for part in format_of(story).left_out(story))


def test_a_no_break_space_loses_no_step_of_a_scenario(project):
    project.write("a.feature", f"Feature: Fines\n  Scenario: Late\n    Then\xa0{FIRST}\n")
    assert FIRST in project.enso("explain", "a.feature", "--json").json["requirements"][0]["text"]
