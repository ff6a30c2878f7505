"""Only the test files that changed are run again, and a pass on the same tree isn't."""

import pytest

from tests.integrity.gallery import FIX, IDLE, NEW, Exhibit, append, put, swap
from tests.integrity.support import tiers, verdict
from tests.support import STORY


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


DOUBLES, ADDS = "self.assertEqual(double(4), 8)", "self.assertEqual(add(2, 3), 5)"


def unittest_project(stage, log, script, check="`python -m unittest discover -s tests` passes"):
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
