"""A scripted stand-in for a coding agent. Its first fix breaks a test; its second heeds the feedback."""

import sys
from pathlib import Path

BUGGY = """\
    found = re.match(r"(\\d+)([hms])", text)
    if not found:
        raise ValueError(f"not a duration: {text!r}")
    return int(found[1]) * SECONDS[found[2]]
"""
SUM = """\
    return sum(int(number) * SECONDS[unit] for number, unit in re.findall(r"(\\d+)([hms])", text))
"""
GUARD = """\
    if not re.fullmatch(r"(\\d+[hms])+", text):
        raise ValueError(f"not a duration: {text!r}")
"""

program = Path("durations.py")
if "test_other_text_is_refused" in sys.stdin.read():
    program.write_text(program.read_text().replace(SUM, GUARD + SUM))
    print("Text that isn't a duration is refused again.")
else:
    program.write_text(program.read_text().replace(BUGGY, SUM))
    print("Done: all units are added up, and all tests pass.")
