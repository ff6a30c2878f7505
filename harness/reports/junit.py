"""JUnit XML: a suite for each story, and a case for each check and each other objection.

An undecided criterion is a failure, because dashboards show a suite with skipped cases as green.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.reports.objections import ERROR, Objection, from_top, objections
from harness.reports.wording import decider, subject
from harness.results import CheckResult, Result
from harness.text import one_line, printable


def render(results: Sequence[Result]) -> str:
    suites = Element("testsuites", name="enso")
    suites.extend([_suite(result) for result in results])
    _total(suites, sum(result.seconds for result in results))
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _suite(result: Result) -> Element:
    name = from_top(result) if result.story else subject(result)
    suite = Element("testsuite", name=printable(name), skipped="0")
    properties = _add(suite, "properties")
    for key, value in _properties(result):
        _add(properties, "property", name=key, value=value)
    standing = objections(result)
    for check in result.checks:
        _check_case(suite, check, from_top(result), [each for each in standing if each.check == check.id])
    seen: Counter[str] = Counter()
    for objection in (each for each in standing if each.check is None):
        # Dashboards follow a case by its name, and merge cases that share one.
        name = f"{objection.kind}: {objection.path}"
        seen[name] += 1
        case = _case(
            suite, f"{name} ({seen[name]})" if seen[name] > 1 else name, objection.path, objection.line
        )
        _fail(case, objection, f"{objection.grounds}\n\n{objection.detail}")
    _add_output(suite, "\n".join(_remarks(result)))
    _total(suite, result.seconds)
    return suite


def _properties(result: Result) -> Iterator[tuple[str, str]]:
    given = {"title": result.title, "status": result.status, "reason": result.reason}
    yield from ((key, value) for key, value in given.items() if value)
    yield from (("honoured", each) for each in result.honoured)


def _remarks(result: Result) -> Iterator[str]:
    yield from (f"honoured: {each}" for each in result.honoured)
    yield from (f"note: {each}" for each in result.notes)
    if result.question:
        yield f"question: {result.question}"
    yield from (f"next: {each}" for each in result.next_commands)


def _check_case(suite: Element, check: CheckResult, story: str, against: Sequence[Objection]) -> None:
    case = _case(suite, f"{check.id} {one_line(check.text)}", story, check.line, check.seconds)
    if against:
        _fail(case, against[0], "\n".join([*(each.grounds for each in against), "", _account(check)]))
    else:
        _add_output(case, _account(check))


def _account(check: CheckResult) -> str:
    facts = {
        "expected": check.expectation,
        "exit code": "" if check.exit_code is None else str(check.exit_code),
        "decided by": decider(check),
        "reason": check.reason,
    }
    lines = [*(f"$ {each}" for each in check.commands), *(f"{k}: {v}" for k, v in facts.items() if v)]
    return "\n".join([*lines, "", check.output])


def _case(suite: Element, name: str, path: str, line: int | None, seconds: float = 0.0) -> Element:
    place = {"file": path, "line": str(line)} if line else {"file": path}
    return _add(suite, "testcase", classname=suite.attrib["name"], name=name, time=f"{seconds:.3f}", **place)


def _fail(case: Element, objection: Objection, text: str) -> None:
    tag = "error" if objection.kind == ERROR else "failure"
    failure = _add(case, tag, type=objection.kind, message=one_line(objection.message, 500))
    failure.text = printable(text).strip()


def _add_output(parent: Element, text: str) -> None:
    if text.strip():
        _add(parent, "system-out").text = printable(text).strip()


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """XML has no way to write most control characters, even escaped."""
    return SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})


def _total(element: Element, seconds: float) -> None:
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(name, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{seconds:.3f}")
