"""Tell how much a command's exit code says: whether it hides a failure, or couldn't show one.

The lists of programs are in `data/exit_status.txt`.
"""

import re

from harness.data_files import read_sections
from harness.shell import programs
from harness.shell.parser import Body, ParsedCommand, Pipeline, Stage, Statement, parse_command
from harness.shell.programs import Words, git_verb, has_flag, program_of
from harness.text import names

_LISTS = read_sections(__file__, "data/exit_status.txt")

_REPORTERS = names(_LISTS["reporters"])
_REPORTING_GIT_VERBS = names(_LISTS["reporting git verbs"])
_OUTPUT_TRIMMERS = names(_LISTS["output trimmers"])
_HOUSEKEEPING = names(_LISTS["housekeeping"])
_LOOKUPS = names(_LISTS["lookups"])

_ANNOUNCES_SUCCESS = r"(?i)\b(?:ok|pass(?:ed)?|success|valid)\b|✅|✓"
_ANNOUNCES_FAILURE = r"(?i)fail|error|missing|not found|bad|broken|❌|✗"


def answers_in_output(parsed: ParsedCommand) -> bool:
    """Return whether the command exits with 0 whatever it finds, so that its answer is in its output."""
    return parsed.last_pipeline.bang is None and _only_reports(_deciding_stage(parsed.last_pipeline).words)


def gives_verdict(parsed: ParsedCommand) -> bool:
    """Return whether the command was made to answer yes or no with its exit code."""
    last = parsed.last_pipeline  # The last that does more than announce the result, if there is one.
    for pipeline in parsed.top.statements[-1].pipelines:
        if not _is_echo(pipeline.stages[0]):
            last = pipeline
    return last.bang is not None or ends_in_failure(last) or programs.is_checker(_deciding_stage(last).words)


def cannot_fail(parsed: ParsedCommand) -> bool:
    """Return whether the command exits with 0 whatever the state of the work."""
    return not _body_can_fail(parsed.top)


def is_masked(parsed: ParsedCommand, depth: int = 0) -> bool:
    """Return whether the command hides a failure that matters, as `pytest || true` does.

    `depth` counts the `sh -c` and `eval` around the command.
    """
    if len(parsed.stages) > 1:
        for body in parsed.bodies:
            if body.role in ("top", "group", "loop") and _hides_a_failure(body):
                return True
    if depth >= programs.DEEPEST_INLINE_SCRIPT:
        return False
    for script in programs.inline_scripts(parsed):
        if "pipefail" in script:
            continue
        inner = parse_command(script)
        if inner and (is_masked(inner, depth + 1) or _loses_a_status(inner)):
            return True
    return False


def verdict_line(parsed: ParsedCommand) -> str | None:
    """Return the `OK` of `cmd && echo OK || echo FAIL`, where only the output tells the result."""
    pipelines = parsed.top.statements[-1].pipelines
    if len(pipelines) < 3:
        return None
    on_success, on_failure = pipelines[-2:]
    if on_success.operator != "&&" or on_failure.operator != "||":
        return None
    if not _is_echo(on_success.stages[-1]) or not _is_echo(on_failure.stages[-1]):
        return None
    if any(pipeline.operator == "||" for pipeline in parsed.top.pipelines[:-1]):
        return None
    success = " ".join(on_success.stages[0].words[1:])
    failure = " ".join(on_failure.stages[0].words[1:])
    if "$" in success or re.search(_ANNOUNCES_FAILURE, success):
        return None
    if re.search(_ANNOUNCES_SUCCESS, success) and re.search(_ANNOUNCES_FAILURE, failure):
        return success
    return None


def ends_in_failure(pipeline: Pipeline) -> bool:
    """Return whether it is `exit 1` or `false`, or a group that ends so."""
    stage = pipeline.stages[-1]
    if not stage.words and stage.bodies and stage.bodies[-1].role == "group":
        return ends_in_failure(stage.bodies[-1].pipelines[-1])
    return stage.words[:1] in (("exit",), ("false",)) and stage.words[1:] != ("0",)


def fails_only_on_error(words: Words) -> bool:
    """Return whether a failure of this command is a crash, and can't mean that it found nothing."""
    return bool(words) and program_of(words) not in programs.READ_ONLY | _LOOKUPS


def _is_echo(stage: Stage) -> bool:
    return stage.words[:1] == ("echo",)


def _only_reports(words: Words) -> bool:
    """Return whether a simple command exits with 0 whatever it finds."""
    verb, name = git_verb(words), program_of(words)
    if verb == "diff":
        return not has_flag(words, "", "--check", "--exit-code", "--quiet")
    if verb == "ls-files":
        return "--error-unmatch" not in words
    if name in ("gofmt", "goimports"):
        return has_flag(words, "ld")
    return verb in _REPORTING_GIT_VERBS or name in _REPORTERS


def _deciding_stage(pipeline: Pipeline) -> Stage:
    """Return the last stage that does more than trim or copy the output."""
    for stage in reversed(pipeline.stages):
        if program_of(stage.words) not in _OUTPUT_TRIMMERS:
            return stage
    return pipeline.stages[-1]


def _hides_a_failure(body: Body) -> bool:
    """Return whether a failure among these statements, not counting those within them, would be lost."""
    for statement in body.statements:
        if _rescues_a_failure(statement):
            return True
        is_chain = len(statement.pipelines) > 1
        if body.role == "loop" and is_chain and not ends_in_failure(statement.pipelines[-1]):
            return True
    if _is_branch_that_cannot_fail(body.statements[-1].last):
        return True
    return body.role == "top" and _ends_by_dropping_a_status(body.statements)


def _rescues_a_failure(statement: Statement) -> bool:
    """Return whether what follows its last `||` can't fail, as in `cmd || true`, and `cmd` matters."""
    pipelines = statement.pipelines
    rescues = [index for index, pipeline in enumerate(pipelines) if pipeline.operator == "||"]
    if not rescues or _pipeline_can_fail(pipelines[rescues[-1]]):
        return False
    rescued = pipelines[: rescues[-1]]
    if rescued[-1].stages[-1].words == ("false",):
        return True  # Unlike `exit 1`, `false` goes on to what rescues it.
    return not any(map(ends_in_failure, rescued)) and _failure_matters(Statement(rescued))


def _is_branch_that_cannot_fail(stage: Stage) -> bool:
    """Return whether it is like `if cmd; then echo yes; else echo no; fi`."""
    return any(body.role == "condition" for body in stage.bodies) and not _stage_can_fail(stage)


def _ends_by_dropping_a_status(statements: list[Statement]) -> bool:
    """Return whether they end like `cmd; true`, or in an `echo $?`, after something that matters."""
    *earlier, last = statements
    if not earlier or any(map(_pipeline_can_fail, last.pipelines)):
        return False
    is_deliberate = earlier[-1].terminator == ";" or "$?" in " ".join(last.first.words)
    return is_deliberate and any(map(_failure_matters, earlier))


def _failure_matters(statement: Statement) -> bool:
    """Return whether its failure would say something about the work."""
    exits = ends_in_failure(statement.pipelines[-1]) and statement.last.words != ("false",)
    if statement.terminator == "&" or exits:
        return False
    for pipeline in statement.pipelines:
        for stage in pipeline.stages:
            if _stage_can_fail(stage) and program_of(stage.words) not in _HOUSEKEEPING:
                return True
    return False


def _loses_a_status(parsed: ParsedCommand) -> bool:
    """Return whether another shell would miss a failure, having no pipefail and no stop at the first."""
    for pipeline in parsed.top.pipelines:
        if len(pipeline.stages) > 1 and _stage_can_fail(pipeline.stages[0]):
            return True
    return b"set -e" not in parsed.source and any(map(_failure_matters, parsed.top.statements[:-1]))


def _body_can_fail(body: Body) -> bool:
    for statement in body.statements:
        pipelines = statement.pipelines
        if pipelines[-1].operator == "||" and not any(map(ends_in_failure, pipelines)):
            pipelines = pipelines[-1:]  # The last one rescues the others.
        if any(map(_pipeline_can_fail, pipelines)):
            return True
    return False


def _pipeline_can_fail(pipeline: Pipeline) -> bool:
    return pipeline.bang is not None or any(map(_stage_can_fail, pipeline.stages))


def _stage_can_fail(stage: Stage) -> bool:
    words = stage.words
    if words:
        return not (words[0] in programs.INERT or words == ("exit", "0") or _only_reports(words))
    if not stage.bodies:
        return not stage.assigns
    return any(_body_can_fail(body) for body in stage.bodies if body.role != "condition")
