"""Stands in for the `basecoat` program: has the warm process of `forking.py` run the command on this one's streams.

It starts in a few milliseconds, as long as it imports only what is built into the interpreter.
"""

import _signal
import _socket
import marshal
import posix
import sys


def start(address, job, streams):
    """Have a job started on these three descriptors. Returns the connection, and the id of the job's process."""
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(address)
    numbers = b"".join(number.to_bytes(4, sys.byteorder) for number in streams)
    connection.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    connection.sendall(marshal.dumps(job))
    return connection, _number(connection)


def wait(connection):
    """Return the job's exit status, or minus the signal that ended it."""
    try:
        return _number(connection)
    finally:
        connection.close()


def _number(connection):
    return int(connection.recv(16, _socket.MSG_WAITALL))


def main(address):
    job = {"cwd": posix.getcwd(), "args": sys.argv[1:], "env": dict(posix.environ)}
    connection, process = start(address, job, (0, 1, 2))
    for signal in (_signal.SIGINT, _signal.SIGTERM):
        _signal.signal(signal, lambda number, _: posix.kill(process, number))
    code = wait(connection)
    posix._exit(code if code >= 0 else 128 - code)
