"""A working tree's instruction files and settings, as a host finds them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from basecoat import files, markdown
from basecoat.errors import BasecoatError, FormatError

IMPORT_DEPTH = 5


class Tree:
    """The files of a working tree, by their paths from its root.

    Their text has not been scanned. It serves to tell what a host has loaded already, and must never be shown.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

    def has(self, path: str) -> bool:
        return os.path.isfile(self.root / path)

    def text(self, path: str) -> str:
        """Return a file's text, or "" if it is missing, unreadable or outside the repository."""
        with suppress(OSError, BasecoatError):
            if self.has(path):
                return files.read_text(files.resolve(self.root, path))
        return ""

    def user_text(self, file: Path) -> str:
        """Return the text of one of the user's own files, or "" if it is missing or unreadable."""
        with suppress(OSError, BasecoatError):
            if file.is_file():
                return files.read_text(file)
        return ""

    def real(self, path: str) -> str:
        """Return where a file or a `folder/` is once links are followed."""
        target = self._relative(os.path.realpath(self.root / path))
        return f"{target}/" if path.endswith("/") else target

    def with_imports(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return the paths that exist, and all that they import with `@path`."""
        found: dict[str, None] = {}
        for _ in range(IMPORT_DEPTH):
            new = [path for path in paths if path not in found and self.has(path)]
            found |= dict.fromkeys(new)
            paths = [imported for path in new for imported in self._imports(path)]
        return tuple(found)

    def _imports(self, path: str) -> list[str]:
        text = self.text(path)
        if "@" not in text:
            return []
        prose = markdown.without_code(text)
        folder = (self.root / path).parent
        return [self._relative(os.path.join(folder, name)) for name in re.findall(r"(?<![^\s\ufeff])@(\S+)", prose)]

    def _relative(self, path: str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")


def down_to(folder: str, name: str) -> list[str]:
    """Return a file name in the root and in each folder down to this one. The root itself is the folder ""."""
    parts = folder.split("/") if folder else []
    return ["/".join((*parts[:depth], name)) for depth in range(len(parts) + 1)]


def listed_in(settings: str, *keys: str) -> list[str]:
    """Return the string or strings under these keys of a JSON settings file. Anything malformed gives none."""
    if keys[-1] not in settings:
        return []
    from basecoat import jsonc  # Few settings have these keys, and every hook loads this module.

    try:
        value = jsonc.load(settings)
        for key in keys:
            value = value[key]
    except (FormatError, KeyError, TypeError):
        return []
    values = value if isinstance(value, list) else [value]
    return [one for one in values if isinstance(one, str)]
