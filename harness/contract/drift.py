"""Hold a story to the contract that its base had, so that weakening it along with the work is seen."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.checks.runner import Runner
from harness.files import relative_name
from harness.results import Finding, Outcome, Source, Tier
from harness.stories.guard import read_if_story
from harness.stories.model import Story
from harness.stories.rulings import fingerprint
from harness.text import one_line
from harness.workspace.repository import Repository
from harness.workspace.workspace import Change


def story_at_base(
    story: Story, path: Path, repository: Repository, base: str, change: Change
) -> Story | None:
    """The same story at the base, wherever it was kept then; for one new on the branch, at its first commit."""
    own = relative_name(path, change.workspace.root)
    if own not in change.paths:
        return None
    earlier = [each for each in change.files if each.before and (each.path == own or each.after is None)]
    earlier = sorted(
        (each for each in earlier if each.path.endswith(path.suffix)), key=lambda f: f.path != own
    )
    contents = change.workspace.contents(each.before for each in earlier)
    for file in earlier:
        found = read_if_story(contents.get(file.before or ""), file.path)
        if found and found.checks and (found.id == story.id or Path(file.path).name == path.name):
            return found
    return _as_first_committed(story, path, repository, base)


def drift_findings(base: Story, story: Story, runner: Runner) -> Iterator[Finding]:
    """The base's criteria that the story has dropped or altered, and that don't hold on their own."""
    kept = {(fingerprint(each), each.steps) for each in story.checks.values()}
    runner = replace(runner, logs=runner.logs / "base-contract")
    for criterion in (each for each in base.checks.values() if (fingerprint(each), each.steps) not in kept):
        result = runner.run(criterion).result
        if result.result is not Outcome.PASS:
            fate = "no longer holds" if result.result is Outcome.FAIL else "was dropped or reworded"
            message = f"the contract differs from the base's, whose {criterion.id} {fate}: {one_line(criterion.text)}"
            key = f"drift:{fingerprint(criterion)}"
            yield Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, key, detail=result.output)


def drift_notes(base: Story, story: Story) -> list[str]:
    same = (base.goal.split(), base.acceptance) == (story.goal.split(), story.acceptance)
    return [] if same else ["the Goal or the Acceptance Criteria differ from the base's"]


def _as_first_committed(story: Story, path: Path, repository: Repository, base: str) -> Story | None:
    """A rewritten story may not look renamed to git, so every file that the branch added is a candidate."""
    listing = ("log", "--reverse", "--topo-order", "--no-renames", "--diff-filter=AM", "--name-only", "-z")
    commit = ""
    for field in repository.git.fields(*listing, "--format=%x01%H", f"{base}..HEAD"):
        name = field.lstrip("\n")
        if name.startswith("\x01"):
            commit = name[1:]
        elif Path(name).name == path.name or (name.endswith(path.suffix) and story.id in Path(name).name):
            found = read_if_story(repository.file_at(commit, repository.top / name), name)
            if found and found.checks and (found.id == story.id or repository.top / name == path):
                return found
    return None
