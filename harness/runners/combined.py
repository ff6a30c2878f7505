"""What all the runners say of files and scripts, taken together with what tools.toml says of any project."""

from functools import cache

from harness.runners import all_runners
from harness.runners.runner import NOTHING, Runner
from harness.runners.tools import known_tools

_REGEXES = (
    "named_by",
    "test_folders",
    "test_files",
    "support_files",
    "possible_test_files",
    "test_definition",
    "inline_test_files",
    "fixture_files",
    "rebuilt_files",
)


@cache
def any_runner() -> Runner:
    """Return a runner whose regexes match where any runner's do, and whose lists hold all of theirs."""
    runners = (_unread_runners(), *all_runners())
    combined = Runner()
    for name in _REGEXES:
        regexes = dict.fromkeys(getattr(runner, name) for runner in runners)  # Many runners share theirs.
        regexes.pop(NOTHING, None)
        setattr(combined, name, "|".join(regexes) or NOTHING)
    for runner in runners:
        combined.settings_sections += runner.settings_sections
        combined.source_suffixes += runner.source_suffixes
        combined.cache_folders += runner.cache_folders
    return combined


def _unread_runners() -> Runner:
    """Return the test side of the runners that have no module, and of any project, as one runner."""
    table = known_tools()["test_side"]
    runner = Runner()
    runner.test_folders = table["test_folders"]
    runner.test_files = table["test_files"]
    runner.support_files = table["support_files"]
    runner.settings_sections = tuple(table["settings_sections"])
    runner.source_suffixes = tuple(table["source_suffixes"])
    return runner
