"""Say why the commands of a line don't run: they are meant to fail for now, or they need a person.

`shell.hazards` judges a command by its text. This module adds what the words around it show.
"""

import re
from collections.abc import Sequence

from harness.shell import programs
from harness.shell.command_detection import Likeness, likeness
from harness.shell.hazards import SERVER, hazard_in
from harness.shell.parser import parse_command
from harness.shell.programs import Words, program_of
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.steps import Call
from harness.story.vocabulary import any_of, has_any, phrases

_QUOTED = r'`[^`]*`|"[^"]*"'

# Patterns for a step that is meant to fail before the work.

# "fails, and passes after the fix"
_THEN_PASSES = r"\b(?:pass(?:es)?|succeeds?|green)\b.{0,20}\b(?:after|once|now|with the)\b|\bthen pass"
# "all tests pass"
_PASSES = r"\W*(?:all )?(?:tests? )?pass"
# "0 failures"
_NO_FAILURE = r"\b(?:no|0|zero|without|pass\w*|exit)\b.{0,12}fail"
# "before the fix", "isn't defined yet", "at first"
_BEFORE_THE_WORK = (
    r"\bbefore (?:the |this |any )?(?:fix|change|work|implement|patch|edit)"
    r"|(?:\bnot|n['’]t) (?:\w+ ){0,2}yet\b"
    r"|\b(?:initially|at first|at this point|red (?:phase|step))\b|\(red\)"
)
# "expected: the new tests fail"
_FAILS = r"\W*(?:expected:?\W*)?(?:\w+ ){0,4}fail(?:s|ures?|ed)?\b"
# "ImportError", "compile errors"
_NOT_WRITTEN_YET = (
    r"\W*(?:(?:modulenotfound|import|name|reference)error|cannot find module"
    r"|(?:compil\w+|build|import) errors?)\b(?!.*\b(?:gone|none|fixed|resolved|no longer)\b)"
)
# "Run the test to verify it fails", "RED"
_RED_TITLE = (
    r"\bRED\b|(?i:\b(?:it|they|tests?|them|to) fails?\b|\bfailing test|\(red\)"
    r"|\b(?:verify|confirm|expect|see|watch)\w* (?:the |it.s |it is )?"
    r"(?:fail(?!ure (?:handl|case|path|mode))|red\b))"
)
# "on the unfixed code", "type errors, fixed in task 3"
_UNFINISHED_WORK = (
    r"\bon (?:the )?unfixed code"
    r"|\b(?:verify|confirm|ensure) (?:that )?(?:the |all |new )*(?:tests|they) fail\W*$"
    r"|^\W*(?:[\w-]+ ){0,2}(?<!no )(?:errors?|fail\w*)\b.*\b(?:fix|resolv|address)\w* (?:\w+ )?in "
    r"(?:the )?(?:next|later|(?:task|step|phase)s? \d)"
)

# Patterns for a command that needs a person.

# "replacing $ID with a real one"
_FILL_IN = r"(?i)\W*(?:fill in|substitut(?:e|ing)|replac(?:e|ing))\b"
# "in a second terminal"
_OTHER_TERMINAL = r"\b(?:another|second|separate|other) terminal\b|\bterminal [12ab]\b"
# Shell that doesn't begin with a program's name: an assignment, a function, a group, a builtin.
_UNUSUAL_SHELL = r"\w+=|\w+ ?\(\) ?\{|[({\"/#]|(?:source|exit|\.) "
# `cd ~/work`, `/Users/ann/bin/check`
_HOME_PATH = r"(?:^|[;&|]\s*)(?:cd +[\"']?(?:~|/(?:Users|home)/)|~/|/(?:Users|home)/)"
_DATABASE_TASKS = frozenset({"migrate", "seed"})
_TEST_TASKS = frozenset({"test", "jest", "vitest"})
_SNAPSHOT_UPDATE_FLAGS = frozenset({"-u", "--updateSnapshot", "--update-snapshots"})


def is_meant_to_fail_first(expected: str, around: Surroundings) -> bool:
    """Return whether a command is to fail before the work is done, and so is no final criterion."""
    said = expected[:500].lower()
    if _is_red_step(said, around):
        return True
    # Only a plan is taken at its word that the work is unfinished. In a story, that may be the point.
    if not around.cautious or not re.search(_UNFINISHED_WORK, said):
        return False
    return not re.search(r"\bpass|^\W*no ", said)


def _is_red_step(said: str, around: Surroundings) -> bool:
    """Return whether a failure is expected for now. Among a plan's steps, a bare "FAIL" says so."""
    if "fail" not in said and not around.among_steps:
        return False
    if re.search(_THEN_PASSES, said) or re.match(_PASSES, said) or re.search(_NO_FAILURE, said):
        return False
    if re.search(r"\bfail", said) and re.search(_BEFORE_THE_WORK, re.sub(_QUOTED, "", said)):
        return True
    if not around.among_steps:
        return False
    return bool(re.match(f"{_FAILS}|{_NOT_WRITTEN_YET}", said) or re.search(_RED_TITLE, around.claim[:300]))


def reason_not_to_run(calls: Sequence[Call], entry: Entry) -> str | None:
    """Return why one of an entry's commands must not run, or None if they all may."""
    for call in calls:
        if "$" in call.command and re.match(_FILL_IN, call.expected):
            return "the line asks for a part of it to be filled in"
        if entry.calls and not _may_be_shell(call.command):
            return "it isn't a shell command"
        reason = hazard_in(call.command, entry.around.cautious)
        if not reason:
            reason = _reason_in_the_words(call, entry)
        if not reason and entry.around.cautious:
            reason = _reason_in_a_plan(call.command)
        if reason:
            return reason
    return None


def _may_be_shell(command: str) -> bool:
    """Return whether text that stands where a command belongs is one. It need only not be something else."""
    resemblance = likeness(command)
    if resemblance is Likeness.NONE:
        return re.match(_UNUSUAL_SHELL, command) is not None
    return resemblance is Likeness.CERTAIN or not re.match(rf"(?i){any_of('instructions')}(?: |$)", command)


def _programs_started(command: str) -> list[Words]:
    parsed = parse_command(command)
    if parsed is None:
        return []
    return list(programs.started_by(parsed))


def _reason_in_the_words(call: Call, entry: Entry) -> str | None:
    """Return what the line says against running a program that isn't known only to check.

    Of such a program, only the line can tell that it serves, asks or waits.
    """
    unknown = [words for words in _programs_started(call.command) if not programs.only_checks(words)]
    if not unknown:
        return None
    said = re.sub(_QUOTED, "", f"{call.claim} {call.expected}"[:2000]).lower()
    has_input = "|" in call.command or "<" in call.command
    is_client = any(program_of(words) in programs.CLIENTS for words in unknown)
    if not is_client and _describes_a_server(said):
        return SERVER
    if not has_input and _describes_a_person(said):
        return "the line describes a person using it"
    if re.search(_OTHER_TERMINAL, said):
        return "it needs something that runs in another terminal"
    if re.match(rf"\W*(?:should |must )?{any_of('ending_stems')}", call.expected.lower()):
        return None
    if entry.around.manual or re.match(r"(?i)\W*manual", entry.text):
        return "it is listed for a person to try"
    for words in unknown:
        is_suspect = entry.around.cautious or program_of(words) in programs.TASK_RUNNERS
        if is_suspect and not has_input and _only_starts_an_application(words):
            return "it starts the program with nothing to do, and may never end"
    return None


def _describes_a_server(said: str) -> bool:
    serves = rf"\b{any_of('serving_verbs')}\b(?! with\W*$)|localhost:|\bon port\b"
    return bool(re.search(serves, said)) and not re.search(r"\bexits?\b", said)


def _describes_a_person(said: str) -> bool:
    return has_any("interaction", said) and not re.search(r"\b(?:not?|non|without|never)\b", said)


def _only_starts_an_application(words: Words) -> bool:
    """Return whether a command is such as `cargo run` or `python main.py`, with no arguments for it."""
    program = program_of(words)
    if program == "go":
        return len(words) == 3 and words[1] == "run"
    if program in programs.TOOLCHAINS or program in programs.TASK_RUNNERS:
        return programs.operands(words) == ["run"] and "--" not in words
    most_words = 2 if program in programs.INTERPRETERS else 1
    script = words[-1].rpartition("/")[2].partition(".")[0]
    return len(words) <= most_words and script in phrases("application_scripts")


def _reason_in_a_plan(command: str) -> str | None:
    """Return why a command doesn't run from a plan, whose author expected a person to be watching.

    A story's author may well mean the same command to run.
    """
    if re.search(_HOME_PATH, command):
        return "it names a place on its author's own machine"
    for words in _programs_started(command):
        program, tasks = program_of(words), set(programs.task_words(words))
        if program in programs.TASK_RUNNERS and tasks & _DATABASE_TASKS and not programs.is_checker(words):
            return "it changes a database"
        updates_snapshots = tasks & _TEST_TASKS and _SNAPSHOT_UPDATE_FLAGS & set(words)
        if updates_snapshots and program not in programs.INTERPRETERS:
            return "it rewrites what the tests expect"
    return None
