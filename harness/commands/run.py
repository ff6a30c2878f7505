"""`enso run`: loop an agent on one story, or on a backlog of them."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from harness.cli import options, output, reporting
from harness.cli.asking import agent_role, ask_choice, ask_line
from harness.cli.options import setting
from harness.cli.output import paint, say, with_reason
from harness.cli.rulings import Answers, OpenQuestions, ask_for_answers
from harness.cli.terminal import STATUS_COLOURS, Terminal, show_result, show_table
from harness.commands.decide import decide
from harness.errors import InputError
from harness.loop.backlog import Backlog, BacklogOptions
from harness.loop.call import RunOptions
from harness.loop.lifecycle import open_decisions
from harness.loop.locate import locate_to_write
from harness.loop.run import run_hook, run_story
from harness.progress import AgentLine, CheckFinished, CheckStarted, Notice, Stage, Update
from harness.relations import outside_dependencies, standing_of
from harness.results import Reason, Result, Status
from harness.story.formats.v1.lifecycle import RUNNABLE
from harness.story.model import Story
from harness.story_file import holds_stories, open_story
from harness.text import listing, one_line

_LATER = "later"


@click.command()
@options.any_stories
@options.text("--task", "SENTENCE", "Have the generator draft the story.")
@click.option("--yes", is_flag=True, help="With --task, begin the work without asking.")
@setting(
    "generator.command", "--generator", metavar="CMD", help="A preset or shell command that does the work."
)
@setting("max_iterations", "--max-iterations", type=options.COUNT, metavar="N", help="Default: 3.")
@click.option("--restart", is_flag=True, help="Begin a new loop from the tree as it stands.")
@setting(
    "defer_subjective", "--defer-subjective", is_flag=True, help="Mend OBJECTIVE findings before pausing."
)
@click.option("--auto-revise", is_flag=True, help="On a v1 story, retry OBJECTIVE rejections without asking.")
@click.option("--keep-going", is_flag=True, help="Go on to other stories after one that isn't accepted.")
@click.option("--worktrees", is_flag=True, help="Give each story a branch and a git worktree.")
@click.option(
    "--parallel", type=options.COUNT, default=1, metavar="N", help="With --worktrees, run N at once."
)
@options.budget
@options.write
@options.holdout
@options.evaluation
@reporting.flags
def command(
    stories: tuple[Path, ...],
    task: str | None,
    yes: bool,
    restart: bool,
    auto_revise: bool,
    keep_going: bool,
    worktrees: bool,
    parallel: int,
    write: tuple[str, ...],
    holdout: Path | None,
    root: Path | None,
    as_json: bool,
) -> int:
    """Loop an agent until a story is accepted or needs a person.

    Run it again to resume. A folder stands for the stories in it.
    """
    if parallel > 1 and not worktrees:
        raise click.UsageError(
            "`--parallel` needs `--worktrees`, since two stories can't share a working tree"
        )
    run_options = RunOptions(options.given_settings(), root, write, restart, auto_revise, holdout)
    if bool(task) == bool(stories):
        raise click.UsageError("name a story, or give `--task SENTENCE`")
    if task:
        from harness.cli.task import is_agreed, waiting_for_agreement, write_story_for

        stories = (write_story_for(task, root, run_options.flags),)
        if not (yes or is_agreed()):
            result = waiting_for_agreement(stories[0], run_options)
            show_result(result)
            reporting.deliver([result], several=False)
            return output.PERSON_DECIDES
    several = len(stories) > 1 or holds_stories(stories[0])
    if several or worktrees:
        return _run_backlog(stories, run_options, BacklogOptions(keep_going, worktrees, parallel), several)

    result = _run_alone(stories[0], run_options)
    while output.at_terminal() and _ask_to_go_on(result, stories[0], run_options):
        result = _run_alone(stories[0], replace(run_options, restart=False))
    reporting.deliver([result], several=False)
    return output.exit_code([result])


def _run_alone(story: Path, run_options: RunOptions) -> Result:
    """Run a story that is named on its own, whatever it depends on. A note says what is still open."""
    stopped = run_story(story, run_options, Terminal())
    file = stopped.call.file
    waiting = [need.id for path, need in outside_dependencies(file, [file]) if not _is_settled(path, need)]
    if waiting:
        stopped = stopped.with_note(f"it depends on {listing(waiting)}, which isn't accepted yet")
    result = run_hook(stopped)
    show_result(result)
    return result


def _is_settled(path: Path, story: Story) -> bool:
    with suppress(InputError):  # Another story's damaged record is no reason to lose this one's verdict.
        return standing_of(path, story).is_settled
    return False


def _ask_to_go_on(result: Result, story: Path, run_options: RunOptions) -> bool:
    """Ask a pause's question at the terminal, and return whether the loop is to go on."""
    if result.reason is Reason.HUMAN_GATE:
        return _ask_at_gate(story, run_options.root)
    if result.reason in (None, Reason.BUDGET) or agent_role():
        return False
    named, file = locate_to_write(story, run_options.root, run_options.write)
    say(paint("\nAnswer here, or press Enter at each question to leave the loop paused.", dim=True))
    with file.lock(), suppress(click.Abort):
        answers = ask_for_answers(OpenQuestions(named, file))
        if answers != Answers():
            OpenQuestions(named, file.reread()).record(answers)  # The person may have edited it meanwhile.
            return True
    return False


def _ask_at_gate(story: Path, root: Path | None) -> bool:
    """Take the person's decision at a v1 story's gate, and return whether the generator is to go again."""
    events = open_decisions(open_story(story, root).story.document)
    event = ask_choice("Your decision", [*events, _LATER])
    if event == _LATER:
        return False
    decision = decide(story, event, ask_line("Rationale (Enter for none): "), root)
    say(paint(f"{decision.story} is now {decision.position.state}."))
    return decision.position.state in RUNNABLE


def _run_backlog(
    stories: Sequence[Path], run_options: RunOptions, backlog_options: BacklogOptions, several: bool
) -> int:
    """Run stories in the order of their dependencies, deliver the results, and return the exit code."""
    if backlog_options.parallel > 1:
        lines = _StatusLines()
        backlog = Backlog(run_options, backlog_options, lines.show_progress, lines.show_result)
    else:
        terminal = Terminal()
        backlog = Backlog(run_options, backlog_options, lambda story, update: terminal(update), show_result)
    backlog.run(stories)

    if several or backlog.unstarted:
        _show_closing_table(backlog)
    unstarted, failures = [], []
    for skipped in backlog.unstarted:
        unstarted.append({"story": skipped.story, "why": skipped.why, "is_finished": skipped.is_finished})
        if not skipped.is_finished:
            failures.append(Result(skipped.story, Status.ERROR, errors=(f"not started: {skipped.why}",)))
    reporting.deliver(backlog.results, several or not backlog.results, failures, unstarted=unstarted)
    code = output.exit_code(backlog.results)
    if code == output.FINE and failures:
        return output.PERSON_DECIDES
    return code


def _show_closing_table(backlog: Backlog) -> None:
    rows = []
    for result in backlog.results:
        cost = "—" if result.usage.cost_usd is None else f"${result.usage.cost_usd:.2f}"
        question = result.question or "".join(result.errors[:1])
        rows.append(
            (result.story, with_reason(result.status, result.reason), str(result.iteration), cost, question)
        )
    for skipped in backlog.unstarted:
        rows.append((skipped.story, "not started", "0", "—", skipped.why))
    say()
    show_table(("Story", "Result", "Iterations", "Cost", "Open question"), rows)
    if not all(result.accepted for result in backlog.results):
        output.say_next(["enso status"])


class _StatusLines:
    """Shows a line for each of the stories that run in parallel.

    At a terminal the lines are redrawn. In a pipe, each stage is a new line.
    """

    def __init__(self) -> None:
        self._is_live = output.takes_colour(output.human_stream())
        self._stages: dict[str, str] = {}
        self._lines: dict[str, str] = {}
        self._drawn = 0

    def show_progress(self, story: str, update: Update) -> None:
        if isinstance(update, Stage):
            self._stages[story] = update.short or update.title
            if not self._is_live:
                say(paint(f"{story}: {self._stages[story]}"))
        self._lines[story] = f"{Path(story).stem}  {self._stages.get(story, '')}  {_activity(update)}"
        self._redraw()

    def show_result(self, result: Result) -> None:
        self._lines.pop(result.story, None)
        self._redraw(
            f"{paint(result.status, STATUS_COLOURS[result.status], bold=True)}  {paint(result.story)}"
        )
        for error in result.errors:
            self._redraw(paint(f"error: {error}"))

    def _redraw(self, above: str | None = None) -> None:
        """Erase the live lines, write a line that stays above them, and draw them again."""
        text = f"\x1b[{self._drawn}F\x1b[J" if self._drawn else ""
        if above:
            text += f"{above}\n"
        if self._is_live:
            width = shutil.get_terminal_size().columns - 2
            for line in self._lines.values():
                text += paint(one_line(line, width), dim=True) + "\n"
            self._drawn = len(self._lines)
        say(text, end="")


def _activity(update: Update) -> str:
    """Return a few words on what a story is doing now."""
    match update:
        case AgentLine(role, text):
            return f"{role}: {text}"
        case CheckStarted(check):
            return f"running {check.id}"
        case CheckFinished(check):
            return f"{check.id} {check.result}"
        case Notice(text):
            return text
    return ""
