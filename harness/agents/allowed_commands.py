"""List the commands that an agent may run. CLIs ask for permission for each part of a compound command."""

from harness.agents.messages import Request


def allowed_commands(request: Request) -> list[str]:
    """Return each command of `may_run`, and each simple command in it, with and without its redirections.

    An agent that may not write may run nothing.
    """
    if not request.may_write:
        return []
    # The supervisor imports this module with the presets, and has no use for the parser.
    from harness.shell.parser import before_redirections, parse_command

    found = []
    for command in request.may_run:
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
