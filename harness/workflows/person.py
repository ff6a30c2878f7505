"""The commands that speak for a person refuse to run under an agent."""

import os

from harness.errors import InputError


def require_person(command: str) -> None:
    if role := os.environ.get("ENSO_ROLE"):
        raise InputError(
            f"`enso {command}` is for a person, and ENSO_ROLE says that this is the {role}; ask one"
        )
