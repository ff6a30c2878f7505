"""aider. It prints plain text and always exits 0, so an error counts if no sign of an answer follows it."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harness.agents.failures import failure
from harness.agents.messages import Reply, Request
from harness.agents.presets import Invocation, Preset
from harness.agents.transcripts import Ended, Transcript
from harness.results import Usage

# `--yes-always` would also say yes to fetching the prompt's URLs and to installing things.
_ARGS = f"""--message-file /dev/stdin --yes-always --no-auto-commits --no-dirty-commits --no-gitignore
--no-pretty --no-fancy-input --chat-history-file {os.devnull} --input-history-file {os.devnull}
--no-suggest-shell-commands --no-detect-urls --disable-playwright --no-analytics --no-check-update
--no-show-release-notes --no-show-model-warnings"""
_ERROR = r"litellm\.\w+(?:Error|Timeout)\b|Empty response received from LLM|Model .* has hit a token limit"
_TOKENS = r"Tokens: (\d{1,9}(?:\.\d+)?k?) sent,.{0,80}? (\d{1,9}(?:\.\d+)?k?) received"
_COST = r"(?:Tokens: .*)?Cost: \$[\d.]+ message, \$(\d+\.?\d*) session"
_REFUSED = (
    r"(?:Skipping edits to|Unable to create) (.+?)(?: that matches gitignore spec\.|, skipping edits\.|$)"
)


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    env = {
        "GIT_INDEX_FILE": str(folder / "index"),  # It stages new files.
        # Where git has no identity, it writes a made-up one into the repository's config.
        "GIT_CONFIG_PARAMETERS": "'user.name=aider' 'user.email=aider@localhost'",
        "BROWSER": "true",
        "COLUMNS": "4000",
    }
    return Invocation(_ARGS.split(), env)


class _Transcript(Transcript):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._error: str | None = None
        self._usage = Usage()
        self._refused: dict[str, None] = {}

    def line(self, stream: int, text: str) -> Iterable[str]:
        if re.match(_ERROR, text):
            self._error = text
        elif text.startswith(("Tokens: ", "Applied edit to ")):
            self._error = None
        if tokens := re.match(_TOKENS, text):
            self._usage += Usage(_amount(tokens[1]), _amount(tokens[2]))
        if cost := re.match(_COST, text):
            self._usage = replace(self._usage, cost_usd=float(cost[1]))
        if refused := re.match(_REFUSED, text):
            self._refused[f"edit {refused[1]}"] = None
        return [text]

    def reply(self, ended: Ended) -> Reply:
        reply = failure(self._error) if self._error else super().reply(ended)
        return replace(reply, usage=self._usage, refused=tuple(self._refused))


def _amount(text: str) -> int:
    return round(float(text.removesuffix("k")) * (1000 if text.endswith("k") else 1))


PRESET = Preset(
    _invocation, _Transcript, "set your provider's API key, such as OPENAI_API_KEY", can_read_only=False
)
