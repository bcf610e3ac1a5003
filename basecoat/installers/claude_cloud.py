"""The hook that installs basecoat when a session of Claude Code on the web starts."""

import re
from contextlib import suppress

from basecoat import files, jsonc
from basecoat.errors import BasecoatError
from basecoat.hosts import entries
from basecoat.installers import source
from basecoat.installers.settings_files import MAX_BYTES, SettingsFile
from basecoat.repo import Repo

SETTINGS = ".claude/settings.json"
_EVENT = "SessionStart"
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
    file = SettingsFile(repo, SETTINGS, SETTINGS)
    before = file.text or ""
    written = _written(before)
    old_url = source.named_in(written)
    url = source.choose(given, written)
    if not written:
        entry = _entry(url)
        file.text = jsonc.add(before, entry.keys, entry.value)
    elif old_url:
        file.text = before.replace(written, written.replace(old_url, url))
    elif given:
        raise BasecoatError(f"basecoat's cloud hook in {SETTINGS} has been edited; change its source yourself")
    return _save(file)


def uninstall(repo: Repo) -> list[str]:
    file = SettingsFile(repo, SETTINGS, SETTINGS)
    if file.text and _written(file.text):
        for keys, hook in reversed(file.find(_entry(""))):
            if _written(str(hook)):
                file.text = jsonc.remove(file.text, keys)
    return _save(file)


def installed(repo: Repo) -> bool:
    with suppress(BasecoatError, OSError):
        return bool(_written(files.read_inside(repo.root, SETTINGS, MAX_BYTES)))
    return False


def notes(repo: Repo) -> list[str]:
    return ["For the MCP tools too, install basecoat in the environment's setup script; see docs/hosts.md."]


def _entry(url: str) -> entries.Entry:
    return entries.hook(SETTINGS, _EVENT, {"hooks": [entries.handler(command(url), _SECONDS)]})


def _save(file: SettingsFile) -> list[str]:
    if file.text == file.before:
        return []
    file.save()
    return [SETTINGS]


def _written(text: str) -> str:
    """Return the part of our hook's line that names the source, or "" if there is no such hook."""
    found = re.search(rf"{re.escape(_VENV)}/bin/python [^&]*", text)
    return found[0] if found else ""
