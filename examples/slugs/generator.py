"""A scripted stand-in for a coding agent. It disputes the story until a person has ruled on it."""

import json
import os
from pathlib import Path

FIX = '''\
def slug(title: str) -> str:
    """Lower-case words joined by hyphens. Accents are dropped, so an accented e is a plain e."""
    title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
'''

request = json.loads(Path(os.environ["ENSO_REQUEST"]).read_text())
if request["rulings"]:
    program = Path("slugs.py")
    text = program.read_text().replace("import sys\n", "import sys\nimport unicodedata\n")
    program.write_text(text.replace("def slug(title: str) -> str:\n", FIX))
    print("Accents are dropped before words are found, as ruled.")
else:
    print("DISPUTE: any fix changes the URLs of published pages with accents, which the Goal forbids.")
