"""Read what a linter printed: `file:line:` lines, or SARIF. Paths are left as it spelled them."""

import json
import re
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from harness.conventions.model import Violation

_SHAPES = (
    re.compile(r"\s*--> (?P<path>.+?):(?P<line>\d{1,9})(?::\d+)?(?P<remark>)$"),  # ruff, rustc
    re.compile(r"\s*(?P<path>\S.*?):(?P<line>\d{1,9})(?::\d+(?:-\d+)?)?(?::|\s+(?=\S))(?P<remark>.*)"),
    re.compile(r"\s*(?P<path>\S.*?)\((?P<line>\d{1,9})(?:,\d+)?\): (?P<remark>.*)"),  # tsc
)
_LONGEST_LINE = 2000


def from_lines(text: str) -> list[Violation]:
    found, previous = [], ""
    for line in text.split("\n"):
        hit = next(filter(None, (shape.match(line[:_LONGEST_LINE]) for shape in _SHAPES)), None)
        if hit and not hit["remark"].lstrip().startswith("note:"):
            remark = previous if hit.re is _SHAPES[0] else hit["remark"]
            found.append(Violation(hit["path"], int(hit["line"]) or None, "", remark.strip()))
        previous = line
    return found


def from_sarif(text: str) -> list[Violation] | None:
    """None if the text isn't SARIF. A report that is cut short, or tells of a failure, is a ValueError."""
    start = re.search(r'(?m)^\ufeff?\s*(\{)\s*"', text)
    if not start or not re.search(r'"runs"\s*:|"version"\s*:\s*"2\.1|"\$schema"\s*:\s*"[^"]*sarif', text):
        return None
    try:
        report, _ = json.JSONDecoder().raw_decode(text, start.start(1))
        return [violation for run in report["runs"] for violation in _from_run(run)]
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"its SARIF can't be read ({type(error).__name__}: {error})") from None


def _from_run(run: Any) -> list[Violation]:
    if any(each.get("executionSuccessful") is False for each in run.get("invocations") or ()):
        raise ValueError("its SARIF says that it failed")
    return [_from_result(result, run) for result in run["results"] if _is_violation(result)]


def _is_violation(result: Any) -> bool:
    suppressed = any(
        each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or ()
    )
    return result.get("kind", "fail") == "fail" and result.get("level") != "none" and not suppressed


def _from_result(result: Any, run: Any) -> Violation:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact = place.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri = urljoin(base, artifact.get("uri", ""))
    path = unquote(urlsplit(uri).path if uri.startswith("file:") else uri, errors="surrogateescape")
    remark = f"{result.get('ruleId') or ''} {result.get('message', {}).get('text', '')}".strip()
    return Violation(path, int(place.get("region", {}).get("startLine", 0)) or None, "", remark)
