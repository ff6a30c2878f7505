"""Do once what each start of the command would, for the process that `forked.py` forks from.

That is importing, and compiling patterns and templates. Nothing here looks at a project or at the environment.
"""

import gc
import pkgutil
from importlib import import_module

import harness
from harness import prompts
from harness.evaluation.session import in_one_session
from tests.support import story_text
from tests.support_reading import read
from tests.support_v1 import v1_text

CHECKS = (
    "`grep -q done src/a.txt` passes",
    "`python -m pytest -q`",
    '`cat src/a.txt` → stdout contains "done" and exit_code == 0',
    "The greeting is friendly",
)

for module in pkgutil.walk_packages(harness.__path__, "harness."):
    import_module(module.name)
for library in ("jinja2", "yaml", "wcmatch.glob", "tree_sitter_bash", "tomllib", "tests.forked"):
    import_module(library)

read(story_text(*CHECKS))
read(v1_text())
templates = prompts._environment()
for name in templates.list_templates(["j2"]):
    templates.get_template(name)
in_one_session(lambda: None)
gc.collect()
gc.freeze()
