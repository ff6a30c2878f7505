"""Read JUnit XML, as Maven, Gradle, ctest, dotnet's logger, PHPUnit and many others write it."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from harness.files import relative_name
from harness.runners.outcomes import LONGEST_MESSAGE, Case, State

# The start of a test's name, before its parameters: `adds(int)[1]`, `Adds(a: 2)`, `testAdd with data set #0`.
_NAME_BEFORE_PARAMETERS = r"[\w.$]+(?=[(\[]| with data set )"
_ONLY_PARAMETERS = r"\[\d+\] "  # So Gradle names a case of JUnit 5's, leaving its method out.
_STACK_FRAME = r"(?m)^\s+at .*\n?"


def cases_in_report(report: bytes, root: Path) -> list[Case] | None:
    """Return the cases of a report, or None if it isn't JUnit XML. `root` is the project's."""
    try:
        top = ElementTree.fromstring(report.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError):  # The last two are for an unknown encoding.
        return None
    for element in top.iter():
        element.tag = element.tag.rpartition("}")[2]  # without its namespace
    if top.tag not in ("testsuites", "testsuite"):
        return None
    cases = []
    for suite in top.iter("testsuite"):
        for testcase in suite.findall("testcase"):
            cases.append(_case(testcase, suite, root))
    return cases


def _case(testcase: Element, suite: Element, root: Path) -> Case:
    name = testcase.get("name", "")
    group = testcase.get("class") or testcase.get("classname") or suite.get("name", "")
    prefix = ""
    if group and group != name:
        prefix = f"{group}::"
    test = _without_parameters(name)
    file = testcase.get("file") or suite.get("file", "")
    if Path(file).is_absolute():
        file = relative_name(Path(file), root)
    state, message = _outcome(testcase)
    return Case(
        test=prefix + test if test else group,
        state=state,
        id=prefix + name if name not in (test, f"{test}()") else "",
        file=file.removeprefix("./"),
        message=message[:LONGEST_MESSAGE],
        is_group=not name,
    )


def _without_parameters(name: str) -> str:
    if re.match(_ONLY_PARAMETERS, name):
        return "(parameterized)"
    start = re.match(_NAME_BEFORE_PARAMETERS, name)
    return start[0] if start else name


def _outcome(testcase: Element) -> tuple[State, str]:
    """Return a test's state and message. One that passed when it was run again has other tags than these."""
    for problem in (*testcase.findall("failure"), *testcase.findall("error")):
        if ".Risky" in problem.get("type", "").replace("\\", "."):  # PHPUnit 9 passes such a test.
            continue
        details = re.sub(_STACK_FRAME, "", problem.text or "").strip()
        if testcase.get("status") == "fail":  # ctest has only what the test printed.
            details = testcase.findtext("system-out", "").strip()
        return State.FAILED, details or problem.get("message", "")
    if testcase.find("skipped") is not None or testcase.get("status") in ("disabled", "notrun"):
        return State.SKIPPED, ""
    return State.PASSED, ""
