"""What a host loads by itself, and must therefore not be sent again."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.hosts import Host
from basecoat.repo import Repo


class Native:
    """With no host, nothing is loaded. `agent` is the running agent's file, and `read` the files in play."""

    def __init__(self, repo: Repo, host: Host | None, agent: str = "", read: Iterable[str] = ()) -> None:
        self.repo, self.host, self.agent, self.read = repo, host, agent, read

    def loads(self, path: str) -> bool:
        return any(path.startswith(place) if place.endswith("/") else path == place for place in self._places)

    def knows_agent(self, path: str) -> bool:
        return self.host is not None and path.startswith(self.host.agents)

    def has_memory(self, id: str) -> bool:
        """Whether a memory was compiled into something that is loaded now."""
        return id in self._compiled

    def has_invariants(self) -> bool:
        """Hosts send an agent's body but not its header, so its invariants arrive only once they are compiled."""
        return self.knows_agent(self.agent) and bool(_generated(self.repo.root, self.repo.root / self.agent))

    @cached_property
    def _places(self) -> set[str]:
        if self.host is None:
            return set()
        root = self.repo.root
        folders = {self.repo.cwd, *((root / path).parent for path in self.read if self.host.descends)}
        places = {place for folder in folders for place in self.host.loads(root, folder)}
        links = [os.path.realpath(root / place) for place in places if os.path.islink(root / place)]
        for link in links:
            target = Path(os.path.relpath(link, root)).as_posix()
            places.add(f"{target}/" if os.path.isdir(link) else target)
        return places

    @cached_property
    def _compiled(self) -> set[str]:
        root = self.repo.root
        paths = [root / self.agent] if self.knows_agent(self.agent) else []
        for place in self._places:
            if not place.endswith("/"):
                paths.append(root / place)
            elif self.read:
                paths += (root / place).glob("memory-*.instructions.md")
            else:
                paths += [root / place / f"memory-{name}.instructions.md" for name in ("index", "everywhere")]
        text = "".join(_generated(root, path) for path in paths)
        return set(re.findall(r"(?m)([^\s(|]+)(?:\)| *\|)\s*$", text)) if text else set()


def _generated(root: Path, path: Path) -> str:
    with suppress(OSError, BasecoatError):
        if path.is_file():
            text = files.read_text(files.resolve(root, path))
            return text.partition("<!-- basecoat:begin")[2].partition("<!-- basecoat:end")[0]
    return ""
