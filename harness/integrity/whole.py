"""Hold a green check to the test side as it was, by its verdict alone, where no test has a name."""

import re
from collections.abc import Iterator

from harness.checks.reach import Reach
from harness.globs import matches_any
from harness.integrity.changes import Overlay
from harness.integrity.runners import unread_runner, uses
from harness.integrity.scratch import Unsound
from harness.integrity.side import CODE, is_test_path
from harness.integrity.suspects import Fate, Suspect
from harness.integrity.trial import Trial
from harness.results import Outcome
from harness.stories.criteria import programs
from harness.stories.criteria.programs import Words
from harness.text import one_line


def whole_check(trial: Trial) -> Iterator[Suspect]:
    now, before = (_testing(reach, trial) for reach in (trial.reach, trial.old_reach))
    rewired = trial.rewired if before and _lines(trial.old_reach, before) - _lines(trial.reach, now) else {}
    restored = (_test_side(trial) if now or before else {}) | rewired
    if not restored:
        return
    held = trial.replay.over(restored, trial.criterion)
    # With more tests it prints other things, and the check may be counting them.
    is_about_output = held.result.exit_code == trial.real.result.exit_code and any(
        p.endswith(CODE) for p in restored
    )
    if held.result.result is not Outcome.FAIL or is_about_output:
        return
    symptom, baseline = trial.replay.as_before(held).symptom, trial.stored or trial.base()
    is_same = symptom == baseline.symptom
    is_sure = is_same if trial.stored else baseline.outcome is Outcome.PASS
    if not (is_sure or trial.is_faithful()):
        raise Unsound("it fails even in an unaltered copy of the project")
    fate, name = Fate.STILL_FAILS if is_same else Fate.FAILS, one_line(trial.criterion.commands[0], 80)
    suspect = Suspect(
        f"`{name}`",
        fate,
        file=next(iter(restored)),
        message=held.result.output[-1000:],
        is_doubtful=bool(rewired and now),
    )
    yield trial.described(suspect, restored)


def _test_side(trial: Trial) -> Overlay:
    """New files that the check names stay. Other new ones alone matter only to a runner that finds them."""
    changes = trial.changes
    overlay = {path: each for path, each in trial.originals.items() if not (each and changes.is_new(path))}
    return overlay if unread_runner(trial.reach) or not all(map(changes.is_new, overlay)) else {}


def _testing(reach: Reach, trial: Trial) -> list[Words]:
    """The commands that run the test side or take input from it, as against those that only look at it."""
    users = [words for words in reach.commands if uses(words)]
    feeding = [words for words in reach.commands if words[0] == "cat" and users]

    def is_test_side(word: str) -> bool:
        path = re.sub(r"^(?:<|\./|--?[\w-]+=)", "", word)
        return bool(path) and (
            is_test_path(path)
            or ("." not in path and path != "test" and is_test_path(f"{path}/"))
            or matches_any(path, trial.ground.globs)
        )

    runner = unread_runner(reach)
    named = [
        words for words in reach.commands if words[0] in ("cd", "for") and any(map(is_test_side, words[1:]))
    ]
    return [
        words
        for words in (*users, *feeding)
        if programs.program_of(words) == runner or named or any(map(is_test_side, words))
    ]


def _lines(reach: Reach, commands: list[Words]) -> set[str]:
    return {
        line.strip()
        for line in reach.text.split("\n")
        if any(words[0] in line and words[-1] in line for words in commands)
    }
