"""Find the part of a command that its reader is meant to fill in."""

import re

from harness.bash.shape import outside_quotes

_SIGNS = ("<", "{", "[", "...", "…", "path/to", "your", "YOUR", "XXX", "xxx")
_UNQUOTED = r"""(?x)
      (?<!<) <[A-Za-z][\w./|:-]*+ (?:\ [\w./|-]++){0,4} >
    | (?<![$%@^\w}]) \{\{?[A-Za-z][\w-]*+\}
    | (?<=_) \{[A-Za-z]\w*+\}
    | (?<!\S) (?:\.\.\.|…) (?!\S)
    | (?<![^\s=]) \[[A-Za-z-][\w\ .-]{0,40}\] (?!\S)
    | (?<=/) \[[a-z-]{3,40}\] (?=\.md|\s|$)
"""
_ANYWHERE = r"""(?x)
      (?<=[\s"'/=]) <[A-Za-z][\w-]{2,}+> (?=["'/]) (?!.{0,200}</)
    | path/to/\w* | \b(?:YOUR_|your[-_])\w+ | \b(?:XXX++|xxx++)\b
    | (?<=/) \{\w++\}
    | (?<=;\ ) \.\.\. (?=["'])
"""
_TAKES_PATTERNS = r"\b(?:e?grep|rg|sed|awk|mktemp)\b"


def placeholder_in(command: str) -> str | None:
    if not any(sign in command for sign in _SIGNS):
        return None
    # Quotes within a quoted substitution would turn the quoting inside out.
    found = re.search(_UNQUOTED, outside_quotes(re.sub(r'"(\$\([^()]*+\))"', r"\1", command)))
    if not found and not re.search(_TAKES_PATTERNS, command):
        found = re.search(_ANYWHERE, command)
    return found[0] if found else None
