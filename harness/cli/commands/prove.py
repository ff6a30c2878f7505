"""`enso prove`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options, output
from harness.cli.terminal import Terminal, show_table
from harness.text import count, one_line

if TYPE_CHECKING:
    from harness.workflows.prove import Proof


@click.command()
@options.story
@options.base
@options.setting(
    "timeout", "--timeout", type=options.AMOUNT, metavar="S", help="Seconds for each check. Default: 600."
)
@options.root
@options.as_json
def command(story: Path, base: str | None, root: Path | None, as_json: bool) -> int:
    """Show whether the checks depend on the change.

    They run in scratch copies: with the change, and on the base with only the change's tests.
    Exit 1 when none goes from red to green.
    """
    from harness.evaluation.options import Options
    from harness.workflows.prove import prove

    proof = prove(story, root, Options(base, options.given_settings(), progress=Terminal()))
    _show(proof)
    if as_json:
        output.emit(_as_json(proof))
    return output.FINE if proof.holds else output.REJECTED


def _show(proof: "Proof") -> None:
    say, paint = output.say, output.paint
    say()
    show_table(
        ("check", "base", "change", "so", "criterion"),
        [
            (r.check.id, r.before.outcome, r.after.outcome, r.shift, one_line(r.check.text, 60))
            for r in proof.rows
        ],
    )
    say()
    for note in proof.notes:
        say(paint(f"note: {note}", dim=True))
    word, colour = ("PROVED", "green") if proof.holds else ("NOT PROVED", "red")
    say(f"{paint(word, colour, bold=True)}  {paint(f'{proof.story}: {_summary(proof)}')}")


def _summary(proof: "Proof") -> str:
    from harness.workflows.prove import Shift

    shifts = [row.shift for row in proof.rows]
    if proof.holds:
        return f"{shifts.count(Shift.PROVED)} of {count(len(shifts), 'check')} went from red to green"
    if Shift.RED in shifts or Shift.BROKEN in shifts:
        return "no check went from red to green, and not all of them pass with the change"
    if Shift.GREEN in shifts:
        return "no check went from red to green, so the checks would have passed without the work"
    return "no check went from red to green, as only a reviewer or a person can decide them"


def _as_json(proof: "Proof") -> dict[str, Any]:
    from harness.workflows.prove import Shift

    checks = [
        {
            "id": row.check.id,
            "line": row.check.line,
            "text": row.check.text,
            "before": row.before.outcome,
            "after": row.after.outcome,
            "proved": row.shift is Shift.PROVED,
            "before_log": row.before.run.result.log,
            "after_log": row.check.log,
        }
        for row in proof.rows
    ]
    facts = {"story": proof.story, "base": proof.base, "proved": proof.holds}
    return {"schema": "enso.prove/1", **facts, "checks": checks, "notes": proof.notes}
