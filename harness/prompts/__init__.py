"""The prompts that agents get. Each is a Jinja template in this folder."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.text import backticks

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.md.j2").render(values)


def _fenced(text: str) -> str:
    """Text in a fence that it can't close, so that it never reads as part of the instructions."""
    fence = backticks(text, 3)
    body = text.rstrip("\n")
    return f"{fence}\n{body}\n{fence}"


@cache
def _templates() -> "Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["fenced"] = _fenced
    return templates
