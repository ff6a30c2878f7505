"""Gherkin's feature files. Each scenario is a requirement, in whatever language the file declares."""

from collections.abc import Iterator, Sequence
from typing import Any

from gherkin.errors import ParserError
from gherkin.parser import Parser

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.non_markdown import story_of
from harness.story.model import LeftOut, Requirement, Story
from harness.text import one_line


class Gherkin(StoryFormat):
    name = "gherkin"

    def read(self, document: Document) -> Story | None:
        if len(document.sources) != 1 or not document.sources[0].name.lower().endswith(".feature"):
            return None
        source = document.sources[0]
        try:
            text = "".join(line.rstrip("\r\n") + "\n" for line in source.lines)
            parsed: Any = Parser().parse(text.replace("\xa0", " ") + "\n")
        except ParserError as error:
            first = getattr(error, "errors", [error])[0]
            line = getattr(first, "location", {}).get("line")
            raise InputError(
                Problem(f"not valid Gherkin: {one_line(str(first))}", document.name, line)
            ) from None
        feature = parsed.get("feature") or {"name": "", "description": "", "children": []}
        goal = " ".join(feature["description"].split()) or feature["name"]
        return story_of(document, self.name, feature["name"], goal, _scenarios(feature["children"], []))

    def left_out(self, story: Story) -> list[LeftOut]:
        return []


def _scenarios(children: Sequence[Any], background: list[str]) -> Iterator[Requirement]:
    for child in children:
        if "background" in child:
            background = [*background, *_steps_of(child["background"])]
        elif "rule" in child:
            yield from _scenarios(child["rule"]["children"], background)
        else:
            scenario = child["scenario"]
            text = f"{scenario['name']}: {', '.join([*background, *_steps_of(scenario)])}".strip(": ")
            for examples in scenario["examples"]:
                text += (
                    f". {examples['keyword']}: "
                    f"{_table([examples.get('tableHeader'), *examples['tableBody']])}"
                )
            yield Requirement("", scenario["location"]["line"], text)


def _steps_of(scenario: Any) -> Iterator[str]:
    for step in scenario["steps"]:
        argument = step.get("docString", {}).get("content") or _table(
            step.get("dataTable", {}).get("rows", [])
        )
        yield " ".join(f"{step['keyword']}{step['text']} {argument}".split())


def _table(rows: Sequence[Any]) -> str:
    return "; ".join(" | ".join(cell["value"] for cell in row["cells"]) for row in rows if row)


FORMAT = Gherkin()
