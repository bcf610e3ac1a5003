"""When its own host loads an instruction file. What is adopted from the file never reaches further."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from basecoat.errors import BasecoatError
from basecoat.hosts.instructions import Tree
from basecoat.library import frontmatter, globs, sources

_FOLDER_FILES = (*sources.FOLDER_RULES, "claude.local.md", ".cursorrules")
_GLOB_KEYS = ("applyto", "paths", "globs", "filematchpattern")
_ALWAYS = ("always", "always_on", "true")
_ON_REQUEST = ("manual", "auto", "model_decision")
_ON_REQUEST_FOLDER = re.compile(r"(?:^|/)\.[a-z]+/(?:commands|hooks|prompts|skills|workflows)/")
_SAMPLE_FOLDER = re.compile(r"(?:^|/)_*(?:fixtures|node_modules|templates|testdata|third_party|vendor)_*/[^/]+/")
"""A file right inside such a folder says how to work there. One further down is among its contents."""


class Scope(NamedTuple):
    """No globs means all files. `fixed` says why no memory could keep the file's conditions, if none could."""

    globs: tuple[str, ...] = ()
    fixed: str = ""
    is_on_request: bool = False


class Scopes:
    """The scopes of a repository's files. One that an instruction file links to or imports loads wherever that does."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        tree = Tree(root)
        self._borrowed: dict[str, list[Scope]] = defaultdict(list)
        for path in filter(sources.is_instruction_file, paths):
            others = {tree.real(loaded) for loaded in tree.with_imports([path])} - {path}
            if not others:
                continue
            with suppress(BasecoatError):  # A file with a broken header lends no scope.
                scope = scope_of(path, tree.text(path))
                for other in others:
                    self._borrowed[other].append(scope)

    def of(self, path: str, text: str) -> Scope:
        """Return the widest scope in which any host loads a file, unless its own header sets one."""
        own = scope_of(path, text)
        loading = [scope for scope in self._borrowed.get(path, ()) if not scope.fixed]
        if not loading or _has_scope_header(text):
            return own
        if sources.is_instruction_file(path) and not own.fixed:
            loading.append(own)
        if not all(scope.globs for scope in loading):
            return Scope()
        return Scope(tuple(dict.fromkeys(glob for scope in loading for glob in scope.globs)))


def scope_of(path: str, text: str) -> Scope:
    """Return the scope of the file at a repository-relative path, from its place and its header."""
    header = frontmatter.parse(text).data
    folder, _, name = path.rpartition("/")
    listed = _globs(header)
    if _ON_REQUEST_FOLDER.search(path) or _is_on_request(name.lower(), header, has_globs=bool(listed)):
        return Scope(fixed="its host loads it only on request", is_on_request=True)
    if _SAMPLE_FOLDER.search(path):
        return Scope(fixed="a template, a test's input or another project's file", is_on_request=True)
    if globs.is_always(listed) or _mode(header) in _ALWAYS:
        listed = ()
    base = _base(folder, name.lower())
    if base:
        listed = tuple(_under(base, glob) for glob in listed or ("**",))
    return Scope(listed, "its header keeps it from some agents" if header.get("excludeagent") else "")


def _has_scope_header(text: str) -> bool:
    header = frontmatter.parse(text).data
    return bool(_globs(header) or header.get("excludeagent"))


def _globs(header: Mapping[str, Any]) -> tuple[str, ...]:
    found = globs.split(next((header[key] for key in _GLOB_KEYS if header.get(key)), ()))
    return tuple(glob.removeprefix("./") for glob in found)


def _mode(header: Mapping[str, Any]) -> str:
    """Return the value of Kiro's `inclusion`, Windsurf's `trigger` or Cursor's `alwaysApply`."""
    return str(header.get("inclusion") or header.get("trigger") or header.get("alwaysapply") or "").lower()


def _is_on_request(name: str, header: Mapping[str, Any], *, has_globs: bool) -> bool:
    mode = _mode(header)
    if mode in _ALWAYS or mode in _ON_REQUEST:
        return mode in _ON_REQUEST
    return not has_globs and (name.endswith((".mdc", ".instructions.md")) or mode in ("filematch", "glob"))


def _base(folder: str, name: str) -> str:
    """Return the folder that a nested file speaks for: its own, or the one that holds its host's folder."""
    if "/." in f"/{folder}":
        above, _, hidden = f"/{folder}".rpartition("/.")
        if hidden.partition("/")[0] in ("claude", "clinerules", "cursor", "gemini", "kiro", "windsurf"):
            return above.lstrip("/")
    return folder if name in _FOLDER_FILES else ""


def _under(base: str, glob: str) -> str:
    if glob.startswith("!"):
        return glob
    anywhere = "" if "/" in glob or glob == "**" else "**/"
    return glob if glob.startswith(f"{base}/") else f"{globs.literal(base)}/{anywhere}{glob}"
