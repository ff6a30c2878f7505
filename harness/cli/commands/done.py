"""`enso done`."""

from pathlib import Path

import click

from harness.cli import options, output, reporting
from harness.cli.terminal import Terminal, show_result


@click.command()
@options.story
@options.base
@options.write
@options.evaluation
def command(story: Path, base: str | None, write: tuple[str, ...], root: Path | None, as_json: bool) -> int:
    """Verify a story and, if it is accepted, mark it complete."""
    from harness.evaluation.options import Options
    from harness.workflows.done import done

    show_result(
        result := done(story, root, write, Options(base, options.given_settings(), progress=Terminal()))
    )
    reporting.deliver([result], several=False)
    return output.exit_code([result])
