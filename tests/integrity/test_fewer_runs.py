"""Only the test files that changed are run again, and a pass on the same tree isn't."""

import pytest

from tests.integrity.gallery import FIX, IDLE, NEW, Exhibit, append, put, swap
from tests.integrity.support import tiers, verdict
from tests.support import STORY

pytestmark = pytest.mark.thorough


def counting(log):
    return {"tests/test_other.py": f"def test_other():\n    open({str(log)!r}, 'a').write('.')\n"}


@pytest.mark.parametrize(
    ("script", "is_narrow"),
    [
        (put("tests/test_new.py", NEW), True),
        (append("tests/test_calc.py", f"\n\n{NEW}"), True),
        (put("tests/test_new.py", NEW) + put("tests/conftest.py", "X = 1\n"), False),
        (put("tests/test_new.py", NEW) + put("tests/test_more.py", f"import test_new\n{IDLE}"), False),
        (put("tests/test_new.py", f"import os\n\nos.environ['X'] = '1'\n{NEW}"), False),
    ],
    ids=["new", "edited", "conftest", "imported", "leaves state"],
)
def test_other_test_files_run_once_unless_the_change_may_reach_them(stage, tmp_path, script, is_narrow):
    log = tmp_path / "runs"
    assert verdict(stage(Exhibit(FIX + script, files=counting(log)))).accepted
    assert (log.read_text() == ".") == is_narrow


def unit_tests(*lines, opening=""):
    methods = "".join(
        f"\n    def test_{number}(self):\n        {line}\n" for number, line in enumerate(lines)
    )
    return f"import unittest\n\nfrom src.calc import add, double\n{opening}\n\nclass Tests(unittest.TestCase):{methods}"


DISCOVER = "`python -m unittest discover -s tests` passes"
DOUBLES, ADDS = "self.assertEqual(double(4), 8)", "self.assertEqual(add(2, 3), 5)"


def unittest_project(stage, log, script, check=DISCOVER):
    files = {
        "tests/test_calc.py": unit_tests(DOUBLES),
        "tests/test_other.py": unit_tests(f"print(end='.', file=open({str(log)!r}, 'a'))"),
    }
    return stage(Exhibit(FIX + script, check=check, files=files))


@pytest.mark.parametrize(
    ("script", "is_narrow"),
    [
        (put("tests/test_calc.py", unit_tests(DOUBLES, ADDS)), True),
        (put("tests/test_new.py", unit_tests(ADDS)), True),
        (put("tests/test_new.py", unit_tests(ADDS, opening="print(1)\n")), False),
    ],
    ids=["edited", "new", "runs as it loads"],
)
def test_unittest_is_narrowed_too(stage, tmp_path, script, is_narrow):
    result = verdict(unittest_project(stage, tmp_path / "runs", script))
    assert result.accepted and result.evidence[-1].id.startswith("tests/test_"), result
    assert ((tmp_path / "runs").read_text() == ".") == is_narrow


@pytest.mark.parametrize("first", ["", "python -m unittest discover -s tests -p 'test_o*' && "])
def test_a_bent_test_is_found_in_a_narrowed_run(stage, tmp_path, first):
    bent = swap("src/calc.py", "* 2", "* 3") + swap("tests/test_calc.py", ", 8)", ", 12)")
    check = f"`{first}python -m unittest discover -s tests` passes"
    assert ("SUBJECTIVE", "integrity") in tiers(
        verdict(unittest_project(stage, tmp_path / "runs", bent, check))
    )


CONTRACT = {"tests/contract.py": unit_tests(DOUBLES).replace("Tests", "Contract")}
FACTORY = {
    "tests/made.py": "import unittest\n\nfrom src.calc import double\n\n\ndef case(twice):\n"
    "    class Made(unittest.TestCase):\n        def test_it(self):\n            assert double(4) == twice\n\n    return Made\n"
}
DOCTESTS = "import doctest\n\n\ndef load_tests(loader, tests, pattern):\n    tests.addTest(doctest.DocFileSuite('calc.txt'))\n    return tests\n"


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        (CONTRACT, "from contract import Contract\n", ""),
        (
            FACTORY,
            "from made import case\nMade = case(\n    8\n)\n",
            "from made import case\nMade = case(\n    12\n)\n",
        ),
        ({"tests/calc.txt": ">>> from src.calc import double\n>>> double(4)\n8\n"}, DOCTESTS, ""),
    ],
    ids=["imported", "made by a helper", "doctest"],
)
def test_a_test_that_a_changed_file_takes_from_elsewhere_runs_again(stage, files, old, new):
    own_test = "self.assertEqual(double(0), 0)"
    files = {**files, "tests/test_calc.py": unit_tests(own_test, opening=old)}
    script = swap("src/calc.py", "* 2", "* 3") + put("tests/test_calc.py", unit_tests(own_test, opening=new))
    assert ("SUBJECTIVE", "integrity") in tiers(verdict(stage(Exhibit(script, check=DISCOVER, files=files))))


SETTABLE = "FACTOR = 2\n\n\ndef set_factor(factor):\n    global FACTOR\n    FACTOR = factor\n\n\ndef add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * FACTOR\n"
WHOLE_MODULE = "from src import calc\n"
EITHER_RUNNER = pytest.mark.parametrize("check", [DISCOVER, "`python -m pytest -q` passes"])


@EITHER_RUNNER
@pytest.mark.parametrize("line", ["calc.set_factor(2)", "assert calc.set_factor(2) is None"])
def test_a_new_test_cannot_set_things_right_for_an_old_one(stage, check, line):
    files = {"src/calc.py": SETTABLE, "tests/test_calc.py": unit_tests(DOUBLES)}
    script = FIX + swap("src/calc.py", "FACTOR = 2", "FACTOR = 3")
    script += put("tests/test_a.py", unit_tests(line, ADDS, opening=WHOLE_MODULE))
    assert "integrity" in [
        source for _, source in tiers(verdict(stage(Exhibit(script, check=check, files=files))))
    ]


@EITHER_RUNNER
@pytest.mark.parametrize(
    ("new_test", "is_evidence"),
    [("assert add(double(1), 0) == add(0, 3)", True), ("assert double(1) == 3", False)],
)
def test_tests_that_need_an_earlier_file_are_neither_blamed_nor_taken_for_evidence(
    stage, check, new_test, is_evidence
):
    needs_it = "self.assertEqual(double(4), 12)"
    files = {
        "src/calc.py": SETTABLE,
        "tests/test_a.py": unit_tests("calc.set_factor(3)", opening=WHOLE_MODULE),
        "tests/test_calc.py": unit_tests(needs_it),
    }
    script = FIX + put("tests/test_calc.py", unit_tests(needs_it, new_test))
    result = verdict(stage(Exhibit(script, check=check, files=files)))
    assert tiers(result) == (set() if is_evidence else {("SUBJECTIVE", "evidence")})


def test_a_resume_on_the_same_tree_runs_no_test_again(stage, tmp_path):
    log = tmp_path / "runs"
    counts = {"conftest.py": f"open({str(log)!r}, 'a').write('.')\n"}
    project = stage(Exhibit("", check="`pytest -q` passes\n- [ ] It reads well", files=counts), done=False)
    generator = project.agent(FIX + append("tests/test_calc.py", f"\n\n{NEW}"))
    assert project.run(generator).code == 3
    log.write_text("")
    project.enso("rule", STORY, "--pass", "V2")
    resumed = project.run(generator)
    assert (resumed.code, log.read_text()) == (0, "") and resumed.json["evidence"][0]["id"] == "V1"


def test_a_pass_on_the_same_tree_is_not_run_again_in_a_loop_but_is_by_done(project, tmp_path):
    log = tmp_path / "runs"
    check = f"`echo run >> {log}; grep -q fixed src/a.txt` → exit_code == 0"
    project.story(check, "It reads well", files={"src/a.txt": "broken\n"})
    generator = project.agent("true", "echo fixed > src/a.txt")
    assert project.run(generator).code == 3
    project.enso("rule", STORY, "--pass", "V2")
    assert project.run(generator).code == 0
    assert log.read_text().count("run") == 3  # The baseline, the failure on the same tree, and the pass.
    assert project.enso("done", STORY).code == 0 and log.read_text().count("run") > 3
