"""`enso conventions`: the rules in the convention docs, on their own."""

from pathlib import Path

import click

from harness.cli import options, output


@click.command()
@options.base
@click.option("--all", "everything", is_flag=True, help="Check every file, and count old violations too.")
@click.option("--staged", is_flag=True, help="Read files as they are staged, not from the working tree.")
@options.root
@options.as_json
def command(base: str | None, everything: bool, staged: bool, root: Path | None, as_json: bool) -> int:
    """Hold a change to the rules in the convention docs.

    Only what the change brought in counts. Exits 1 if a rule is broken, or 3 if
    the only broken rules are in the identity doc.
    """
    if everything and base is not None:
        raise click.UsageError("`--all` compares with no base; give either `--all` or `--base`")
    from harness.cli.terminal import STATUS_COLOURS, show_findings
    from harness.text import count
    from harness.workflows.conventions import hold_to_conventions

    done = hold_to_conventions(root, base, everything, staged)
    result = done.result
    show_findings(result.findings)
    if result.findings:
        output.say()
    for note in result.notes:
        output.say(output.paint(f"note: {note}", dim=True))
    verdict = count(len(result.findings), "violation") if result.findings else "No violations"
    extent = f"{count(done.rules, 'rule')}, {count(done.files, 'file' if everything else 'changed file')}"
    output.say(f"{output.paint(verdict, STATUS_COLOURS[result.status], bold=True)}  {extent}")
    if as_json:
        output.emit(result.to_json())
    return output.exit_code([result])
