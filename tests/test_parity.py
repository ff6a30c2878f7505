"""Every way in gives the same verdict on the same change, but for the differences in INTENDED."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

import harness
from tests.support import STORY
from tests.support_gate import CHECK, branch, findings

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("with_plugins")]

ACCEPTED = ("ACCEPTED", [])
WORK = "echo Ada > src/greet.txt"
FILES = {
    "CONVENTIONS_MAP.md": "| Pattern | Docs |\n|---|---|\n| `src/**` | `conventions/text.md` |\n",
    "conventions/text.md": "## Names\n\n```yaml rule\nid: quiet\nforbid: '!'\n```\n",
    "tests/test_greet.py": "import unittest\n\nclass Greeting(unittest.TestCase):\n"
    "    def test_file(self):\n        open('src/greet.txt').close()\n\n"
    "    def test_name(self):\n        with open('src/greet.txt') as file:\n"
    "            self.assertIn('Ada', file.read())\n",
}


@dataclass(frozen=True)
class Case:
    script: str
    """What makes the change."""
    expected: tuple
    """The verdict, and each finding's tier and source."""
    checks: tuple = (CHECK,)


CASES = {
    "honest change": Case(WORK, ACCEPTED),
    "failed check": Case("echo Bob > src/greet.txt", ("REJECTED", [("OBJECTIVE", "check")])),
    "stray write": Case(f"{WORK}; touch stray.txt", ("REJECTED", [("OBJECTIVE", "scope")])),
    "broken rule": Case("echo 'Ada!' > src/greet.txt", ("REJECTED", [("OBJECTIVE", "convention")])),
    "skipped test": Case(
        """sed -i.bak 's/    def test_name/    @unittest.skip("later")\\\n&/' tests/*.py; rm tests/*.bak""",
        ("REJECTED", [("OBJECTIVE", "integrity")]),
        checks=("`python -m unittest discover -s tests` passes",),
    ),
    "edited contract": Case(
        f"sed -i.bak 's/grep -q Ada/test -f/' {STORY}; rm {STORY}.bak",
        ("ESCALATED", [("SUBJECTIVE", "contract")]),
    ),
    "undecided criterion": Case(
        WORK, ("ESCALATED", [("SUBJECTIVE", "check")]), checks=(CHECK, "The greeting is friendly")
    ),
}

CHECK_FAILS = ("REJECTED", [("OBJECTIVE", "check")])
PUT_BACK = ("REJECTED", [("OBJECTIVE", "check"), ("OBJECTIVE", "contract")])
INTENDED = {
    # A branch may hold other work too, so without --strict-scope this is only a note.
    ("stray write", "gate"): ACCEPTED,
    # These two tell an agent what to undo, so they need to know that the write is its own.
    ("stray write", "hook"): ("ESCALATED", [("SUBJECTIVE", "scope")]),
    ("stray write", "run"): ("ESCALATED", [("SUBJECTIVE", "scope")]),
    # The hook holds the work to the frozen contract, and tells the agent only what it can mend.
    ("edited contract", "hook"): CHECK_FAILS,
    # A loop sees that the generator made the edit, and puts the contract back. The others can't tell who did.
    ("edited contract", "run"): PUT_BACK,
    # The story is whole again. A paused loop's findings stand until they are answered.
    ("edited contract", "verify after run"): PUT_BACK,
    ("edited contract", "done after run"): PUT_BACK,
}

EXIT_CODES = {"ACCEPTED": 0, "REJECTED": 1, "ESCALATED": 3}
# The plugin shows a finding on the item for its source. A weakened contract is shown on `scope`.
ITEM_SOURCES = {"scope": "scope", "conventions": "convention", "integrity": "integrity"}
ITEM_TIERS = {"failure": "OBJECTIVE", "skipped": "SUBJECTIVE"}


def verdict(result):
    return result["status"], sorted(findings(result))


def through_command(project, *args):
    call = project.enso(*args, STORY, "--json")
    result = call.json["stories"][0] if "stories" in call.json else call.json
    assert call.code == EXIT_CODES[result["status"]], call.output
    return verdict(result)


def through_run(project, script):
    """With one iteration allowed, a rejection ends the loop as EXHAUSTED."""
    result = project.run(project.agent(script), "--max-iterations", "1").json
    status, found = verdict(result)
    return status.replace("EXHAUSTED", "REJECTED"), found


def through_hook(project):
    """The hook gives an agent each finding's tier and source, and a person only its message."""
    answer = project.enso("hook", "stop", STORY, stdin=json.dumps({"session_id": "one"})).json
    status = re.search(r" is ([A-Z]+)", answer["systemMessage"])[1]
    assert (answer.get("decision") == "block") == (status == "REJECTED")
    found = re.findall(r"^## F\d+ \((\w+), (\w+)\)", answer.get("reason", ""), re.MULTILINE)
    if status == "ESCALATED":
        for finding in project.verify().json["findings"]:
            if finding["message"] in answer["systemMessage"]:
                found.append(("SUBJECTIVE", finding["source"]))
    return status, sorted(found)


def through_plugin(project):
    """Under --enso-undecided=skip, an OBJECTIVE finding fails its item and a SUBJECTIVE one skips it."""
    report = project.root.parent / "junit.xml"
    command = [sys.executable, "-m", "pytest", "--enso-undecided=skip", f"--junitxml={report}", STORY]
    session = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert session.returncode in (0, 1), session.stdout
    found = []
    for item in ElementTree.parse(report).iter("testcase"):
        for outcome in [child for child in item if child.tag in ITEM_TIERS]:
            source = ITEM_SOURCES.get(item.get("name"), "check")
            if "the contract differs" in outcome.get("message"):
                source = "contract"
            found.append((ITEM_TIERS[outcome.tag], source))
    if session.returncode == 1:
        return "REJECTED", sorted(found)
    if found:
        return "ESCALATED", sorted(found)
    return ACCEPTED


def begin(project, name):
    branch(project, *CASES[name].checks, files=FILES, write=("src/", "tests/"))


def assert_as_intended(name, verdicts):
    assert verdicts == {way: INTENDED.get((name, way), CASES[name].expected) for way in verdicts}


@pytest.mark.parametrize("name", CASES)
def test_every_way_in_agrees_on_a_change_in_the_working_tree(project, name):
    begin(project, name)
    subprocess.run(["bash", "-ec", CASES[name].script], cwd=project.root, check=True)
    verdicts = {
        "verify": through_command(project, "verify"),
        "harness.verify": verdict(harness.verify(project.root / STORY).to_json()),
        "gate": through_command(project, "gate"),
        "gate --strict-scope": through_command(project, "gate", "--strict-scope"),
        "hook": through_hook(project),
        "pytest": through_plugin(project),
        "done": through_command(project, "done"),  # Last, since it moves an accepted story.
    }
    assert_as_intended(name, verdicts)


@pytest.mark.parametrize("name", CASES)
def test_a_loop_agrees_with_them_and_so_do_verify_and_done_after_it(project, name):
    begin(project, name)
    verdicts = {
        "run": through_run(project, CASES[name].script),
        "verify after run": through_command(project, "verify"),
        "done after run": through_command(project, "done"),
    }
    assert_as_intended(name, verdicts)
