"""`enso init`: settings, a map and starter convention docs for a project."""

from pathlib import Path

import click

from harness.cli import options, output


@click.command()
@click.option(
    "--agent",
    "agents",
    metavar="NAME",
    multiple=True,
    help="Use this preset, not those found on PATH. Repeatable: the first generates, the second reviews.",
)
@click.option(
    "--hook", type=options.PATH, metavar="STORY", help="Add a stop hook that holds agents to STORY."
)
@click.option("--skill", is_flag=True, help="Add a skill that tells an agent how to use enso.")
@options.root
@options.as_json
def command(agents: tuple[str, ...], hook: Path | None, skill: bool, root: Path | None, as_json: bool) -> int:
    """Write settings, a map and starter convention docs.

    It overwrites nothing, so it is safe to run again.
    """
    from harness.workflows.init.init import Action, init

    done = init(root, agents, hook, skill)
    say, paint = output.say, output.paint
    say(paint(f"Project    {done.root}\nLanguages  {', '.join(done.languages)}"))
    say(paint(f"Agents     {', '.join(done.agents) or 'none on PATH; any shell command can be one'}\n"))
    width = max(len(file.path) for file in done.files)
    for file in done.files:
        action = paint(file.action.ljust(8), None if file.action is Action.KEPT else "green")
        say(f"  {action}  {paint(file.path.ljust(width))}  {paint(file.why, dim=True)}")
    output.say_next(done.next_commands)
    if as_json:
        files = [{"path": file.path, "action": file.action} for file in done.files]
        found = {"root": str(done.root), "languages": done.languages, "agents": done.agents}
        output.emit({"schema": "enso.init/1", **found, "files": files, "next_commands": done.next_commands})
    return output.FINE
