"""Looking up when a name went, and what it has been renamed to since."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property

from basecoat.check.drift.present import Paths
from basecoat.check.drift.removals import Removal

_MAX_RENAMES = 10
_SURE_SHARE = 0.75


class Past:
    """A list of removals, the newest first, found by name."""

    def __init__(self, removals: list[Removal]) -> None:
        self._files = [removal for removal in removals if removal.kind == "file"]
        self._latest: dict[tuple[str, str], Removal | None] = {(one.kind, one.name): one for one in reversed(removals)}
        self.paths = Paths(removal.name for removal in self._files)

    def find(self, kind: str, name: str) -> Removal | None:
        """Return the latest removal of a name. For a folder, that is when its last file went."""
        if kind == "folder" and (kind, name) not in self._latest:
            self._latest[kind, name] = self._folder(name)
        return self._latest.get((kind, name))

    def find_path(self, path: str) -> Removal | None:
        return self.find("file", path) or self.find("folder", path)

    def follow(self, removal: Removal, exists: Callable[[str], bool]) -> Removal:
        """Return a removal with today's name as its successor, through any number of renames, or with none."""
        step: Removal | None = removal
        sure = True
        for _ in range(_MAX_RENAMES):
            if step is None or not step.successor:
                break
            sure = sure and step.sure
            if exists(step.successor):
                return removal._replace(successor=step.successor, sure=sure)
            step = self.find(removal.kind, step.successor)
        return removal._replace(successor="", sure=False)

    @cached_property
    def _by_top_folder(self) -> dict[str, list[Removal]]:
        grouped = defaultdict(list)
        for removal in self._files:
            grouped[removal.name.partition("/")[0]].append(removal)
        return grouped

    def _folder(self, folder: str) -> Removal | None:
        """Return a folder's removal. It was renamed if most of its last files went to the same place in another."""
        nearby = self._by_top_folder[folder.partition("/")[0]]
        inside = [removal for removal in nearby if removal.name.startswith(f"{folder}/")]
        if not inside:
            return None
        last = [removal for removal in inside if removal.commit == inside[0].commit]
        targets: Counter[str] = Counter()
        for removal in last:
            tail = removal.name.removeprefix(folder)
            if removal.successor.endswith(tail):
                targets[removal.successor.removesuffix(tail)] += 1
        successor = next((target for target, count in targets.items() if 2 * count > len(last)), "")
        sure = targets[successor] >= _SURE_SHARE * len(last)
        return Removal("folder", folder, successor=successor, sure=sure, commit=inside[0].commit)
