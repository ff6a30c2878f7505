"""Find each value in the lines of frontmatter, and respell it so that YAML reads what its author meant.

People write `! grep x f`, `[ -f x ]`, `*.py` and `see: issue #12` without quotes. YAML refuses some of these
and silently changes the rest, so they are quoted before it sees them. Every value stays on its own line.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from harness.story.document import Span

UNREADABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
"""YAML refuses these characters, or takes them for line ends."""

_LONGEST_TYPED_LIST = 100_000
"""A longer flow list was written by a program, and is left to YAML."""

_PROSE_KEYS = ("title", "text", "pass_when", "intent", "escalation_reason", "blocked_reason")
_TEXT_KEYS = ("command", *_PROSE_KEYS)
_LIST_KEYS = ("write", "read", "exclude", "changes_tests", "tags", "depends_on", "dependent_stories")
_NULLS = ("", "~", "null", "Null", "NULL")

_INDENT_AND_DASHES = re.compile(r"[ \t\xa0]*(?:-(?:[ \t\xa0]+|$))*")
# A key and its colon. Where nothing is indented, a key may be any word, such as `$schema` or `og:title`.
_KEY = re.compile(r"""(["']?)(<<|\w[\w.-]*(?: [\w.-]+)*|^[\w$][\w./:-]*\w)\1[ \t]*:(?:[ \t\xa0]+|$)""")
_TAG_AND_ANCHOR = re.compile(r"(?:!!str[ \t]+)?(?:&([\w-]+)(?:[ \t]+|$))?")
_ANCHOR = re.compile(r"&([\w-]+)\s")
_OPENS_FLOW = re.compile(r"(?:\s|#.*+)*+[\[{]")
# Text that only begins with brackets, such as `[WIP] Sort the shelves`.
_TEXT_AFTER_BRACKETS = re.compile(r"""[\[{]{1,2}[^\[\]{}"'#\n]*[\]}]{1,2}[ \t]*[^\s#,:\]}]""")
_KEY_OF_AN_ENTRY = re.compile(r"\s*(?:id|text|command|pass_when):\s")
_BLOCK_HEADER = re.compile(r"[|>](?:[+-]?\d?|\d[+-])(?:[ \t]+#.*)?")
_QUOTED_AND_COMMENT = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')((?:\s+#.*)?)""", re.DOTALL)
# In these two, the group is the start of a comment. The first skips quotations to find it.
_PROSE_COMMENT = re.compile(r"""(?<!\w)(?:"[^"]{0,200}"|'[^']{0,200}'|`[^`]{0,200}`)|((?:^|\s)#+(?:\s|$))""")
_COMMENT = re.compile(r"((?:^|\s)#)")
# In a flow list: a quoted item, a comment, or any one character.
_FLOW_PIECE = re.compile(r"""(?<![^\s,\[])(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|#[^\n]*)|.""", re.DOTALL)
# `\b` and `\0` are left out: in a command they are a regular expression's, never a backspace or a NUL.
_ESCAPE_OR_BACKSLASH = re.compile(
    r"""(\\(?:[\\"/ntre_NLP \n]|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}))|\\"""
)


@dataclass(frozen=True)
class _Anchored:
    """A value's text, split after the `!!str` and the `&anchor` that may open it."""

    properties: str
    anchor: str | None
    """The anchor's name."""
    text: str


@dataclass(frozen=True)
class WrittenValue:
    """A value as it stands in the file. A list or a mapping below a key is not part of that key's value."""

    key: str
    """Its own key or, for a list item, the list's."""
    span: Span
    head: str
    """What stands before it on its first line."""
    text: str
    """As it was written, with any comment."""

    @property
    def indent(self) -> str:
        """What lines another key up with this one."""
        return _indent_and_dashes(self.head).replace("-", " ")

    def line_with(self, yaml: str) -> str:
        """Return its line with another value, and the same anchor and comment."""
        anchored = _split_anchor(self.text)
        line = anchored.text.partition("\n")[0]
        quoted = _QUOTED_AND_COMMENT.fullmatch(line)
        old_value = quoted[1] if quoted else _without_comment(line, self.key)
        comment = line[len(old_value) :]
        if comment.startswith("#"):
            comment = f" {comment}"
        if anchored.anchor:
            yaml = f"&{anchored.anchor} {yaml}"
        return f"{_with_final_space(self.head)}{yaml}{comment}\n"

    def folded_passages(self) -> list[str]:
        """Return the passages in which YAML turns each line break into a space, with those breaks kept."""
        text = _split_anchor(self.text).text
        first, *further = text.split("\n")
        if not further:
            return []
        if _BLOCK_HEADER.fullmatch(first):
            return _folded_in_block(first, further)
        quoted = _QUOTED_AND_COMMENT.fullmatch(text.strip())
        if not quoted:
            lines = _plain_lines(text, self.key)
            return ["\n".join(lines)]
        inside = quoted[1][1:-1]
        if quoted[1].startswith("'"):
            inside = inside.replace("''", "'")
        else:
            inside = re.sub(r"\\\n\s*", "", inside).replace("\\n\n", "\n\n").replace('\\"', '"')
        return re.split(r"\n\s*\n", inside)


def written_values(lines: Sequence[str]) -> Iterator[WrittenValue]:
    """Yield the value of each key and list item, at any depth. `lines` have no line ends."""
    index = 0
    open_keys = [(-1, "")]  # The column and the name of each key that the current line is below.
    while index < len(lines):
        if _is_blank_or_comment(lines[index]):
            index += 1
            continue
        prefix = _indented_by_spaces(_indent_and_dashes(lines[index]))
        # A list's dashes may stand right under its key.
        rightmost_parent = prefix.find("-") if "-" in prefix else len(prefix) - 1
        while open_keys[-1][0] > rightmost_parent:
            open_keys.pop()
        value = _value_at(lines, Span(index, len(lines)), open_keys[-1][1])
        yield value
        open_keys.append((len(prefix), value.key))
        index = value.span.end


def as_yaml(lines: Sequence[str], values: Iterable[WrittenValue]) -> list[str]:
    """Return as many lines, in which the values say the same to YAML as they do to a person."""
    result = [""] * len(lines)
    aliases: set[str] = set()
    for value in values:
        anchored = _split_anchor(value.text)
        head = _with_final_space(_indented_by_spaces(value.head).rstrip("\xa0"))
        properties = _with_final_space(anchored.properties)
        rows = (head + properties + _respell(anchored.text, value, aliases)).split("\n")
        result[value.span.start : value.span.start + len(rows)] = rows
        if anchored.anchor:
            aliases.add(f"*{anchored.anchor}")
        if _is_flow(anchored.text, value.key):
            aliases.update(f"*{name}" for name in _ANCHOR.findall(anchored.text))
    return result


def double_quoted(text: str) -> str:
    """Return any text as a double-quoted YAML value on one line."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{_escape_unreadable(escaped)}"'


def _value_at(lines: Sequence[str], rest: Span, parent_key: str) -> WrittenValue:
    """Return the value that begins on the first line of `rest`."""
    line = lines[rest.start]
    prefix = _indent_and_dashes(line)
    is_item = "-" in prefix
    key_match = None
    if not (is_item and parent_key in _LIST_KEYS):  # A path or a tag may hold a colon.
        key_match = _KEY.match(line, len(prefix))
    if key_match:
        head, key, column = line[: key_match.end()], key_match[2], len(_indented_by_spaces(prefix))
    else:
        head, key, column = prefix, parent_key, _indented_by_spaces(prefix).rfind("-")

    text = line[len(head) :].rstrip()
    opening = _split_anchor(text).text
    if not _without_comment(opening, ""):
        opening = _opening_below(lines, rest, key) if key_match else ""
    end = rest.start + 1
    if opening and (key_match or is_item):
        end = _end_of_value(lines, rest, column, opening, key)
    return WrittenValue(key, Span(rest.start, end), head, "\n".join([text, *lines[rest.start + 1 : end]]))


def _opening_below(lines: Sequence[str], rest: Span, key: str) -> str:
    """Return the line below a bare key if it opens text or a flow collection, and not a nested block."""
    for index in range(rest.start + 1, rest.end):
        line = lines[index].strip()
        if _is_blank_or_comment(line):
            continue
        if key in _TEXT_KEYS or _is_flow(line, key):
            return line
        break
    return ""


def _end_of_value(lines: Sequence[str], rest: Span, column: int, opening: str, key: str) -> int:
    """Return where a value ends that goes on in the lines indented beyond `column`."""
    is_flow = _is_flow(opening, key)
    is_unclosed = opening.startswith(("'", '"')) and not _QUOTED_AND_COMMENT.match(opening)
    is_literal = is_flow or is_unclosed or _BLOCK_HEADER.fullmatch(opening)
    end = rest.start + 1
    for index in range(end, rest.end):
        line = _indented_by_spaces(lines[index])
        is_deeper = _indent_width(line) > column
        if not line.strip() or (_is_blank_or_comment(line) and not (is_literal and is_deeper)):
            continue
        if is_flow and not is_deeper and line.lstrip().startswith(("]", "}")):
            return index + 1
        if not is_deeper or (_KEY_OF_AN_ENTRY.match(line) and not is_literal):
            break
        end = index + 1
    return end


def _respell(text: str, value: WrittenValue, aliases: Collection[str]) -> str:
    """Return the YAML for a value's text, on no more lines than it had."""
    if _without_comment(text, "") in aliases:
        return text
    first, *further = text.split("\n")
    if _BLOCK_HEADER.fullmatch(first):
        if "\t" in value.head:
            return "\n".join([first, *map(_indented_by_spaces, further)])
        return text
    quoted = _QUOTED_AND_COMMENT.fullmatch(text.strip())
    if quoted:
        return _respell_quoted(quoted[1])
    is_listed_path = value.key in _LIST_KEYS and "-" in value.head
    if _is_flow(text, value.key) and not is_listed_path:
        if value.key in _LIST_KEYS and len(text) < _LONGEST_TYPED_LIST:
            return _respell_flow_list(text, aliases)
        return text
    if value.key in _TEXT_KEYS and not first and text.lstrip().startswith("- "):
        return text  # It is a list, where text was expected.
    plain = " ".join(_plain_lines(text, value.key))
    if plain in _NULLS:
        return ""
    return double_quoted(plain)


def _plain_lines(text: str, key: str) -> list[str]:
    """Return the lines of an unquoted value, without comments and indentation."""
    first, *further = text.split("\n")
    lines = []
    for line in (first, *filterfalse(_is_blank_or_comment, further)):
        kept = _without_comment(line.strip(), key)
        if kept:
            lines.append(kept)
    if key == "command" and lines:
        return _joinable_command_lines(lines)
    return lines


def _joinable_command_lines(lines: list[str]) -> list[str]:
    """Return a command's lines with the continued ones joined, and with no comment but on the last.

    Once YAML joins the lines, a comment would swallow the later ones, and a backslash would escape a space.
    """
    joined = []
    continued: list[str] = []
    for line in lines[:-1]:
        line = _without_comment(line, "text")
        continued.append(line.removesuffix("\\").rstrip())
        if not line.endswith("\\"):
            joined.append(" ".join(filter(None, continued)))
            continued = []
    return [*joined, " ".join(filter(None, [*continued, lines[-1]]))]


def _folded_in_block(header: str, lines: list[str]) -> list[str]:
    """Return the passages that `>` folds. A blank or further indented line ends one."""
    if header.startswith("|"):
        return []
    margin = min(map(_indent_width, filter(str.strip, lines)), default=0)
    passages: list[list[str]] = [[]]
    for line in lines:
        if line.strip() and _indent_width(line) == margin:
            passages[-1].append(line.strip())
        else:
            passages.append([])
    return ["\n".join(passage) for passage in passages]


def _respell_flow_list(text: str, aliases: Collection[str]) -> str:
    """Quote the items of a list of paths: `[src/{a,b}.py, *.md]` has two. Anything else is left to YAML."""
    items: list[list[str]] = [[]]
    depth = 0
    for piece in _FLOW_PIECE.findall(text):
        if not depth and piece.strip() and not piece.startswith(("[", "#")):
            return text
        if piece in ("[", "{"):
            depth += 1
        elif piece in ("]", "}"):
            depth -= 1
        is_comment = piece.startswith("#") and not "".join(items[-1][-1:]).strip()
        if (piece, depth) in ((",", 1), ("[", 1), ("]", 0)):
            items.append([])
        elif not is_comment:
            items[-1].append(piece)
    if depth:
        return text
    respelt = []
    for pieces in items:
        item = "".join(pieces).strip()
        if item:
            respelt.append(_respell_flow_item(item, aliases))
    return f"[{', '.join(respelt)}]"


def _respell_flow_item(item: str, aliases: Collection[str]) -> str:
    if _QUOTED_AND_COMMENT.fullmatch(item):
        return _respell_quoted(item)
    is_list = item.startswith("[") and item.endswith("]")
    if item in aliases or _ANCHOR.match(item) or is_list:
        return item
    return double_quoted(" ".join(map(str.strip, item.split("\n"))))


def _respell_quoted(text: str) -> str:
    """Double each backslash that escapes nothing, as in `"grep 'a\\|b'"`, so that it stands for itself."""
    if text.startswith("'"):
        return text
    return _escape_unreadable(_ESCAPE_OR_BACKSLASH.sub(lambda found: found[1] or "\\\\", text))


def _without_comment(line: str, key: str) -> str:
    """Cut off a comment. A command's is left to the shell, and in prose one needs a space after its `#`."""
    if key == "command" and not line.startswith("#"):
        return line
    pattern = _PROSE_COMMENT if key in _PROSE_KEYS else _COMMENT
    for found in pattern.finditer(line):
        if found[1] is not None:
            return line[: found.start()].rstrip()
    return line


def _is_flow(text: str, key: str) -> bool:
    """Return whether a value is a `[...]` or `{...}` collection."""
    if key in _TEXT_KEYS or not _OPENS_FLOW.match(text):
        return False
    return key in _LIST_KEYS or not _TEXT_AFTER_BRACKETS.match(text)


def _is_blank_or_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _split_anchor(text: str) -> _Anchored:
    found = _TAG_AND_ANCHOR.match(text)
    assert found is not None  # It also matches nothing.
    return _Anchored(found[0], found[1], text[found.end() :])


def _indent_and_dashes(line: str) -> str:
    found = _INDENT_AND_DASHES.match(line)
    assert found is not None  # It also matches nothing.
    return found[0]


def _indent_width(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _indented_by_spaces(line: str) -> str:
    """Turn the tabs and no-break spaces that indent a line into spaces, which are all that YAML takes."""
    prefix = _indent_and_dashes(line)
    return prefix.replace("\xa0", " ").expandtabs(2) + line[len(prefix) :]


def _with_final_space(text: str) -> str:
    """Return text that a value can follow."""
    if text[-1:].strip():
        return f"{text} "
    return text


def _escape_unreadable(text: str) -> str:
    return UNREADABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
