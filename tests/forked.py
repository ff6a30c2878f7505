"""Start the real command in a process of its own, forked from one that has already imported it.

Importing is most of a short call's time, and the tests make thousands of calls.
"""

import multiprocessing
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.preloaded"])
_READ_AT_START_UP = ("PYTHON", "LC_", "LANG")
_LOCALE = {name: value for name, value in os.environ.items() if name.startswith(("LC_", "LANG"))}


def run_enso(args, cwd, env, stdin, timeout, prepare=None):
    """What `subprocess.run(["enso", *args])` would return, with text for its streams.

    `prepare` is called in the new process, before the command.
    """
    if any(name.startswith(_READ_AT_START_UP) and env[name] != _LOCALE.get(name) for name in env):
        assert prepare is None, "it can only be called in a fork"
        options = {"input": stdin, "capture_output": True, "text": True, "timeout": timeout}
        return subprocess.run(["enso", *args], cwd=cwd, env=env, **options)

    (their_in, our_in), (our_out, their_out), (our_err, their_err) = (_SERVER.Pipe(False) for _ in range(3))
    theirs = (their_in, their_out, their_err)
    process = _SERVER.Process(target=_become_enso, args=(args, str(cwd), env, theirs, prepare))
    process.start()
    for end in theirs:
        end.close()
    with ThreadPoolExecutor(3) as pool:
        pool.submit(_write, our_in, stdin)
        stdout, stderr = pool.submit(_read, our_out), pool.submit(_read, our_err)
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(args, timeout)
    return subprocess.CompletedProcess(args, process.exitcode, stdout.result(), stderr.result())


def _write(end, text):
    with end, open(end.fileno(), "w", closefd=False) as stream:
        stream.write(text)


def _read(end):
    with end, open(end.fileno(), closefd=False) as stream:
        return stream.read()


def die_after(pattern, writes, number):
    """Have this process send itself a signal, once it has replaced so many files that match `pattern`."""

    def count_writes(event, args):
        nonlocal writes
        if writes == 0:
            writes = -1
            os.kill(os.getpid(), number)
        if event == "os.rename" and re.search(pattern, str(args[1])):
            writes -= 1

    sys.addaudithook(count_writes)


def _become_enso(args, cwd, env, ends, prepare):
    for number, end in enumerate(ends):
        os.dup2(end.fileno(), number)
        end.close()
    sys.stdin = open(0, closefd=False)  # noqa: SIM115 (it lasts as long as the process)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["enso", *args]

    from harness.__main__ import main

    if prepare:
        prepare()
    main()
