"""A scripted agent that speaks the Agent Client Protocol. Its argument is a JSON list of steps.

A step is ["say", TEXT], ["ask", TOOL_CALL], ["write", PATH, TEXT], ["fail", CODE] or ["hang", MARK].
It says how each request was answered. It writes its own JSON-RPC, because the protocol's SDK takes over a
second to import.
"""

import json
import sys
from pathlib import Path

OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]


def send(**message):
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    sys.stdout.flush()


def receive():
    line = sys.stdin.readline()
    if not line:
        sys.exit()
    return json.loads(line)


def request(method, **params):
    """Ask the client for something, and return its response."""
    send(id=1, method=method, params={"sessionId": "one", **params})
    return receive()


def say(text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": "one", "update": update})


def take_turn(steps):
    """Take the steps, and return the fields of the response to the prompt."""
    for step in steps:
        match step:
            case "say", text:
                say(text)
            case "ask", call:
                tool_call = {"toolCallId": json.dumps(call), **call}
                response = request("session/request_permission", toolCall=tool_call, options=OPTIONS)
                say(response["result"]["outcome"]["optionId"])
            case "write", path, text:
                response = request("fs/write_text_file", path=str(Path.cwd() / path), content=text)
                say("refused" if "error" in response else "written")
            case "fail", code:
                return {"error": {"code": code, "message": "no"}}
            case "hang", mark:
                assert receive()["method"] == "session/cancel"
                Path(mark).touch()
                return {"result": {"stopReason": "cancelled"}}
    return {"result": {"stopReason": "end_turn"}}


while True:
    message = receive()
    match message["method"]:
        case "initialize":
            send(id=message["id"], result={"protocolVersion": message["params"]["protocolVersion"]})
        case "session/new":
            send(id=message["id"], result={"sessionId": "one"})
        case "session/prompt":
            send(id=message["id"], **take_turn(json.loads(sys.argv[1])))
