"""A scripted stand-in for a coding agent, with one answer for each story."""

import os
from pathlib import Path

WORK = {
    "STORY-001": ("money.py", '\n\ndef show(cents):\n    return f"{cents // 100}.{cents % 100:02}"\n'),
    "STORY-002": ("receipt.py", "import money\n\n\ndef total(prices):\n    return money.show(sum(prices))\n"),
    "STORY-003": ("stock.py", '\n\ndef warning(left):\n    return f"We have {left} left."\n'),
}

name, code = WORK[Path(os.environ["ENSO_STORY"]).stem]
with Path(name).open("a") as file:
    file.write(code)
print(f"Wrote {name}.")
