"""Turn a title into the last part of a URL."""

import re
import sys


def slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))


if __name__ == "__main__":
    print(slug(sys.argv[1]))
