"""Read which recipes `make` would run. make itself is never asked, since even `-n` runs `$(shell …)`."""

import re
from dataclasses import dataclass

_DEEPEST_EXPANSION = 4
_LONGEST_VALUE = 1000

_INCLUDE = r"(?m)^[-s]?include (.*)"
_VARIABLE = r"\$[({](\w+)[)}]"
# Its groups are the name, the sign before the `=`, and the value.
_ASSIGNMENT = r"(?m)^(?:export )?(\w+) *([:?+!]*)= *(.*)"
# Its groups are the targets, the rest of their line, and the lines of the recipe.
_RULE = r"(?m)^([^\s#:=][^:=\n]*)::?(?!=)(.*)((?:\n(?:\t.*|#.*|$))*)"
# A line that bears on how every recipe runs.
_GLOBAL_SETTING = r"(?m)^(?:export .*|\w*PYTHONPATH.*|SHELL\b.*|\.IGNORE.*)"


@dataclass(frozen=True)
class _Rule:
    makefile: str
    prerequisites: list[str]
    recipe: list[str]


def included_makefiles(text: str) -> list[str]:
    """Return the names of the files that a Makefile includes."""
    return " ".join(re.findall(_INCLUDE, text)).split()


def used_by_make(files: dict[str, str], goals: list[str]) -> dict[str, str]:
    """Return, for each Makefile, its global settings and the recipes of the goals and of all that they need.

    With no goals, make builds the first target whose name doesn't start with a dot.
    """
    texts = {path: text.replace("\\\n", " ") for path, text in files.items()}
    variables = _read_variables("\n".join(texts.values()))
    rules = _read_rules(texts, variables)
    used = {path: re.findall(_GLOBAL_SETTING, text) for path, text in texts.items()}
    wanted = list(goals)
    if not wanted:
        wanted = [target for target in rules if not target.startswith(".")][:1]
    for target in wanted:  # The list grows as prerequisites are found.
        for rule in rules.get(target, []):
            wanted += [name for name in rule.prerequisites if name not in wanted]
            used[rule.makefile] += [_expand(line, variables) for line in rule.recipe]
    return {path: "\n".join(lines) for path, lines in used.items()}


def _read_variables(text: str) -> dict[str, str]:
    variables = {"MAKE": "make"}
    for name, sign, value in re.findall(_ASSIGNMENT, text):
        if sign == "+":
            variables[name] = f"{variables.get(name, '')} {value}"
        else:
            variables[name] = value
    return variables


def _read_rules(texts: dict[str, str], variables: dict[str, str]) -> dict[str, list[_Rule]]:
    """Return the rules for each target, in the order in which the targets first appear."""
    rules: dict[str, list[_Rule]] = {}
    for path, text in texts.items():
        for targets, rest_of_line, recipe in re.findall(_RULE, text):
            without_comment = _expand(rest_of_line, variables).partition("#")[0]
            prerequisites, _, inline_recipe = without_comment.partition(";")
            rule = _Rule(path, prerequisites.split(), _lines_of_recipe(inline_recipe + recipe))
            for target in dict.fromkeys(_expand(targets, variables).split()):
                rules.setdefault(target, []).append(rule)
    return rules


def _lines_of_recipe(recipe: str) -> list[str]:
    lines = map(str.strip, recipe.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _expand(text: str, variables: dict[str, str]) -> str:
    """Replace variables with their values. The limits are for a variable that refers to itself."""
    for _ in range(_DEEPEST_EXPANSION):
        text = re.sub(_VARIABLE, lambda variable: variables.get(variable[1], "")[:_LONGEST_VALUE], text)
    return text
