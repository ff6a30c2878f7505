"""Gherkin's feature files. Each scenario is a requirement, in whatever language the file declares."""

from collections.abc import Iterator, Sequence
from typing import Any

from gherkin.errors import ParserError
from gherkin.parser import Parser

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.non_markdown import only_source, story_of
from harness.story.model import LeftOut, Requirement, Story
from harness.text import one_line


class Gherkin(StoryFormat):
    name = "gherkin"

    def read(self, document: Document) -> Story | None:
        source = only_source(document, ".feature")
        if source is None:
            return None
        feature = _parse(source, document.name).get("feature")
        if not feature:
            return story_of(document, self.name, "", "", [])
        goal = " ".join(feature["description"].split()) or feature["name"]
        return story_of(document, self.name, feature["name"], goal, _scenarios(feature["children"], []))

    def left_out(self, story: Story) -> list[LeftOut]:
        return []


def _parse(source: Document, name: str) -> Any:
    """Return the tree of a feature file, or raise InputError for its first mistake. `name` is the story's."""
    text = "\n".join(source.bare_lines).replace("\xa0", " ")
    try:
        return Parser().parse(f"{text}\n\n")
    except ParserError as error:
        first = getattr(error, "errors", [error])[0]
        line = getattr(first, "location", {}).get("line")
        raise InputError(Problem(f"not valid Gherkin: {one_line(str(first))}", name, line)) from None


def _scenarios(children: Sequence[Any], background: list[str]) -> Iterator[Requirement]:
    """Yield a requirement for each scenario of a feature or a rule, with the background's steps first."""
    for child in children:
        if "background" in child:
            background = [*background, *_steps_of(child["background"])]
        elif "rule" in child:
            yield from _scenarios(child["rule"]["children"], background)
        else:
            scenario = child["scenario"]
            yield Requirement("", scenario["location"]["line"], _scenario_text(scenario, background))


def _scenario_text(scenario: Any, background: list[str]) -> str:
    steps = ", ".join([*background, *_steps_of(scenario)])
    text = f"{scenario['name']}: {steps}".strip(": ")
    for examples in scenario["examples"]:
        table = _table_text([examples.get("tableHeader"), *examples["tableBody"]])
        text += f". {examples['keyword']}: {table}"
    return text


def _steps_of(scenario: Any) -> Iterator[str]:
    """Yield each step on one line, with the text or the table below it."""
    for step in scenario["steps"]:
        argument = ""
        if "docString" in step:
            argument = step["docString"]["content"]
        elif "dataTable" in step:
            argument = _table_text(step["dataTable"]["rows"])
        yield " ".join(f"{step['keyword']}{step['text']} {argument}".split())


def _table_text(rows: Sequence[Any]) -> str:
    lines = []
    for row in filter(None, rows):
        lines.append(" | ".join(cell["value"] for cell in row["cells"]))
    return "; ".join(lines)


FORMAT = Gherkin()
