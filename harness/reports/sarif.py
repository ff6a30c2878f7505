"""SARIF 2.1.0: one run, with a result for each objection, placed from the repository's top."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from harness.reports.objections import ERROR, UNDECIDED, VERDICT, Objection, from_top, objections
from harness.results import Result, Source
from harness.text import digest, excerpt, one_line, printable

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_RULES = {
    Source.CHECK: "A check of the story failed",
    Source.SCOPE: "A change lies outside the story's scope",
    Source.CONTRACT: "The story's contract was changed",
    Source.INTEGRITY: "A passing check may not depend on the work",
    Source.CONVENTION: "A convention was broken",
    Source.DESIGN: "The reviewer has a concern about design or intent",
    Source.DISPUTE: "The generator disputes the story",
    UNDECIDED: "No one has decided a criterion",
    ERROR: "The story could not be evaluated",
    VERDICT: "The story is not accepted",
}
_LINK = re.compile(r"\[([^\[\]]*)\](?=\()")
_LONGEST_DETAIL = 2000


def render(results: Sequence[Result]) -> str:
    standing = [(result, objections(result)) for result in results]
    every = [each for _, found in standing for each in found]
    errors = [
        _notification("error", each.message, each.path, each.line) for each in every if each.kind == ERROR
    ]
    rules = {_rule_id(each): _rule(each) for each in every}
    remarks = [each for result in results for each in _remarks(result)]
    run = {
        "tool": {"driver": {"name": "enso", "version": version("enso-harness"), "rules": [*rules.values()]}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": errors + remarks}],
        "results": [each for result, found in standing for each in _results(result, found)],
        "properties": {"stories": [_story(result) for result in results]},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _results(result: Result, found: Sequence[Objection]) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    for objection in found:
        seen[objection.key] += 1
        # A story keeps its file name when it moves to `completed/`.
        identity = f"{result.story.rpartition('/')[2]}\0{objection.key}\0{seen[objection.key]}"
        yield {
            "ruleId": _rule_id(objection),
            "level": objection.level,
            "message": _message(f"{objection.grounds}\n\n{excerpt(objection.detail, _LONGEST_DETAIL)}"),
            "locations": [_location(objection.path, objection.line)],
            "partialFingerprints": {"ensoFinding/v1": digest(identity)},
            "properties": {"story": printable(from_top(result))},
        }


def _rule_id(objection: Objection) -> str:
    cited = objection.citation
    return one_line(f"{objection.kind}/{cited.doc}#{cited.section}", 250) if cited else objection.kind


def _rule(objection: Objection) -> Json:
    cited = objection.citation
    title = str(cited) if cited else _RULES[objection.kind]
    words = _message(cited.quote if cited and cited.quote else title)
    return {
        "id": _rule_id(objection),
        "shortDescription": _message(title),
        "fullDescription": words,
        "help": words,
    }


def _remarks(result: Result) -> Iterator[Json]:
    texts = (*(f"honoured: {each}" for each in result.honoured), *result.notes, result.question)
    return (_notification("note", text, from_top(result)) for text in texts if text)


def _notification(level: str, text: str, path: str, line: int | None = None) -> Json:
    return {"level": level, "message": _message(text), "locations": [_location(path, line)]}


def _story(result: Result) -> Json:
    return {"story": printable(from_top(result)), "status": result.status, "reason": result.reason}


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    plain = printable(text).strip().replace("{", "{{").replace("}", "}}")
    return {"text": _LINK.sub(r"\\[\1\\]", plain)}


def _location(path: str, line: int | None) -> Json:
    uri = quote(_bytes_of(path))
    artifact = {"uri": f"file://{uri}"} if path.startswith("/") else {"uri": uri, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(line or 1, 1)}}}


def _bytes_of(path: str) -> bytes:
    """A file name's own bytes. One that an agent made up may have none."""
    try:
        return path.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return printable(path).encode()
