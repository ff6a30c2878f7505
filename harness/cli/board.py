"""Draw a backlog: a live line for each story that is running, and the closing table."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from harness.cli import output, reporting
from harness.cli.output import paint, say, with_reason
from harness.cli.terminal import STATUS_COLOURS, Terminal, show_result, show_table
from harness.loops.story.state import Orders
from harness.progress import AgentLine, CheckFinished, CheckStarted, Notice, Stage, Update
from harness.results import Result
from harness.text import one_line
from harness.workflows.backlog.backlog import Backlog, BacklogOrders, Worked


class Board:
    """At a terminal the lines are redrawn. Piped, each new stage is a line of its own."""

    def __init__(self) -> None:
        self._live = output.is_fancy(output.human_stream())
        self._stages: dict[str, str] = {}
        self._lines: dict[str, str] = {}
        self._drawn = 0

    def progress(self, story: str, update: Update) -> None:
        if isinstance(update, Stage):
            self._stages[story] = "Baseline" if update.title.startswith("Baseline") else update.title
            if not self._live:
                say(paint(f"{story}: {self._stages[story]}"))
        self._lines[story] = f"{Path(story).stem}  {self._stages.get(story, '')}  {_doing(update)}"
        self._redraw()

    def ended(self, result: Result) -> None:
        self._lines.pop(result.story, None)
        self._redraw(
            f"{paint(result.status, STATUS_COLOURS[result.status], bold=True)}  {paint(result.story)}"
        )
        for error in result.errors:
            self._redraw(paint(f"error: {error}"))

    def _redraw(self, above: str | None = None) -> None:
        width = shutil.get_terminal_size().columns - 2
        lines = (
            [paint(one_line(line, width), dim=True) for line in self._lines.values()] if self._live else []
        )
        erase = f"\x1b[{self._drawn}F\x1b[J" if self._drawn else ""
        say(erase + "".join(f"{line}\n" for line in filter(None, [above, *lines])), end="")
        self._drawn = len(lines)


def run_backlog(stories: Sequence[Path], orders: Orders, backlog: BacklogOrders, several: bool) -> int:
    terminal, board = Terminal(), Board()
    if backlog.parallel > 1:
        worked = Backlog(orders, backlog, board.progress, board.ended).run(stories)
    else:
        worked = Backlog(orders, backlog, lambda story, update: terminal(update), show_result).run(stories)
    if several or worked.unstarted:
        _show_closing_table(worked)
    reporting.deliver(
        worked.results, several or not worked.results, unstarted=[asdict(each) for each in worked.unstarted]
    )
    is_waiting = any(not each.is_finished for each in worked.unstarted)
    return output.exit_code(worked.results) or (output.PERSON_DECIDES if is_waiting else output.FINE)


def _doing(update: Update) -> str:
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


def _show_closing_table(worked: Worked) -> None:
    rows = [
        (
            each.story,
            with_reason(each.status, each.reason),
            str(each.iteration),
            "—" if each.usage.cost_usd is None else f"${each.usage.cost_usd:.2f}",
            each.question or next(iter(each.errors), ""),
        )
        for each in worked.results
    ]
    rows += [(each.story, "not started", "0", "—", each.why) for each in worked.unstarted]
    say()
    show_table(("Story", "Result", "Iterations", "Cost", "Open question"), rows)
    if any(not each.accepted for each in worked.results):
        output.say_next(["enso status"])
