"""Adding our passage to one git hook's script, and taking it out again byte for byte.

A shell script gets the passage at its top. Any other hook, or a link, moves to a twin of the hooks folder, and our
script calls it there. The twin is as deep as the original and links to the same neighbours, so the hook keeps its name
and every relative path.
"""

import os
import re
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.templating import render

_PASSAGE = re.compile(rb"(?ms)^# basecoat:begin\r?\n.*?^# basecoat:end\r?\n")
_SHELL = re.compile(rb"#![^\n]*\b(?:sh|bash|dash|ksh|zsh)\b[^\n]*\n")
_FIRST_LINE = b"#!/bin/sh\n"
_NOTHING_ELSE = b"# basecoat created this file. Your own commands can follow.\n"
_KEPT = ".before-basecoat"


def read(hook: Path) -> bytes:
    """Return the script's bytes. A link's target is somebody else's file, so a link has none."""
    return hook.read_bytes() if hook.is_file() and not hook.is_symlink() else b""


def has_passage(hook: Path) -> bool:
    return bool(_PASSAGE.search(read(hook)))


def add(hook: Path, passage: bytes, *, run_by_sh: bool = False) -> None:
    """Put our passage into a hook. With `run_by_sh`, it is a shell script whatever its first line and permissions."""
    before = read(hook)
    shell = _SHELL.match(before)
    found = _PASSAGE.search(before)
    if found:
        after = before[: found.start()] + passage + before[found.end() :]
    elif not os.path.lexists(hook):
        after = _FIRST_LINE + passage + _NOTHING_ELSE
    elif shell and (run_by_sh or os.access(hook, os.X_OK)):
        after = shell[0] + passage + before[shell.end() :]
    elif run_by_sh and not hook.is_symlink():
        after = passage + before
    else:
        _set_aside(hook)
        after = _FIRST_LINE + passage + _caller(hook)
    if after != before:
        files.write_atomic(hook, after, mode=0o777)


def remove(hook: Path) -> None:
    rest, found = _PASSAGE.subn(b"", read(hook))
    if not found:
        return
    body = rest.replace(b"\r\n", b"\n").removeprefix(_FIRST_LINE)
    if body == _NOTHING_ELSE:
        hook.unlink()
    elif body == _caller(hook):
        _bring_back(_twin(hook) / hook.stem, hook)
        _tidy(_twin(hook))
    elif body == _old_caller(hook):
        _bring_back(hook.with_suffix(_KEPT), hook)
    else:
        files.write_atomic(hook, rest)


def calls_renamed_hook(hook: Path) -> bool:
    """Return whether this is 0.1.0's script, which called the hook that was there under another name."""
    return read(hook).endswith(_old_caller(hook)) and os.path.lexists(hook.with_suffix(_KEPT))


def _twin(hook: Path) -> Path:
    return Path(os.path.realpath(hook.parent) + _KEPT)


def _set_aside(hook: Path) -> None:
    twin = _twin(hook)
    kept, rules = twin / hook.name, twin / ".gitignore"
    if twin.is_symlink() or rules.is_symlink() or (os.path.lexists(kept) and not _is_neighbour(kept)):
        raise BasecoatError(f"{hook} cannot be kept, as {twin} is already in use; move that folder away")
    # Where the hooks are committed, the kept ones must be too, and the links must not.
    files.write_atomic(rules, (read(rules) or b"*\n!/.gitignore\n") + f"!/{hook.name}\n".encode())
    os.replace(hook, kept)


def _bring_back(kept: Path, hook: Path) -> None:
    if os.path.lexists(kept):
        os.replace(kept, hook)
    else:
        hook.unlink()


def _is_neighbour(file: Path) -> bool:
    """Return whether this is one of the links that our script makes in the twin folder."""
    beside = f"../{file.parent.name.removesuffix(_KEPT)}/{file.name}"
    return file.is_symlink() and os.readlink(file).startswith((beside, f"../{file.parent.name}/"))


def _tidy(twin: Path) -> None:
    """Delete the twin folder once it holds no hook."""
    if twin.is_symlink() or not twin.is_dir():
        return
    entries = list(twin.iterdir())
    if all(entry.name == ".gitignore" or _is_neighbour(entry) for entry in entries):
        for entry in entries:
            entry.unlink()
        twin.rmdir()


def _caller(hook: Path) -> bytes:
    return render("hosts/call-kept-hook.sh.j2", name=hook.stem, suffix=_KEPT).encode()


def _old_caller(hook: Path) -> bytes:
    kept = f'"$(dirname "$0")/{hook.stem}{_KEPT}"'
    return f'if [ -x {kept} ]; then exec {kept} "$@"; fi\n'.encode()
