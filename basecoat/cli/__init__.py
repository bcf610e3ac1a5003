"""The command line: how a command is started, and the one place where failures become exit codes."""

import errno
import io
import os
import sys

from basecoat.cli import output
from basecoat.errors import BasecoatError, UsageError

_FIXES: dict[int | None, str] = {
    errno.ENOSPC: "; free some space, then run this again",
    **dict.fromkeys((errno.EACCES, errno.EROFS), "; this command needs access there: check its permissions"),
}


def main(args: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        _run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (BasecoatError, OSError) as error:
        fix = _FIXES.get(error.errno, "") if isinstance(error, OSError) else ""
        output.note(f"error: {error}{fix}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if str(error) == "Query interrupted":  # What DuckDB makes of Ctrl-C.
            raise KeyboardInterrupt from None
        from basecoat.cli import crash

        output.note(f"error: {crash.report(error, ''.join(args[:1]))}", "red")
        sys.exit(3)


def _run(args: list[str]) -> None:
    """Run a command. Loading Typer is a quarter of a lookup's time, so it is left out where nothing needs parsing."""
    command, *words = args or [""]
    is_plain_lookup = command == "lookup" and all(word == "--json" or not word.startswith("-") for word in words)
    if is_plain_lookup or args == ["maintain"]:
        from basecoat.cli import direct

        if is_plain_lookup:
            direct.lookup(words)
        else:
            direct.maintain()
    else:
        from basecoat.cli import commands

        commands.build(command)(args, prog_name="basecoat")
