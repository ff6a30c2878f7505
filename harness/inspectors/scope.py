"""Findings for writes that the story's scope doesn't permit.

A snapshot can't tell who wrote a file. So only a write that is known to be the agent's, or that a person has
told it to fix, comes with the patch that undoes it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.baseline.change import UNPROVEN
from harness.baseline.undoing import undo_command
from harness.baseline.workspace import FileChange
from harness.globs import matches_any
from harness.inspectors.context import Context
from harness.results import Finding, FindingKind, Source, Tier
from harness.story.permissions import is_in_write, scope_key
from harness.story.records import FileEdit
from harness.text import count, digest, listing

_MOST_FINDINGS = 50
_MOST_PATCHES_SHOWN = 10
_LONGEST_PATCH_SHOWN = 6000


def inspect_scope(context: Context) -> list[Finding]:
    """Hold the work to Write and Exclude, once the files that the checks wrote are set aside."""
    if context.change.start and not context.scope.write and context.policy.has_story:
        context.notes.append(
            "scope went unchecked, as there is no Write list; pass `--write GLOB` to check it"
        )
    without_rulings = replace(context.permissions, allowed=())
    for edit in context.after_checks.work:
        if matches_any(edit.path, context.permissions.allowed) and not without_rulings.permits(edit.path):
            context.honoured.append(f"a person allowed the change to {edit.path}")

    strays = context.strays(context.after_checks)
    if strays and context.policy.strays_are_notes:
        others = [stray.path for stray in strays if not matches_any(stray.path, context.scope.exclude)]
        if others:
            files = count(len(others), "changed file")
            context.notes.append(f"{files} in no completed story's scope: {listing(others, 20)}")
        strays = [stray for stray in strays if stray.path not in others]
    return _findings_for(strays, context)


def inspect_uncommittable(context: Context) -> Iterator[Finding]:
    """Report the work that a commit wouldn't hold, where the tool is to commit it."""
    if not context.policy.commits_the_work:
        return
    change, root = context.after_checks, context.project.root
    paths = {file.path for file in change.to_review(context.scope).files if file.ignored and file.after}
    for name in set(change.now.byproducts) - set(change.start.byproducts if change.start else ()):
        path = change.workspace.from_root(name)
        if any(pattern.removeprefix("./").startswith(path.rstrip("/")) for pattern in context.scope.write):
            paths.add(path)
    ignored = sorted(path for path in paths if is_in_write(context.scope, path) or path.endswith("/"))
    if ignored:
        yield _uncommittable(f"git ignores {listing(ignored)}", "`git add --force` it", ignored)

    nested = set()
    for edit in change.work:
        for folder in (root / edit.path).parents:
            if root in folder.parents and (folder / ".git").exists():
                nested.add(folder)
    if nested:
        names = sorted(folder.relative_to(root).as_posix() for folder in nested)
        yield _uncommittable(f"{listing(names)} is a repository of its own", "remove its `.git`", names)


def _uncommittable(why: str, advice: str, paths: Sequence[str]) -> Finding:
    message = (
        f"the story's branch wouldn't hold all of the work, as {why}; {advice} in the worktree, or waive this"
    )
    key = f"uncommittable:{digest(' '.join(paths))}"
    return Finding(Tier.SUBJECTIVE, Source.SCOPE, message, key, kind=FindingKind.UNCOMMITTABLE_WORK)


def _findings_for(strays: Sequence[FileEdit], context: Context) -> list[Finding]:
    """Return a finding for each of the first strays, and one for all the rest."""
    findings = []
    for number, stray in enumerate(strays[:_MOST_FINDINGS], 1):
        message = f"{stray.path} was {_verb(stray)}, and {context.permissions.why_not(stray.path)}"
        finding = _finding([stray], message, stray.path, file=stray.path)
        is_to_be_undone = context.policy.instructs_an_agent and _goes_to_the_agent(finding, context)
        advice = "undo that" if is_to_be_undone else stray.doubt
        if advice:
            finding = replace(finding, message=f"{message}; {advice}")
        is_a_persons_choice = stray.doubt and (stray.doubt != UNPROVEN or stray.after is None)
        if number <= _MOST_PATCHES_SHOWN and (is_to_be_undone or is_a_persons_choice):
            finding = replace(finding, detail=_how_to_undo([stray], context, f"undo-{number}.patch"))
        findings.append(finding)

    rest = strays[_MOST_FINDINGS:]
    if rest:
        paths = [stray.path for stray in rest]
        message = f"{count(len(rest), 'more file')} changed outside the scope: {listing(paths)}"
        findings.append(_finding(rest, message, digest("\0".join(paths))))
    if len(strays) > _MOST_PATCHES_SHOWN and context.policy.instructs_an_agent:
        certain = [stray for stray in strays if not stray.doubt]
        findings[-1] = replace(findings[-1], detail=_how_to_undo(certain, context, "undo.patch"))
    return findings


def _goes_to_the_agent(finding: Finding, context: Context) -> bool:
    return context.rulings.as_ruled(finding).tier is Tier.OBJECTIVE


def _finding(strays: Sequence[FileEdit], message: str, about: str, file: str | None = None) -> Finding:
    tier = Tier.SUBJECTIVE if any(stray.doubt for stray in strays) else Tier.OBJECTIVE
    return Finding(tier, Source.SCOPE, message, scope_key(about), file, kind=FindingKind.STRAY_WRITE)


def _verb(stray: FileEdit) -> str:
    if stray.before is None:
        return "added"
    if stray.after is None:
        return "deleted"
    return "changed"


def _how_to_undo(strays: Sequence[FileEdit], context: Context, name: str) -> str:
    """Return the command that undoes some strays, with its patch if that is short and of no ignored file."""
    path, change = context.logs / name, context.after_checks
    files = [FileChange(stray.path, stray.before, stray.after) for stray in strays]
    command = undo_command(files, change.workspace, path)
    if not command:
        return ""
    text = f"To undo: {command}\n"
    may_hold_secrets = any(change.is_ignored(file.path) for file in files)
    if path.stat().st_size <= _LONGEST_PATCH_SHOWN and not may_hold_secrets:
        text += f"\n{path.read_bytes().decode(errors='replace')}"
    return text
