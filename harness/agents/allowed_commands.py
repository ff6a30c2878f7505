"""List the commands that an agent may run. CLIs ask for permission for each part of a compound command."""

from collections.abc import Iterable


def permitted(commands: Iterable[str]) -> list[str]:
    """Return each command, and each simple command in it, with and without its redirections."""
    # The supervisor imports this module with the presets, and has no use for the parser.
    from harness.shell.parser import before_redirections, parse_command

    found = []
    for command in commands:
        found.append(command)
        parsed = parse_command(command)
        if parsed is None:
            continue
        for stage in parsed.stages:
            if stage.words:
                simple_command = parsed.text(stage.start, stage.end)
                found += [simple_command, before_redirections(simple_command)]
    unique = dict.fromkeys(map(str.strip, found))
    return [command for command in unique if command]
