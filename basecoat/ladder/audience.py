"""The hosts that a repository is compiled for, and the files that reach them. No host is given the same text twice."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from basecoat import files, git, hosts
from basecoat.errors import BasecoatError
from basecoat.hosts import Host
from basecoat.hosts.entries import is_from_first_release, is_marked
from basecoat.hosts.instructions import Tree
from basecoat.library import blocks
from basecoat.model import choice
from basecoat.repo import Repo

AGENTS_MD = "AGENTS.md"
FALLBACK = "copilot"
"""The host that is compiled for unasked, since its code review and its cloud agent need no installing."""
UPGRADED = "0.2.0"
"""The oldest version that compiles for each host."""

_HOSTS = [hosts.get(name) for name in hosts.NAMES]
_HOOK_FILES = {host.name: host.entries()[0].file for host in _HOSTS}
PLACES = tuple(dict.fromkeys(place for host in _HOSTS for place in (host.rules, *host.spare_rules)))
"""Each file and `folder/` in which some host is given generated text."""
EVIDENCE = tuple(dict.fromkeys([*_HOOK_FILES.values(), *(path for host in _HOSTS for path in host.root_files)]))
"""The only files that decide where text goes. The commit hook checks out no others."""


class _SharedTree(Tree):
    """The files that every clone has: none that git ignores, and none of the user's. `coming` ones count as there."""

    def __init__(self, root: Path, present: Collection[str], coming: Collection[str] = ()) -> None:
        super().__init__(root)
        self.present, self.coming = present, coming

    def has(self, path: str) -> bool:
        return path in self.present or path in self.coming

    def text(self, path: str) -> str:
        with suppress(OSError, BasecoatError):
            if path in self.present:
                return blocks.strip(files.read_text(files.inside(self.root, path)))
        return ""

    def user_text(self, file: Path) -> str:
        return ""


class Audience:
    """Works out where generated text has to go, so that each host loads it once.

    `named` are the hosts in `compile.hosts`, or else those whose hooks are installed. `awaits_upgrade` is set while
    some hooks are 0.1.0's: a teammate may still run that version, which would undo any layout but its own.
    """

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        found = [path for path in EVIDENCE if (repo.root / path).is_file()]
        self._present = set(found) - set(git.ignoring(repo.root, found) if found else ())
        self._tree = _SharedTree(repo.root, self._present)
        chosen = [choice("host for `compile.hosts`", name, hosts.NAMES) for name in repo.settings["compile.hosts"]]
        installed = [name for name, file in _HOOK_FILES.items() if is_marked(self._tree.text(file))]
        self.with_old_hooks = [name for name in installed if is_from_first_release(self._tree.text(_HOOK_FILES[name]))]
        self.awaits_upgrade = bool(self.with_old_hooks) and not repo.settings.asks_for(UPGRADED)
        if self.awaits_upgrade:
            installed = []
        self.named = [host for host in _HOSTS if host.name in (chosen or installed)]
        self._readers = self.named if chosen else [*self.named, hosts.get(FALLBACK)]

    @cached_property
    def for_every_request(self) -> list[str]:
        """The files and `folders/` that get what every request should have."""
        # A host that reads only one file has no other choice, so it goes first.
        readers = sorted(self._readers, key=lambda host: host.rules.endswith("/"))
        return self._cover(readers, [AGENTS_MD] if self.repo.settings["compile.agents_md"] else [])

    @cached_property
    def for_paths(self) -> list[str]:
        """The `folders/` that get the rules for some files only."""
        places = self._cover([host for host in self._readers if host.rules.endswith("/")], [])
        return [place for place in places if place.endswith("/")]

    def leaves_out_review(self, places: Sequence[str]) -> bool:
        """Return whether Copilot's agents get this text from another host's folder, which its code review ignores."""
        fallback = hosts.get(FALLBACK)
        # VS Code is not known to pass over a file that is marked as for the review alone.
        if fallback not in self._readers or hosts.get("vscode") in self.named:
            return False
        folders = [place for place in places if place.endswith("/")]
        is_own = self._tree.real(fallback.rules) in map(self._tree.real, folders)
        return not is_own and bool(self._loaded(fallback, folders))

    def shares_a_reader(self, place: str, other: str) -> bool:
        """Return whether some host loads both places."""
        return any(self._loaded(host, [place, other]) == 2 for host in self._readers)

    def hand_written(self, place: str) -> str:
        """Return what people wrote in the instruction files that the readers of a place load too."""
        readers = [host for host in self._readers if self._loaded(host, [place])]
        paths = {path for host in readers for path in host.loads(self._tree, "")}
        return "\n".join(map(self._tree.text, sorted(paths)))

    def _cover(self, readers: Sequence[Host], places: list[str]) -> list[str]:
        """Add each reader's own place, unless it has one already or another host would then load two."""
        for host in readers:
            for place in (host.rules, *host.spare_rules):
                more = [*places, place]
                if self._loaded(host, places) or self._hides(host, place):
                    continue
                if all(self._loaded(other, more) <= 1 for other in self.named):
                    places = more
        return places

    def _hides(self, host: Host, place: str) -> bool:
        """Return whether a new file at a place would keep a host from loading one that it loads now."""
        after = host.loads(_SharedTree(self.repo.root, self._present, [place]), "")
        return any(path in self._present and path not in after for path in host.loads(self._tree, ""))

    def _loaded(self, host: Host, places: Sequence[str]) -> int:
        """Return how many of these places a host would load."""
        tree = _SharedTree(self.repo.root, self._present, places)
        reached = set(map(tree.real, host.loads(tree, "")))
        return sum(tree.real(place) in reached for place in places)
