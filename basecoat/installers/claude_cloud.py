"""The hook that installs basecoat when a session of Claude Code on the web starts."""

import re
from contextlib import suppress

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.hosts import entries
from basecoat.installers import json_edit, source
from basecoat.installers.host_settings import MAX_BYTES
from basecoat.repo import Repo

SETTINGS = ".claude/settings.json"
_KEYS = ("hooks", "SessionStart")
_SECONDS = 300
_VENV = "~/.basecoat-cloud"


def command(url: str) -> str:
    """Return the hook's line. It holds no `$` or `"`, so that it means the same inside any shell's quotes."""
    link = f"ln -sf {_VENV}/bin/basecoat"
    steps = (
        "cd /",
        f"python3 -I -m venv {_VENV}",
        f"{_VENV}/bin/python -I -m pip install --quiet 'basecoat[syntax] @ {url}'",
        f"if printenv PATH | grep -qF ~/.local/bin; then mkdir -p ~/.local/bin && {link} ~/.local/bin/; "
        f"else {link} /usr/local/bin/; fi",
    )
    is_needed = f"printenv CLAUDE_CODE_REMOTE | grep -qx true && ! {entries.FIND_PROGRAM} >/dev/null"
    # Hooks run side by side, so the usual one has found no basecoat, and this one answers in its place.
    answer = "{ basecoat index >&2 </dev/null; basecoat hook claude; }"
    return entries.never_failing(f"{is_needed} && ({' && '.join(steps)}) >&2 </dev/null && {answer} || true")


def install(repo: Repo, given: str = "") -> list[str]:
    """Add the hook, or give it another source. Claude Code's own entries are there already."""
    before = _read(repo)
    written = _written(before)
    line = command(source.choose(given, written))
    if written:
        after = before.replace(source.named_in(written), source.named_in(line))
    else:
        after = json_edit.add(before, _KEYS, [{"hooks": [entries.handler(line, _SECONDS)]}])
    return _save(repo, before, after)


def uninstall(repo: Repo) -> list[str]:
    before = after = _read(repo)
    while found := _find(after):
        after = json_edit.remove(after, found)
    return _save(repo, before, after)


def installed(repo: Repo) -> bool:
    with suppress(BasecoatError, OSError):
        return bool(_written(_read(repo)))
    return False


def notes(repo: Repo) -> list[str]:
    return ["For the MCP tools too, install basecoat in the environment's setup script; see docs/cloud.md."]


def _read(repo: Repo) -> str:
    file = files.inside(repo.root, SETTINGS)
    with files.naming(SETTINGS):
        return files.read_or_empty(file, MAX_BYTES)


def _save(repo: Repo, before: str, after: str) -> list[str]:
    if after == before:
        return []
    files.write_atomic(repo.root / SETTINGS, after)
    return [SETTINGS]


def _written(text: str) -> str:
    """Return the part of our hook's line that names the source, or "" if there is no such hook."""
    found = re.search(rf"{re.escape(_VENV)}/bin/python [^&]*", text)
    return found[0] if found else ""


def _find(text: str) -> json_edit.Keys:
    """Return the keys of our hook, or none."""
    if _written(text):
        for i, group in enumerate(json_edit.load(text)["hooks"]["SessionStart"]):
            for j, hook in enumerate(group.get("hooks", [])):
                if _written(str(hook)):
                    return (*_KEYS, i, "hooks", j)
    return ()
