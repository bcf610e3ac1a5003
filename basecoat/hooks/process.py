"""`basecoat hook HOST [EVENT]`. Whatever happens, it exits 0 and prints one JSON object or nothing."""

import gc
import os
import sys
from typing import NoReturn

from basecoat.hooks import complain

MAX_BYTES = 64_000_000


def main(args: list[str]) -> NoReturn:
    # The process lives for some milliseconds: collecting garbage and tearing down would be a fifth of them.
    gc.disable()
    answer = ""
    try:
        if not args or sys.stdin.isatty():
            raise ValueError("a host runs this as `basecoat hook HOST`, with an event on standard input")
        from basecoat.hooks.respond import respond  # Here, so that a broken install exits 0 too.

        data = sys.stdin.buffer.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"the event is over the limit of {MAX_BYTES // 1_000_000} MB")
        event = args[1] if len(args) > 1 else ""
        answer = respond(args[0], event, data)
    except BaseException as error:
        complain(error)
    if not answer and args[:1] == ["gemini"]:
        answer = "{}"  # Gemini CLI shows standard error to the user when there is no other output.
    try:
        sys.stdout.write(answer)
        sys.stdout.flush()
    finally:
        if "atexit" in sys.modules:
            sys.modules["atexit"]._run_exitfuncs()
        os._exit(0)
