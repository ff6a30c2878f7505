"""Read which recipes `make` would run. make itself is never asked, since even `-n` runs `$(shell …)`."""

import re


def used_by_make(files: dict[str, str], goals: list[str]) -> dict[str, str]:
    """From each file, what it exports and the recipes of the goals and of all that they need."""
    texts = {path: text.replace("\\\n", " ") for path, text in files.items()}
    values = {"MAKE": "make"}
    for name, sign, value in re.findall(
        r"(?m)^(?:export )?(\w+) *([:?+!]*)= *(.*)", "\n".join(texts.values())
    ):
        values[name] = f"{values.get(name, '')} {value}" if sign == "+" else value
    rules = [
        (path, _expanded(targets, values).split(), _expanded(needs, values), recipe)
        for path, text in texts.items()
        for targets, needs, recipe in re.findall(
            r"(?m)^([^\s#:=][^:=\n]*)::?(?!=)(.*)((?:\n(?:\t.*|#.*|$))*)", text
        )
    ]
    wanted = goals or [name for _, names, _, _ in rules for name in names if name[0] != "."][:1]
    used = {
        path: re.findall(r"(?m)^(?:export .*|\w*PYTHONPATH.*|SHELL\b.*|\.IGNORE.*)", t)
        for path, t in texts.items()
    }
    for goal in wanted:
        for path, _, needs, recipe in (each for each in rules if goal in each[1]):
            names, _, inline = needs.partition("#")[0].partition(";")
            wanted += [name for name in names.split() if name not in wanted]
            lines = (line.strip() for line in f"{inline}{recipe}".split("\n"))
            used[path] += [_expanded(line, values) for line in lines if line and line[0] != "#"]
    return {path: "\n".join(lines) for path, lines in used.items()}


def _expanded(text: str, values: dict[str, str]) -> str:
    for _ in range(4):
        text = re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], "")[:1000], text)
    return text
