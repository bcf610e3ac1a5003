"""One marked passage of ours in a team's YAML file. Its first line holds a digest, so an edited one is never lost."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

import yaml

from basecoat import files
from basecoat.errors import BasecoatError, FormatError
from basecoat.model import checksum, line_end
from basecoat.repo import Repo

MAX_BYTES = 1_000_000
_PASSAGE = re.compile(r"\r?\n *# basecoat:begin (\w+)\r?\n(.*?) *# basecoat:end", re.DOTALL)


class Passage:
    """Our passage in one file, which need not exist yet. A file that we create starts as `skeleton`."""

    def __init__(self, repo: Repo, name: str, skeleton: str) -> None:
        self.root, self.name, self.skeleton = repo.root, name, skeleton
        self.path = repo.root / name
        text = files.read_inside(repo.root, name, MAX_BYTES)
        found = _PASSAGE.search(text)
        self.body = textwrap.dedent(found[2].replace("\r\n", "\n")) if found else ""
        self.is_edited = bool(found and found[1] != checksum(self.body))
        self.theirs = _PASSAGE.sub("", text) or skeleton
        """The file without the passage."""

    def find(self, *keys: str) -> tuple[yaml.Node, yaml.Node] | None:
        """Return the last of these nested keys and its value, in the last document of `theirs`."""
        documents = self._parse(self.theirs)
        pair = (documents[-1], documents[-1]) if documents else None
        for key in keys:
            if not pair or not isinstance(pair[1], yaml.MappingNode):
                return None
            pair = next((one for one in pair[1].value if one[0].value == key), None)
        return pair

    def write(self, body: str, *, after: int, margin: int = 0) -> list[str]:
        """Put the passage below the line of `theirs` that holds the position `after`. Returns the changed files."""
        if self.is_edited or self.body == body:
            return []
        newline = line_end(self.theirs)
        lines = textwrap.indent(f"# basecoat:begin {checksum(body)}\n{body}# basecoat:end", " " * margin)
        at = after + len(re.split(r"\r?\n", self.theirs[after:], maxsplit=1)[0])
        text = self.theirs[:at] + f"\n{lines}".replace("\n", newline) + self.theirs[at:]
        self._parse(text)
        files.write_atomic(self.path, text)
        return [self.name]

    def remove(self) -> list[str]:
        if not self.body:
            return []
        if self.is_edited:
            raise BasecoatError(f"basecoat's passage in {self.name} has been edited; delete it yourself")
        if self.theirs.replace("\r\n", "\n") == self.skeleton:
            files.remove(self.path, up_to=self.root)
        else:
            files.write_atomic(self.path, self.theirs)
        return [self.name]

    def _parse(self, text: str) -> list[yaml.Node]:
        with self.parsing():
            return list(yaml.compose_all(text))

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Turn a YAML error into one that names this file."""
        try:
            yield
        except (yaml.YAMLError, RecursionError) as error:
            reason = " ".join(str(error).split())
            raise FormatError(f"cannot add to {self.name}, which must be YAML in block style: {reason}") from None


def holds_one(repo: Repo, name: str) -> bool:
    """Return whether a file has a passage. One that cannot be read has none."""
    try:
        return bool(Passage(repo, name, "").body)
    except (BasecoatError, OSError):
        return False
