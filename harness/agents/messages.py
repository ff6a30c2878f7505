"""The request that goes to an agent, the reply that comes back, and the ways in which that can fail."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from harness.errors import CouldNotRun
from harness.usage import Usage

# The files in the folder of one call.
PROMPT_FILE = "prompt.md"
LOG_FILE = "output.log"
REPLY_FILE = "reply.json"


@dataclass(frozen=True)
class Request:
    """What an agent is asked, and what it may do meanwhile."""

    role: str
    prompt: str
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """The prompt's inputs as data, for `ENSO_REQUEST`."""
    story: str = ""
    iteration: int = 0
    may_write: bool = False
    may_run: tuple[str, ...] = ()
    """The shell commands that a preset lets the agent run. A `*` stands for any text."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema of the reply, for a CLI that can hold a model to one."""


class Failure(StrEnum):
    """How a call failed. Each value completes a sentence such as "The reviewer ..."."""

    FAILED = "failed"
    UNAUTHORISED = "could not log in"
    RATE_LIMITED = "was rate limited"
    UNAVAILABLE = "found its provider unavailable"
    TOO_LONG = "gave too long a reply"


@dataclass(frozen=True)
class Reply:
    """What came of one call: an answer or a failure, and the cost and edits of either."""

    text: str
    usage: Usage = Usage()
    failure: Failure | None = None
    detail: str = ""
    """What went wrong, in one line."""
    limit_notice: str = ""
    """The notice of a usage limit, if that is all that a shell command printed."""
    retry_seconds: float | None = None
    """How long the provider said to wait."""
    refused: tuple[str, ...] = ()
    """The edits that the agent tried and its CLI didn't allow."""
    edited: tuple[str, ...] = ()
    """The absolute paths of the files that the CLI says it wrote. They aren't masked."""


class UnusableReply(Exception):
    """The text of a reply can't be used. The agent is told the reason when it is asked again."""


class AgentFailed(CouldNotRun):
    """An agent gave no usable reply, and gets no further try."""
