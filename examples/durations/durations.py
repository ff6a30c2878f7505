"""Turn durations such as `90s` or `1h30m` into seconds."""

import re
import sys

SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse(text: str) -> int:
    found = re.match(r"(\d+)([hms])", text)
    if not found:
        raise ValueError(f"not a duration: {text!r}")
    return int(found[1]) * SECONDS[found[2]]


if __name__ == "__main__":
    print(parse(sys.argv[1]))
