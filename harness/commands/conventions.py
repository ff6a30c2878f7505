"""`enso conventions`: hold a change, or a whole project, to its convention rules. It needs no story."""

import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click

from harness.baseline.base_commit import usual_base, verify_base
from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import Diff, Workspace
from harness.cli import options, output
from harness.cli.output import paint, say
from harness.cli.terminal import STATUS_COLOURS, show_findings
from harness.config import on_disk
from harness.conventions.enforce import enforce
from harness.conventions.load import unreviewed_notes
from harness.conventions.model import Doc
from harness.errors import InputError
from harness.git import Repository
from harness.project import with_project_programs
from harness.results import Result, Status, with_verdict
from harness.shell.environment import user_shell
from harness.store import state_folder
from harness.terms import load_terms
from harness.text import count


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
    started = time.monotonic()
    root = options.project_root(root)
    terms = load_terms(on_disk(root), {})
    repository = Repository.around(root)
    if repository is None and (staged or not everything):
        raise InputError(f"{root} is not in a git repository, so there is no change; use `--all` on its own")
    commit = None if everything or repository is None else _base(repository, base, staged)

    state = state_folder(root)
    logs = state / "conventions"
    with Workspace.open(root, repository, state) as workspace:
        diff = _changed_files(workspace, commit, staged)
        docs = terms.conventions.docs_for((), diff.paths)
        shell = with_project_programs(user_shell(root), repository, logs)
        findings, notes = enforce(docs, diff, shell, logs, terms.settings.timeout)
    if commit and not diff.files:
        notes.append(f"nothing differs from {commit[:10]}; name another `--base`, or use `--all`")

    result = Result(
        "",
        Status.ACCEPTED,
        notes=(*terms.conventions.notes, *notes, *unreviewed_notes(docs)),
        conventions=tuple(doc.label for doc in docs),
        seconds=time.monotonic() - started,
    )
    result = with_verdict(result, findings, {})
    files = sum(file.after is not None for file in diff.files)
    _show(result, docs, count(files, "file" if everything else "changed file"))
    if as_json:
        output.emit(result.to_json())
    return output.exit_code([result])


def _base(repository: Repository, ref: str | None, staged: bool) -> str | None:
    if staged and ref is None:  # What is about to be committed can be checked in any clone.
        return usual_base(repository)
    return verify_base(repository, ref)


def _changed_files(workspace: Workspace, commit: str | None, staged: bool) -> Diff:
    """Return the project's files that differ from a commit. With no commit, each file counts as new."""
    if staged and workspace.repository:
        after = _staged_tree(workspace, workspace.repository)
    else:
        after = workspace.snapshot()
    diff = workspace.compare(workspace.snapshot_of(commit), after)
    return diff.only(lambda file: not file.ignored and not file.path.startswith("../"))


def _staged_tree(workspace: Workspace, repository: Repository) -> Snapshot:
    """Return what is staged as a snapshot, read from a copy of the index."""
    # `git commit -a` and `git commit FILE` hand their hooks an index of their own.
    index = repository.top / (os.environ.get("GIT_INDEX_FILE") or repository.index)
    with tempfile.TemporaryDirectory() as folder:
        if index.exists():
            shutil.copy(index, f"{folder}/index")
        return Snapshot(workspace.git.with_index(f"{folder}/index").text("write-tree"))


def _show(result: Result, docs: Sequence[Doc], files: str) -> None:
    show_findings(result.findings)
    verdict = "No violations"
    if result.findings:
        say()
        verdict = count(len(result.findings), "violation")
    output.say_notes(result.notes)
    rules = set(chain.from_iterable(doc.rules for doc in docs))
    say(f"{paint(verdict, STATUS_COLOURS[result.status], bold=True)}  {count(len(rules), 'rule')}, {files}")
