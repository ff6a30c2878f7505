"""The program that holds one conversation with an ACP agent. The prompt is on its stdin."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

import acp
from acp import schema

from harness.agents.acp.client import Client, emit
from harness.agents.acp.events import CANCEL_SECONDS, BridgeJob
from harness.agents.acp.rules import Rules

_LONGEST_MESSAGE = 64 << 20
# The protocol's error codes for a missing login, a rate limit and an overload, as HTTP statuses.
_STATUS_BY_ERROR_CODE = {-32000: 401, -32003: 429, -32004: 529}


def main() -> None:
    """Do the job in the last argument, and print a `reply` or an `error` event at its end."""
    job = BridgeJob(**json.loads(sys.argv[-1]))
    try:
        asyncio.run(_converse(job, sys.stdin.buffer.read().decode()))
    except acp.RequestError as error:
        text = f"{error}: {error.data}" if error.data else str(error)
        status = _STATUS_BY_ERROR_CODE.get(error.code, max(error.code, 0))  # Some agents give HTTP's own.
        emit("error", text=text, status=status)
    except TimeoutError:
        emit("error", text=f"no reply within {job.timeout:g} s")
    except (ConnectionError, ValueError) as error:
        emit("error", text=f"it ended, or doesn't speak the Agent Client Protocol: {error}")


async def _converse(job: BridgeJob, prompt: str) -> None:
    """Start the agent and give it one turn. If its time is up, tell it to cancel and raise TimeoutError."""
    root = Path.cwd()
    client = Client(Rules(root, job.may_write, job.may_run))
    deadline = asyncio.get_running_loop().time() + job.timeout
    transport = {"limit": _LONGEST_MESSAGE, "stderr": None}
    async with acp.spawn_agent_process(
        cast(acp.Client, client), *job.argv, env=os.environ, cwd=root, transport_kwargs=transport
    ) as (agent, _):
        async with asyncio.timeout_at(deadline):
            session = await _open_session(agent, root, job.model)
        message = schema.TextContentBlock(type="text", text=prompt)
        turn = asyncio.ensure_future(agent.prompt(session_id=session, prompt=[message]))
        try:
            async with asyncio.timeout_at(deadline):
                response = await asyncio.shield(turn)
        except TimeoutError:
            await agent.cancel(session_id=session)
            with suppress(Exception):
                await asyncio.wait_for(turn, CANCEL_SECONDS)
            raise
        finally:
            client.flush()
    client.flush()
    if response.stop_reason == "end_turn":
        emit("reply", text=client.text)
    else:
        emit("error", text=f"it stopped early ({response.stop_reason})")


async def _open_session(agent: acp.Agent, root: Path, model: str | None) -> str:
    """Return the id of a new session in the project, with the user's model if they name one."""
    files = schema.FileSystemCapabilities(read_text_file=True, write_text_file=True)
    await agent.initialize(acp.PROTOCOL_VERSION, client_capabilities=schema.ClientCapabilities(fs=files))
    session = await agent.new_session(cwd=str(root), mcp_servers=[])
    if model:
        options = session.config_options or ()
        choices = [option.id for option in options if option.category == "model"]
        if not choices:
            raise acp.RequestError(0, "it offers no choice of model; name the model in its `args` instead")
        await agent.set_config_option(config_id=choices[0], session_id=session.session_id, value=model)
    return session.session_id
