"""Why the commands of a line don't run: something in them, or in what the line says around them."""

import re
from collections.abc import Sequence

from harness.stories.criteria import programs
from harness.stories.criteria.checks import Call
from harness.stories.criteria.entry import Entry
from harness.stories.criteria.hazards import hazard_in
from harness.stories.criteria.programs import Words, program_of
from harness.stories.criteria.reasons import SERVER
from harness.stories.criteria.recognise import Likeness, likeness
from harness.stories.criteria.shape import shape_of

_SERVES = (
    r"\b(?:starts?|boots?|launch(?:es)?|listens?|listening|serves|running)\b(?! with)|localhost:|\bon port\b"
)
_NEEDS_HANDS = (
    r"\b(?:click|press|tap|select|pick|scroll|navigate|visit|browse|type in|open|opens|hover|drag)\b"
    r"|\bbrowser\b|\binteracti"
    r"|\bprompts?\b(?! (?:text|template|file))|\btui\b|\bctrl.c\b|\bwindow\b|\bwizard\b|\bmenu\b"
)
_REPORTS = r"\W*(?:should |must )?(?:print|output|produce|return|exit|pass|succeed|report|fail)"
_APPS = programs.names("main app cli index run bot __main__ start")


def refusal(calls: Sequence[Call], entry: Entry) -> str | None:
    for call in calls:
        if entry.calls and not _is_shell(call.command):
            return "it isn't a shell command"
        if reason := hazard_in(call.command, entry.setting.cautious) or _from_the_words(call, entry):
            return reason
    return None


def _is_shell(command: str) -> bool:
    """For text that stands where a command belongs, and so needs only not to be something else."""
    like = likeness(command)
    if like is Likeness.WORDS and re.match(
        r"(?i)(?:manual(?:ly)?|review|inspect|visual(?:ly)?|see|read|verify|confirm|ensure) ", command
    ):
        return False
    if like is Likeness.NAME:
        return command.lower() not in ("manual", "tbd", "todo", "na", "review", "inspection")
    return like > Likeness.NONE or bool(re.match(r"\w+=|\w+ ?\(\) ?\{|[({\"/#]|(?:source|exit|\.) ", command))


def _from_the_words(call: Call, entry: Entry) -> str | None:
    shape = shape_of(call.command)
    others = (
        [words for words in programs.started_by(shape) if not programs.only_checks(words)] if shape else []
    )
    if not others:
        return None
    said = re.sub(r"`[^`]*`|\"[^\"]*\"", "", f"{call.claim} {call.expected}"[:2000]).lower()
    is_fed = shape is not None and re.search(rb"\||<", shape.source)
    if (
        re.search(_SERVES, said)
        and not re.search(r"\bexits?\b", said)
        and not any(program_of(each) == "curl" for each in others)
    ):
        return SERVER
    if (
        re.search(_NEEDS_HANDS, said)
        and not is_fed
        and not re.search(r"\b(?:no|not|non|without|never)\b", said)
    ):
        return "the line describes a person using it"
    is_manual = entry.setting.manual or re.match(r"(?i)\W*manual", entry.text)
    if is_manual and not re.match(_REPORTS, call.expected.lower()):
        return "it is listed for a person to try"
    if (
        entry.setting.cautious
        and not is_fed
        and any(map(_starts_an_app, others))
        and not re.match(_REPORTS, said)
    ):
        return "it starts the program with nothing to do, and may never end"
    return None


def _starts_an_app(words: Words) -> bool:
    name, given = program_of(words), programs.operands(words)
    if name in programs.TOOLCHAINS | programs.TASK_RUNNERS:
        return (
            given[:1] == ["run"]
            and "--" not in words
            and (len(given) == 1 or (name == "go" and len(given) == 2 == len(words) - 1))
        )
    script = words[-1].rpartition("/")[2].partition(".")[0]
    return len(words) <= 1 + (name in programs.INTERPRETERS) and script in _APPS
