"""Several processes may use one project's state at once."""

import subprocess
import sys

from harness.store import folders, new_folder, state_folder

SAVER = """
import pathlib, sys
from harness.store import load, save
from harness.usage import Usage
for _ in range(100):
    save(pathlib.Path(sys.argv[1]), Usage(1))
    assert load(pathlib.Path(sys.argv[1]), Usage) == Usage(1)
"""
HOLDER = """
import pathlib, sys
from harness.store import new_folder
print(new_folder(pathlib.Path(sys.argv[1]), "verify").name, flush=True)
sys.stdin.read()
"""


def test_two_processes_save_one_record_at_once(tmp_path):
    savers = [
        subprocess.Popen([sys.executable, "-c", SAVER, state_folder(tmp_path) / "a.json"]) for _ in "ab"
    ]
    assert [each.wait() for each in savers] == [0, 0]


def test_a_folder_is_not_pruned_while_another_process_uses_it(tmp_path):
    state, pipes = state_folder(tmp_path), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, state], text=True, **pipes) as holder:
        theirs = state / holder.stdout.readline().strip()
        for _ in range(12):
            new_folder(state, "verify")
        assert theirs.exists()
    new_folder(state, "verify")
    assert (theirs.exists(), len(folders(state, "verify"))) == (False, 10)
