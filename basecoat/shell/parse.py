"""Turn a line of shell into the simple commands that it runs."""

from functools import lru_cache

from basecoat.shell.command import Command


@lru_cache(maxsize=16)
def commands(line: str) -> tuple[Command, ...]:
    """Return the commands in a line, in order. Quoted data, here-documents and comments hold none.

    Broken shell gives what can be made out. Nothing is found past the limits in `walker`.
    """
    from basecoat.shell.walker import Walker  # Many hooks never parse.

    walker = Walker()
    walker.read(line, hidden=False)
    return tuple(walker.found)
