"""Two scratch copies run at once where they can, and a clash between them changes no verdict."""

import pytest

from tests.evidence.test_evidence import DISCOUNT, NO_EVIDENCE, PYTEST, SHOP, evidence, on_a_branch

# Each run of this test writes a bracket as it begins and as it ends. The first run in a copy waits for a
# second to join it, if told to. With CLASH, whichever run comes second fails.
SLOW_TEST = """
import os, pathlib, time

import shop

LOG = pathlib.Path(os.environ["LOG"])


def note(bracket):
    with LOG.open("a") as log:
        log.write(bracket)
    return LOG.read_text()


def test_slow():
    seen = note("(")
    if seen == "(":
        time.sleep(1)
    deadline = time.monotonic() + float(os.environ["PATIENCE"])
    while LOG.read_text() == "()(" and time.monotonic() < deadline:
        time.sleep(0.01)
    note(")")
    assert not (os.environ["CLASH"] and seen == "()((")
"""
NEEDS_THE_WORK = "\n\ndef test_new():\n    assert shop.discount(50, 10) == 45\n"
PASSES_ANYWAY = "\n\ndef test_new():\n    assert shop.total([]) == 0 or shop.discount(1, 1)\n"


def verify_slow_suite(project, new_test, *, files=None, patience=60, clash=""):
    """Return the call, and the brackets that the runs of the slow test wrote."""
    on_a_branch(project, PYTEST, files=SHOP | {"tests/test_shop.py": SLOW_TEST} | (files or {}))
    project.commit({"src/shop.py": DISCOUNT, "tests/test_shop.py": SLOW_TEST + new_test})
    log = project.root.parent / "brackets"
    call = project.verify(env={"LOG": str(log), "PATIENCE": str(patience), "CLASH": clash})
    return call, log.read_text()


def test_the_originals_run_beside_the_control_and_the_old_code_runs_alone(project):
    call, brackets = verify_slow_suite(project, NEEDS_THE_WORK)
    assert call.code == 0 and ("test", "tests/test_shop.py::test_new") in evidence(call)
    assert brackets == "()" + "(())" + "()"


@pytest.mark.parametrize(("new_test", "findings"), [(NEEDS_THE_WORK, []), (PASSES_ANYWAY, NO_EVIDENCE)])
def test_a_clash_is_neither_a_broken_test_nor_evidence(project, new_test, findings):
    call, brackets = verify_slow_suite(project, new_test, clash="yes")
    assert "((" in brackets
    assert call.findings == findings


@pytest.mark.parametrize(
    "files",
    [
        {"tests/server.py": "PORT = 8000\n"},
        {"enso.toml": 'setup = "true"\n'},
        {"enso.toml": '[services.db]\nstart = "touch ../up$PORT; sleep 60"\nready = "rm ../up$PORT"\n'},
    ],
    ids=["a port", "setup", "a service"],
)
def test_copies_that_may_share_a_server_take_turns(project, files):
    call, brackets = verify_slow_suite(project, NEEDS_THE_WORK, files=files, patience=0.5)
    assert call.code == 0
    assert "((" not in brackets


def test_a_new_test_that_needs_an_old_one_of_its_file_to_have_run_is_evidence(project):
    old = "import shop\n\nprices = []\n\n\ndef test_first():\n    prices.append(50)\n"
    on_a_branch(project, PYTEST, files=SHOP | {"tests/test_shop.py": old})
    new = old + "\n\ndef test_new():\n    assert shop.discount(prices[0], 10) == 45\n"
    project.commit({"src/shop.py": DISCOUNT, "tests/test_shop.py": new})
    call = project.verify()
    assert call.code == 0 and ("test", "tests/test_shop.py::test_new") in evidence(call)
