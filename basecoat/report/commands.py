"""The commands that the report offers. Each works as pasted, in any folder of any clone."""

import re
import shlex
from collections.abc import Sequence

PRIVATE_REPORT = "basecoat report --private --open"

_ROOT = '"$(git rev-parse --show-toplevel)"/'
_PLAIN = re.compile(r"[\w./:@=+-]+")


def command(*words: str) -> str:
    """Return a basecoat command with these arguments."""
    return " ".join(["basecoat", *map(_quoted, words)])


def adopt(path: str) -> str:
    """Return the command that shows what adopting a file would move."""
    return f"basecoat adopt {_from_root(path)} --move --dry-run"


def lookup(query: str, *options: str) -> str:
    """Return the command that searches without counting a use."""
    return command("lookup", "--no-count", *options, "--", query)


def sql(query: str) -> str:
    """Return the command that runs a query of ours, in which nothing is special between double quotes."""
    return f'basecoat session sql "{query}"'


def sessions_with(path: str) -> str:
    """Return the command that lists the sessions that touched a file."""
    return f"basecoat session list --file {_from_root(path)}"


def cite_only(id: str, citations: Sequence[str]) -> str:
    """Return the command that confirms a memory and leaves it these citations."""
    options = [f"--cite={_quoted(one) if '://' in one else _from_root(one)}" for one in citations]
    return " ".join([command("edit", id, "--revalidate"), *(options or ["--cite="])])


def _from_root(path: str) -> str:
    """Return a path that does not depend on the current folder, and does not show where this clone is."""
    return _ROOT + _quoted(path)


def _quoted(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else shlex.quote(word)
