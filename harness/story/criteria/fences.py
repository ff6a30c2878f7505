"""Read a fence of shell, or a transcript, as commands with what their comments say of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from harness.shell import programs
from harness.shell.command_detection import Likeness, first_command, likeness
from harness.shell.hazards import SERVER, hazard_in
from harness.shell.logical_lines import logical_line
from harness.shell.parser import LONGEST_COMMAND
from harness.story.criteria.steps import Call, read_step
from harness.story.expectations.language import is_foreign
from harness.story.model import Expect
from harness.text import names

_SHELL_LANGUAGES = names(
    "bash sh shell zsh console terminal shell-session sh-session shellsession shellscript"
)
_MOST_OUTPUT_LINES = 20

_PROMPT = r"(?m)^ {0,8}\$ "
_SECOND_PROMPT = re.compile(r"^(?:heredoc|d?quote)?>(?: |$)")
# A command that leaves something for later ones: `cd app`, `A=1`, a function, or a job in the background.
_SETS_STATE = (
    r"(?:^|&& |; )(?:cd|pushd|export|source|\.|set|unset|alias|trap|shopt|umask|eval|nvm|conda activate) "
    r"""|^\w+=(?:\$\(.*\)|"[^"]*"|'[^']*'|\S*)(?:$|;| &&)|^\w+ ?\(\)|^function |[^&]&$"""
)
# "cd app && "
_ENTERS_A_FOLDER = r"cd (?!\.\.|-)\S+ && "
# A comment that begins an expectation: "Should print 3", "=> 3".
_EXPECTATION = r"(?i)(?:expect\w*|should|must|prints?|outputs?|returns?|exits?|=>|->|→)(?:\W|$)"
# An expectation that asks only for success: "Expected: all tests pass".
_ONLY_SUCCESS = (
    r"(?i)(?:expect\w*:? |should |must )?(?:all )?(?:tests )?"
    r"(?:pass(?:es)?|succeeds?|success|clean|(?:no|zero|0) errors|exits? 0)\b(?:[.,( ].*)?"
)
# Output that can't be asked for word for word: it is abridged, or has a time, a date, a path or an error.
_VARIABLE_OUTPUT = r"(?i)\.\.\.|…|\d ?m?s\b|\d:\d\d|\d{4}-\d\d|/(?:home|Users|tmp)/|error|usage|`"


@dataclass
class _Line:
    """One command of a fence, however many lines it takes."""

    offset: int
    command: str
    comment_above: str = ""
    comments: list[str] = field(default_factory=list)
    """The comments beside and below it."""
    output: list[str] = field(default_factory=list)
    """What a transcript shows below it."""
    prepares: bool = False
    """Whether it shares its expectation with a later command."""


def is_shell(info: str, text: str) -> bool:
    """Return whether a fence holds shell. If it names no language, its first command decides."""
    language = "".join(info.split()[:1])
    if language not in ("", "text", "txt"):
        return language in _SHELL_LANGUAGES
    first = first_command(text)
    needed = Likeness.CERTAIN if language else Likeness.WORDS
    return first.startswith("$ ") or likeness(first) >= needed


def calls_in(text: str) -> Iterator[tuple[int, Call]]:
    """Yield each command of a fence with its line's offset.

    From the first command that a later one depends on, the rest make one script.
    """
    lines = _transcript_lines(text) if re.search(_PROMPT, text) else _script_lines(text)
    for index, line in enumerate(lines):
        if index + 1 < len(lines) and _depends_on(lines[index + 1], line):
            for script in _split_at_hazard(lines[index:]):
                yield script[0].offset, _script_call(script)
            return
        yield line.offset, _line_call(line)


def _transcript_lines(text: str) -> list[_Line]:
    """Return the command after each prompt, with the output below it."""
    before_first, *sessions = re.split(_PROMPT, text)
    lines = []
    offset = before_first.count("\n")
    for session in map(_without_second_prompts, sessions):
        typed = logical_line(session, 0)
        if typed.command:
            output = [line for line in session[typed.end :].split("\n") if not line.startswith("# ")]
            lines.append(_Line(offset, typed.command, output=output))
            if typed.comment:
                lines[-1].comments.append(typed.comment)
        offset += session.count("\n")
    return lines


def _without_second_prompts(session: str) -> str:
    """Remove the `> ` with which a shell asks for the rest of a command. After a whole one, it is output."""
    first, *others = session.split("\n")
    prompted = [re.sub(_SECOND_PROMPT, "", line) for line in takewhile(_SECOND_PROMPT.match, others)]
    typed = "\n".join([first, *prompted])
    length = typed[: logical_line(typed, 0).end].rstrip("\n").count("\n")
    return "\n".join([first, *prompted[:length], *others[length:]])


def _script_lines(text: str) -> list[_Line]:
    """Return the commands of a script, each with the comments that are about it."""
    lines: list[_Line] = []
    position = offset = 0
    comment_above = ""
    follows_command = False
    while position < len(text):
        typed = logical_line(text, position)
        comment = typed.comment
        if typed.command:
            lines.append(_Line(offset, typed.command, comment_above))
            if comment:
                lines[-1].comments.append(comment)
            comment_above = ""
            follows_command = True
        elif follows_command and comment and _is_about(lines[-1], comment, text[typed.end : typed.end + 80]):
            lines[-1].comments.append(comment)
        elif lines and re.match(r"(?i)expected\b", comment):
            _share_expectation(lines, comment)
        else:
            comment_above = "" if comment.startswith("!") else comment
            follows_command = False
        offset += text.count("\n", position, typed.end)
        position = typed.end
    return lines


def _is_about(line: _Line, comment: str, following: str) -> bool:
    """Return whether a comment is about the command above it.

    Where comments stand above their commands, a "Should" with a command right below is for that one.
    """
    comments_lead = line.comment_above and not line.comments
    if comments_lead and re.match("(?i)should|must", comment) and re.match(r" *[^\s#]", following):
        return False
    if re.match(_EXPECTATION, comment):
        return True
    return any(earlier.endswith(":") for earlier in line.comments[:2])


def _share_expectation(lines: list[_Line], comment: str) -> None:
    """Give an `# Expected:` that stands apart to all the commands since the last expectation."""
    for line in reversed(lines):
        if any(re.match(_EXPECTATION, earlier) for earlier in line.comments[:2]):
            return
        line.comments.append(comment)
        line.prepares = line is not lines[-1]


def _depends_on(line: _Line, previous: _Line) -> bool:
    """Return whether a command needs the state, the exit code or the server of the one before it."""
    if re.match(_ENTERS_A_FOLDER, previous.command) and re.match(_ENTERS_A_FOLDER, line.command):
        return False  # each is meant to start at the root
    if _sets_state(previous) or "$?" in line.command:
        return True
    program = programs.program_of(tuple(line.command.split()[:1]))
    return (program in programs.CLIENTS or program == "sleep") and hazard_in(previous.command) == SERVER


def _sets_state(line: _Line) -> bool:
    return re.search(_SETS_STATE, line.command[:LONGEST_COMMAND], re.DOTALL) is not None


def _only_sets_state(line: _Line) -> bool:
    """Return whether a command sets state for later ones, and checks nothing itself."""
    return _sets_state(line) and "&&" not in line.command


def _split_at_hazard(lines: list[_Line]) -> list[list[_Line]]:
    """Split a script before its first command that must not run, so that the commands above it still can.

    It stays whole if those only prepare for that command, or if it is safe as a whole.
    """
    if sum(len(line.command) for line in lines) > LONGEST_COMMAND:
        return [lines]
    for index, line in enumerate(lines):
        if not hazard_in(line.command):
            continue
        if all(map(_only_sets_state, lines[:index])) or not hazard_in(_script_text(lines)):
            break
        return [lines[:index], lines[index:]]
    return [lines]


def _script_text(lines: list[_Line]) -> str:
    return "\n".join(line.command for line in lines)


def _script_call(lines: list[_Line]) -> Call:
    """Return one call for commands that must run together."""
    calls = [_line_call(line) for line in lines]
    script = _script_text(lines)
    if all(map(_only_sets_state, lines[:-1])):
        call = replace(calls[-1], command=script)
        if not call.claim:
            call = replace(call, claim=calls[0].claim)
        return call
    # Their output is mixed, so the tool can't check what is said of one of them. It is left to be judged.
    said = []
    for call in calls:
        if call.expected and not re.fullmatch(_ONLY_SUCCESS, call.expected):
            said.append(call.expected)
    for call in calls:
        if call.claim and _asks_more_than_success(call):
            said.append(call.claim)
    if not said:
        return Call(script)
    one_sentence = f"of its lines: {', '.join(said)}".replace(";", ",").replace(". ", ", ")
    return Call(script, one_sentence)


def _asks_more_than_success(call: Call) -> bool:
    """Return whether the comment on a line of a script wants no match, or isn't understood."""
    if programs.is_search(tuple(call.command.split())):
        return read_step(Call(call.command, claim=call.claim)).expect is not Expect.EXIT0
    return is_foreign(call.claim.lower())


def _line_call(line: _Line) -> Call:
    """Return the call for one command, with the claim and the expectation that its comments give."""
    claim = line.comment_above
    for index, comment in enumerate(line.comments):
        if re.match(_EXPECTATION, comment):
            return Call(line.command, " ".join(line.comments[index:]), claim, line.prepares)
        if index == 0:
            claim = comment
    expectation = re.search(r"(?i)\b(?:should|must|expect\w*)\b.*", claim)
    if expectation:
        return Call(line.command, expectation[0].rstrip(":) "))
    return Call(line.command, _output_as_expectation(line), claim.rstrip(":"))


def _output_as_expectation(line: _Line) -> str:
    """Return what a transcript shows, as English. A passing checker's report varies, so it gives none."""
    output = [shown.strip() for shown in line.output if shown.strip()]
    if not output:
        return ""
    text = "\n".join(output)
    if programs.is_checker(tuple(line.command.split())) and not re.search(r"(?i)^error|(?<!0 )failed", text):
        return ""
    if re.search(_VARIABLE_OUTPUT, text) or len(output) > _MOST_OUTPUT_LINES:
        return f"output like this: {' / '.join(output)}"
    return "prints `" + "` and `".join(output) + "`"
