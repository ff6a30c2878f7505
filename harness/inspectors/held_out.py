"""Findings for the held-out checks. They go to the generator, so they name no command and show no output."""

from collections.abc import Iterator
from dataclasses import replace

from harness.checks.held_out import public_name
from harness.inspectors.context import Context
from harness.inspectors.integrity.hollow_runs import is_hollow
from harness.results import Finding, FindingKind, Outcome, Source, Tier
from harness.runners.symptoms import strict_symptom_of
from harness.store import new_folder, state_folder
from harness.story.rulings import fingerprint


def inspect_held_out(context: Context) -> Iterator[Finding]:
    """Run the held-out checks. Their logs are kept apart from those that an agent is told of."""
    held_out = context.background.held_out
    if held_out is None:
        return
    runner, logs = context.checks.runner, new_folder(state_folder(held_out.path), "checks")
    workspace = context.change.workspace
    before = workspace.snapshot() if context.reviewer else None
    for name, criterion in context.held_out_checks.items():
        run = context.checks.run(name, logs=logs, shared=None)
        result = replace(run.result, held_out_as=public_name(criterion))
        if is_hollow(criterion, run, context.project.root):
            result = replace(result, result=Outcome.FAIL, reason="it exited 0, but its tests didn't pass")
        context.settled[name] = result
        if result.result is Outcome.FAIL:
            yield Finding(
                Tier.OBJECTIVE,
                Source.CHECK,
                f'the held-out check {name} fails: "{result.held_out_as}"; make the work hold in general',
                f"held-out:{fingerprint(criterion)}",
                criterion=name,
                symptom=runner.symptom(run, strict_symptom_of),
                kind=FindingKind.FAILED_HELD_OUT,
            )
    if before:
        context.held_out_files.update(workspace.compare(before, workspace.snapshot()).paths)
