"""aider. It prints plain text and always exits 0, so an error counts if no sign of an answer follows it."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harness.agents.failures import failed_reply
from harness.agents.messages import Reply, Request
from harness.agents.presets.base import Invocation, Preset
from harness.agents.presets.call_context import CallContext
from harness.agents.transcripts import Finished, Transcript
from harness.usage import Usage

# `--yes-always` would also say yes to fetching the prompt's URLs and to installing things, so those are off.
_ARGS = f"""
    --message-file /dev/stdin --yes-always
    --no-auto-commits --no-dirty-commits --no-gitignore
    --no-pretty --no-fancy-input
    --chat-history-file {os.devnull} --input-history-file {os.devnull}
    --no-suggest-shell-commands --no-detect-urls --disable-playwright
    --no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings
"""

# The lines in which aider reports an error, an edit, a message's tokens, the cost and a skipped edit.
_ERROR = r"litellm\.\w+(?:Error|Timeout)\b|Empty response received from LLM|Model .* has hit a token limit"
_APPLIED = "Applied edit to "
_TOKENS = r"Tokens: (\d{1,9}(?:\.\d+)?k?) sent,.{0,80}? (\d{1,9}(?:\.\d+)?k?) received"
_COST = r"(?:Tokens: .*)?Cost: \$[\d.]+ message, \$(\d+\.?\d*) session"
_REFUSAL = (
    r"(?:Skipping edits to|Unable to create) (.+?)(?: that matches gitignore spec\.|, skipping edits\.|$)"
)


def _invocation(request: Request, context: CallContext) -> Invocation:
    env = {
        # It stages new files, so it gets an index of its own.
        "GIT_INDEX_FILE": str(context.folder / "index"),
        # Where git has no identity, it would write a made-up one into the repository's config.
        "GIT_CONFIG_PARAMETERS": "'user.name=aider' 'user.email=aider@localhost'",
        "BROWSER": "true",
        "COLUMNS": "4000",
    }
    return Invocation(_ARGS.split(), env)


class _Transcript(Transcript):
    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder)
        self._error: str | None = None

    def read_line(self, stream: int, line: str) -> Iterable[str]:
        if re.match(_ERROR, line):
            self._error = line
        elif line.startswith(("Tokens: ", _APPLIED)):
            self._error = None
        if line.startswith(_APPLIED):
            self.add_edit(str(_repository_root(self.root) / line.removeprefix(_APPLIED)))
        tokens = re.match(_TOKENS, line)
        if tokens:
            self.usage += Usage(_token_count(tokens[1]), _token_count(tokens[2]))
        cost = re.match(_COST, line)
        if cost:
            self.usage = replace(self.usage, cost_usd=float(cost[1]))
        refusal = re.match(_REFUSAL, line)
        if refusal:
            self.add_refusal(f"edit {refusal[1]}")
        return [line]

    def reply(self, finished: Finished) -> Reply:
        if self._error:
            return failed_reply(self._error)
        return super().reply(finished)


def _repository_root(root: Path) -> Path:
    """Return the folder at which aider's paths start: the top of the repository, if there is one."""
    for folder in (root, *root.parents):
        if (folder / ".git").exists():
            return folder
    return root


def _token_count(text: str) -> int:
    """Return the number that text such as `850` or `1.2k` stands for."""
    if text.endswith("k"):
        return round(float(text[:-1]) * 1000)
    return round(float(text))


PRESET = Preset(
    _invocation,
    _Transcript,
    login_advice="set your provider's API key, such as OPENAI_API_KEY",
    tested="0.86.2",
    writes_in_folder=True,
    can_read_only=False,
    skills_folder=None,
)
