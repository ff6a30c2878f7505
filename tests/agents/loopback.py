"""Started inside a new network namespace: `loopback.py CHANNEL PORT COMMAND...`.

Brings loopback up, hands a socket that listens on it to the test outside, and becomes the command.
"""

import os
import socket
import subprocess
import sys

channel, port, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True, env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"})
with socket.socket(fileno=int(channel)) as outside, socket.create_server(("127.0.0.1", int(port))) as server:
    socket.send_fds(outside, [b"."], [server.fileno()])
os.execvp(command[0], command)
