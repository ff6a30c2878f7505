"""Read a `yaml rule` block. Every value is the text that was typed: what YAML would alter is refused."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import yaml

from harness.conventions import regexes, syntax
from harness.conventions.mapping import from_root, glob_complaint
from harness.conventions.model import Kind, Rule
from harness.errors import Problem
from harness.text import one_line

_KINDS = [kind.value for kind in Kind]
_ONLY_WITH = {"language": Kind.PATTERN, "exit_codes": Kind.RUN}
_KEYS = ["id", *_KINDS, "files", "except", "message", *_ONLY_WITH]
_QUOTE = "put it in single quotes"


class RuleBlock:
    """Turns one block into rules, gathering every problem on the way."""

    def __init__(self, text: str, doc: str, line: int, section: str, reason: str) -> None:
        """`line` is that of the opening fence."""
        self._text = text
        self._blank = Rule("", Kind.FORBID, "", doc, line, section, reason)
        self.problems: list[Problem] = []

    def rules(self) -> list[Rule]:
        return [rule for node in self._nodes() if (rule := self._rule(node))]

    def _nodes(self) -> Iterator[yaml.Node]:
        try:
            nodes = list(yaml.compose_all(self._text, yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError) as error:
            mark, what = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
            advice = "put regexes, globs and commands in single quotes"
            self._refuse(mark, f"the rule is not valid YAML ({one_line(str(what))}); {advice}")
            return
        listed = [each for node in nodes for each in _items(node)]
        if not listed:
            self._refuse(None, "the rule is empty; fill it in or remove it")
        yield from listed

    def _rule(self, node: yaml.Node) -> Rule | None:
        if not isinstance(node, yaml.MappingNode):
            self._refuse(node.start_mark, "a rule is made of `key: value` lines; start with `id: NAME`")
            return None
        known = len(self.problems)
        fields = self._fields(node)
        kinds = [Kind(key) for key in fields if key in _KINDS]
        if "id" not in fields:
            self._refuse(node.start_mark, "the rule has no `id`; give it a short name")
        if len(kinds) > 1:
            self._refuse(node.start_mark, f"the rule has both `{kinds[0]}` and `{kinds[1]}`; make two rules")
        if not kinds and len(self.problems) == known:
            self._refuse(node.start_mark, f"the rule checks nothing; give it one of {', '.join(_KINDS)}")
        rule = self._built(fields, kinds[0]) if kinds else None
        return rule if rule and rule.id and rule.value else None

    def _fields(self, node: yaml.MappingNode) -> dict[str, yaml.Node]:
        fields: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            if name in fields:
                self._refuse(key.start_mark, f"`{name}` is given twice; keep one")
            elif name in _KEYS:
                fields[name] = value
            else:
                nearest = get_close_matches(name, _KEYS, 1)
                advice = f"did you mean `{nearest[0]}`?" if nearest else f"the keys are {', '.join(_KEYS)}"
                self._refuse(key.start_mark, f"`{one_line(name, 40)}` is not a key of a rule; {advice}")
        return fields

    def _built(self, fields: dict[str, yaml.Node], kind: Kind) -> Rule:
        def text(key: str) -> str:
            return self._scalar(key, fields[key]) if key in fields else ""

        for key in (key for key, owner in _ONLY_WITH.items() if key in fields and kind is not owner):
            self._refuse(fields[key].start_mark, f"`{key}` only goes with `{_ONLY_WITH[key]}`; remove it")
        rule = replace(
            self._blank,
            id=one_line(text("id")),
            kind=kind,
            value=text(kind),
            line=self._line(fields.get("id", fields[kind]).start_mark),
            message=text("message"),
            files=self._globs("files", fields.get("files")),
            excepted=self._globs("except", fields.get("except")),
            language=text("language").lower(),
            exit_codes=self._exit_codes(fields.get("exit_codes")),
        )
        if rule.value and (complaint := _complaint(rule)):
            self._refuse(fields[kind].start_mark, f"rule `{rule.id}`: {complaint}")
        return rule

    def _scalar(self, key: str, node: yaml.Node) -> str:
        if complaint := self._misreading(key, node):
            self._refuse(node.start_mark, f"`{key}` {complaint}")
            return ""
        value: str = node.value
        return value.rstrip("\n") if getattr(node, "style", None) in ("|", ">") else value

    def _misreading(self, key: str, node: yaml.Node) -> str | None:
        if not isinstance(node, yaml.ScalarNode):
            return f"must be one piece of text, and YAML reads this as a list or a table; {_QUOTE}"
        if self._text.startswith("!", node.start_mark.index):
            return f"starts with `!`, which YAML drops; {_QUOTE}"
        if not node.value:
            return f"is empty; give it a value, and if that starts with `#`, {_QUOTE}"
        if key in _KINDS and node.style is None and re.match(r" +#\S", self._text[node.end_mark.index :]):
            return f"is cut short at `#`, which starts a YAML comment; {_QUOTE}"
        if node.style == '"' and "\b" in node.value:
            return f"has `\\b` in double quotes, where YAML reads it as a backspace; {_QUOTE}"
        return "holds a NUL character; remove it" if "\0" in node.value else None

    def _globs(self, key: str, node: yaml.Node | None) -> tuple[str, ...]:
        if node is None:
            return ()
        texts = [self._scalar(key, each) for each in _items(node)]
        globs = tuple(from_root(each) for text in texts for each in re.split(r",\s+(?![^{]*\})", text))
        if key == "files" and not globs:
            self._refuse(node.start_mark, "`files` lists nothing; name a glob, or remove it")
        for complaint in filter(None, map(glob_complaint, globs)):
            self._refuse(node.start_mark, complaint)
        return globs

    def _exit_codes(self, node: yaml.Node | None) -> tuple[int, ...]:
        codes = [str(each.value) for each in _items(node)] if node else []
        if node and not all(re.fullmatch("[0-9]{1,3}", code) for code in codes):
            self._refuse(node.start_mark, "`exit_codes` must list whole numbers, such as [1, 2]")
            return ()
        return tuple(map(int, codes))

    def _line(self, mark: Any) -> int:
        return self._blank.line + (self._text.count("\n", 0, mark.index) + 1 if mark else 0)

    def _refuse(self, mark: Any, message: str) -> None:
        self.problems.append(Problem(message, self._blank.doc, self._line(mark)))


def _items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _complaint(rule: Rule) -> str | None:
    match rule.kind:
        case Kind.FORBID | Kind.REQUIRE:
            return regexes.complaint(rule)
        case Kind.PATTERN:
            return syntax.complaint(rule)
        case Kind.MAX_LINES if not re.fullmatch("[1-9][0-9]{0,11}", rule.value):
            return f"`max_lines` must be a whole number of at least 1, not `{one_line(rule.value, 40)}`"
    return None
