"""Which files a host reaches from its instruction files: those above the current folder, and `@path` imports."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError

DEPTH = 5


def down_to(root: Path, cwd: Path, name: str) -> list[str]:
    """A file name in each folder from the root down to the current one."""
    parts = cwd.relative_to(root).parts
    return ["/".join((*parts[:depth], name)) for depth in range(len(parts) + 1)]


def followed(root: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """The paths that exist, what they link to, and all that they import."""
    found: dict[str, None] = {}
    for _ in range(DEPTH):
        new = [path for path in paths if path not in found and os.path.isfile(root / path)]
        found |= dict.fromkeys(new)
        paths = [target for path in new for target in _targets(root, path)]
    return tuple(found)


def _targets(root: Path, path: str) -> list[str]:
    with suppress(OSError, BasecoatError):
        # This retraces what the host has loaded, and keeps only paths, so git need not be asked about a link.
        file = root / path
        targets = [str(files.resolve(root, path))]
        if "@" in (text := files.read_text(file)):
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
            targets += [os.path.join(file.parent, name) for name in re.findall(r"(?<![^\s\ufeff])@(\S+)", prose)]
        return [os.path.relpath(target, root).replace(os.sep, "/") for target in targets]
    return []
