"""Fill the templates in `templates/`. Every value is made printable, and in HTML escaped, as it goes in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2

from harness.reports import wording
from harness.text import count, printable

_FILTERS = (
    wording.cost,
    wording.decider,
    wording.duration,
    wording.headline,
    wording.meaning,
    wording.passed,
    wording.subject,
    wording.tokens,
)


def template(name: str, **filters: Callable[..., Any]) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update({each.__name__: each for each in _FILTERS}, **filters)
    templates.globals["count"] = count
    return templates.get_template(name)
