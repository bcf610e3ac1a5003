"""What hooks remember of a conversation: which events came, and what is in each agent's context.

It is one append-only file of ids and checksums, never text. Hooks that run at once agree without a lock: each appends
its claim and reads the file back, and the earlier line wins.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from basecoat import state
from basecoat.repo import Repo

KEPT_SECONDS = 90 * 86400
_SAME_ANSWER_SECONDS = 3


class Log:
    """A subagent has a context of its own within its parent's conversation."""

    def __init__(self, repo: Repo, session: str, subagent: str = "") -> None:
        self.repo, self.session = repo, session
        self.path = state.HOOK_LOG.path(repo, state.key(session))
        self.context = state.key(subagent) if subagent else "main"
        self.writable = True
        self._text = ""

    def arrive(self, event: str, route: str) -> bool:
        """Whether an event is new. It may happen again, but each time it comes once by every route (installed host)."""
        before = self._append("event", event, route)
        routes = [line.partition("\t")[0] for line in before.split(f"\nevent\t{event}\t")[1:]]
        return all(routes.count(other) <= routes.count(route) for other in set(routes))

    def given(self) -> set[str]:
        """The keys of what is in the context."""
        return self._held(self._text)

    def claim(self, keys: Sequence[str], *, lent: bool = False) -> set[str]:
        """Note that these enter the context, if `lent` only until a resume. Returns those not claimed before."""
        verb = "lend" if lent else "give"
        return set(keys) - self._held(self._append(verb, self.context, *keys)) if keys else set()

    def owe(self, *keys: str) -> None:
        """Keep something for the next event that can carry it."""
        if keys:
            self._append("owe", self.context, *keys)

    def owed(self) -> list[str]:
        given = self.given()
        return [key for key in dict.fromkeys(self._keys("owe", self._text)) if key not in given]

    def reset(self) -> None:
        """The context was compacted or cleared."""
        self._append("reset", self.context)

    def resume(self) -> None:
        self._append("resume")

    def answered(self) -> None:
        self._append("answered", str(int(time.time())))

    def inherit(self, last_answer: float) -> None:
        """A fork holds what its parent did. A host names no parent, so it is the session that last answered then."""
        parents = []
        for path in state.HOOK_LOG.paths(self.repo):
            if path.stat().st_mtime >= last_answer - _SAME_ANSWER_SECONDS:
                text = path.read_bytes().decode(errors="surrogateescape")
                when = text.rpartition("\nanswered\t")[2].partition("\t")[0]
                if when.isdecimal() and abs(int(when) - last_answer) <= _SAME_ANSWER_SECONDS:
                    parents.append(text)
        if len(parents) == 1:
            self.claim(sorted(self._held(parents[0])))

    def mark(self, name: str) -> None:
        self._append("mark", name)

    def marks(self, name: str) -> int:
        return self._text.count(f"\nmark\t{name}\t")

    def _held(self, text: str) -> set[str]:
        return {*self._keys("give", text), *self._keys("lend", text.rpartition("\nresume\t")[2])}

    def _keys(self, verb: str, text: str) -> Iterator[str]:
        for line in text.rpartition(f"\nreset\t{self.context}\t")[2].split(f"\n{verb}\t{self.context}\t")[1:]:
            for key in line.partition("\n")[0].split("\t")[:-1]:
                yield key.replace("\0t", "\t").replace("\0n", "\n")

    def _append(self, *fields: str) -> str:
        """Returns the log before this line. On a disk that takes no more, the line lasts only for this process."""
        ending = os.urandom(6).hex()
        line = "\n" + "\t".join(field.replace("\t", "\0t").replace("\n", "\0n") for field in (*fields, ending))
        data = line.encode(errors="surrogateescape")
        try:
            if not self.path.parent.is_dir():
                state.HOOK_LOG.prepare(self.repo, state.key(self.session))
            with open(self.path, "a+b") as file:
                file.write(data)
                file.seek(0)
                self._text = file.read().decode(errors="surrogateescape")
        except OSError:
            if self.writable:
                with suppress(OSError):
                    self._text = self.path.read_bytes().decode(errors="surrogateescape")
            self.writable = False
            self._text += line
        return self._text.partition(line)[0]


def prune(repo: Repo) -> None:
    for path in state.HOOK_LOG.paths(repo):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()
                path.parent.rmdir()
