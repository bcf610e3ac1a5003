"""What hooks remember of a conversation: which events came, how far each agent is, and what is in its context.

It is one append-only file of ids, paths and checksums, never text. Hooks that run at once agree without a lock: each
appends its claim and reads the file back, and the earlier line wins.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from basecoat import state
from basecoat.repo import Repo

KEPT_SECONDS = 90 * 86400
_SAME_ANSWER_SECONDS = 3
_MAIN = "main"


class Context:
    """What one agent held between two compactions, and how many `requests` it made.

    `given` has the keys of each message, with the number of requests that were made before it.
    """

    def __init__(self) -> None:
        self.requests = 0
        self.given: list[tuple[int, list[str]]] = []


class Log:
    """One conversation's log, as one agent sees it. Each subagent has a context of its own in its parent's log."""

    def __init__(self, repo: Repo, session: str, subagent: str = "") -> None:
        self.repo, self.session = repo, session
        self.path = state.HOOK_LOG.path(repo, state.key(session))
        self.context = state.key(subagent) if subagent else _MAIN
        self.writable = True
        self._text = self._owed_in = ""
        self._owed: list[str] = []

    def arrive(self, event: str, route: str) -> bool:
        """Note an event, and return whether this is its first arrival.

        A host may run the hooks that were installed for several hosts, so one event can arrive once by each `route`.
        An equal event counts as new when it comes again by the same route.
        """
        before = self._append("event", event, route)
        routes = [line.partition("\t")[0] for line in before.split(f"\nevent\t{event}\t")[1:]]
        return all(routes.count(other) <= routes.count(route) for other in set(routes))

    def read(self) -> None:
        """Read the log without adding to it. Adding a line reads it too."""
        with suppress(OSError):
            self._text = self.path.read_bytes().decode(errors="surrogateescape")

    def given(self) -> set[str]:
        """Return the keys of what is in the context."""
        return self._held(self._text)

    def claim(self, keys: Sequence[str], *, lent: bool = False) -> set[str]:
        """Note that these enter the context, if `lent` only until a resume. Returns those not claimed before."""
        if not keys:
            return set()
        before = self._append("lend" if lent else "give", self.context, *keys)
        return set(keys) - self._held(before)

    def owe(self, keys: Sequence[str]) -> list[str]:
        """Keep these for the next event that can carry them. Returns those that were not owed before."""
        if not keys:
            return []
        before = set(self._keys("owe", self._append("owe", self.context, *keys)))
        return [key for key in keys if key not in before]

    def owed(self) -> list[str]:
        """Return the keys that were owed and have not been given, oldest first."""
        if self._owed_in is not self._text:  # A hook asks several times, and thousands may wait.
            owed = dict.fromkeys(self._keys("owe", self._text))
            given = self.given() if owed else set()
            self._owed, self._owed_in = [key for key in owed if key not in given], self._text
        return list(self._owed)

    def progress(self) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        """Return the moments that the agent has reached, its files, and whether it has edited, across compactions."""
        return self._progress(self._text)

    def advance(self, moments: Sequence[str], files: Sequence[str], *, has_edited: bool) -> None:
        """Add to what `progress` returns."""
        if moments:
            self._append("reach", self.context, *moments)
        if files:
            self._append("touch", self.context, *files)
        if has_edited and not self.has_just_edited():
            self._append("edit", self.context)

    def has_just_edited(self) -> bool:
        """Return whether the agent has edited a file since it last answered."""
        return f"\nedit\t{self.context}\t" in self._text.rpartition("\nanswered\t")[2]

    def note_request(self) -> None:
        """Note that the model is about to be asked again, with all that is in the context."""
        self._append("request", self.context)

    def restart(self) -> None:
        """Note that the conversation begins, or was cleared."""
        self._append("restart", self.context)
        self.reset()

    def reset(self) -> None:
        """Note that the context was compacted, and so holds nothing of what was given."""
        self._append("reset", self.context)

    def resume(self) -> None:
        """Note that the conversation was resumed, and so has lost what was only lent."""
        self._append("resume")

    def answered(self) -> None:
        self._append("answered", str(int(time.time())))

    def inherit(self, last_answer: float) -> bool:
        """Take over what a fork's parent held and was owed. Returns whether the parent was found.

        A host names no parent, so it is the session that last answered at that time.
        """
        parents = []
        for path in state.HOOK_LOG.paths(self.repo):
            if path.stat().st_mtime >= last_answer - _SAME_ANSWER_SECONDS:
                text = path.read_bytes().decode(errors="surrogateescape")
                when = text.rpartition("\nanswered\t")[2].partition("\t")[0]
                if when.isdecimal() and abs(int(when) - last_answer) <= _SAME_ANSWER_SECONDS:
                    parents.append(text)
        if len(parents) != 1:
            return False
        (parent,) = parents
        self.claim(sorted(self._held(parent)))
        self.owe(self._keys("owe", parent))
        moments, files, has_edited = self._progress(parent)
        self.advance(moments, files, has_edited=has_edited)
        return True

    def mark(self, name: str) -> None:
        self._append("mark", name)

    def marks(self, name: str) -> int:
        return self._text.count(f"\nmark\t{name}\t")

    def _held(self, text: str) -> set[str]:
        return {*self._keys("give", text), *self._keys("lend", text.rpartition("\nresume\t")[2])}

    def _progress(self, text: str) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        moments, files = (dict.fromkeys(self._keys(verb, text, since="restart")) for verb in ("reach", "touch"))
        # An agent goes on to check and commit what its subagents have edited.
        editor = "" if self.context == _MAIN else f"{self.context}\t"
        return tuple(moments), tuple(files), f"\nedit\t{editor}" in self._since("restart", text)

    def _since(self, verb: str, text: str) -> str:
        return text.rpartition(f"\n{verb}\t{self.context}\t")[2]

    def _keys(self, verb: str, text: str, since: str = "reset") -> list[str]:
        found = []
        for rest in self._since(since, text).split(f"\n{verb}\t{self.context}\t")[1:]:
            line = rest.partition("\n")[0]
            keys = line.split("\t")[:-1]
            if "\0" in line:
                keys = [key.replace("\0t", "\t").replace("\0n", "\n") for key in keys]
            found += keys
        return found

    def _append(self, *fields: str) -> str:
        """Add a line, and return the log before it."""
        ending = os.urandom(6).hex()
        line = "\n" + "\t".join(field.replace("\t", "\0t").replace("\n", "\0n") for field in (*fields, ending))
        self._store(line)
        return self._text.partition(line)[0]

    def _store(self, line: str) -> None:
        """Write a line and read the log back. On a disk that takes no more, it lasts only for this process."""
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
                self.read()
            self.writable = False
            self._text += line


class ScratchLog(Log):
    """The log of an imagined conversation. It is never written."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, "")

    def _store(self, line: str) -> None:
        self._text += line


def sessions_since(repo: Repo, seconds: float) -> Iterator[list[Context]]:
    """Yield the contexts of each conversation that has made a request and was active after that time."""
    for path in state.HOOK_LOG.paths(repo):
        with suppress(OSError):
            if path.stat().st_mtime >= seconds:
                contexts = _contexts(path.read_bytes().decode(errors="surrogateescape"))
                if contexts:
                    yield contexts


def _contexts(text: str) -> list[Context]:
    """Return a log's contexts that have made a request."""
    ended: list[Context] = []
    current: dict[str, Context] = {}
    for line in text.split("\n"):
        verb, *fields = line.split("\t")
        if not fields or verb not in ("request", "give", "lend", "reset"):
            continue
        context = current.setdefault(fields[0], Context())
        if verb == "request":
            context.requests += 1
        elif verb == "reset":
            ended.append(current.pop(fields[0]))
        else:
            # A hook notes the request first, and then what it adds to that request.
            context.given.append((max(context.requests - 1, 0), fields[1:-1]))
    return [context for context in (*ended, *current.values()) if context.requests]


def prune(repo: Repo) -> None:
    """Delete the logs of conversations that ended long ago."""
    for path in state.HOOK_LOG.paths(repo):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()
                path.parent.rmdir()
