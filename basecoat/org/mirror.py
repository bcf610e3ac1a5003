"""A private bare repository that talks to one remote, so that no fetch or push ever touches a user's own.

It reaches the remote as the user's clone would, and it holds nothing that cannot be fetched again.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from basecoat import files, git
from basecoat.errors import BasecoatError
from basecoat.git import GitError
from basecoat.org.remotes import Remote, without_credentials

USAGE = "refs/basecoat/usage/"
BRANCHES = "basecoat/"
USAGE_BRANCHES = f"refs/heads/{BRANCHES}usage/"
"""Where usage goes on a server that takes nothing but branches."""
ANONYMOUS = "basecoat <> 0 +0000"

_NAME = "basecoat-remote"
_TRANSPORT = ("http.", "credential.", "url.", "ssh.", "protocol.", "core.sshcommand", "core.askpass", "core.gitproxy")
_OURS = {
    "core.hooksPath": os.devnull,
    "fetch.unpackLimit": "1",
    "gc.autoDetach": "false",
    "gc.pruneExpire": "1.hour.ago",
    "maintenance.autoDetach": "false",
    "protocol.ext.allow": "never",
    "push.pushOption": "",
}


class Patience(NamedTuple):
    """Seconds to wait for a first answer and for a transfer, and whether a password dialog may open."""

    answer: float = 20
    transfer: float = 300
    dialogs: bool = True


class Listing(NamedTuple):
    """What a remote holds. `branch` is its default branch and `head` that branch's commit; both are empty if none."""

    branch: str
    head: str
    refs: dict[str, str]


class RemoteError(BasecoatError):
    """A remote cannot be reached, or refused what we asked."""


class RefusedError(RemoteError):
    """A server let us in, and then turned down what we pushed."""


class Mirror:
    """The bare repository at `path`, and the remote that it fetches from and pushes to."""

    def __init__(self, path: Path, remote: Remote, patience: Patience) -> None:
        self.path, self.remote, self.patience = path, remote, patience

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock this repository, and create it afresh if it is missing or damaged. Every use goes inside."""
        files.private_folder(self.path.parent)
        with files.lock(self.path.with_suffix(".lock"), wait=self.patience.transfer):
            try:
                self.run("rev-parse", "--git-dir")
            except GitError:
                self._start_again()
            yield

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 60) -> str:
        command = (f"--git-dir={self.path}", "-c", f"core.hooksPath={os.devnull}", *args)
        return git.run(self.remote.root, *command, stdin=stdin, env=env, timeout=timeout)

    def listing(self) -> Listing:
        """Ask the remote for its branches and usage refs."""
        patterns = ("HEAD", "refs/heads/*", f"{USAGE}*")
        lines = self._network("reach", self.patience.answer, "ls-remote", "--symref", _NAME, *patterns)
        refs = {name: sha for sha, name in re.findall(r"(?m)^([0-9a-f]+)\t(.+)$", lines)}
        if any(len(sha) != 40 for sha in refs.values()):
            raise RemoteError(f"{self.remote.shown} uses SHA-256 object names; `sync` needs a SHA-1 repository")
        branches = [name.removeprefix("refs/heads/") for name in refs if name.startswith("refs/heads/")]
        # A server's HEAD often names a branch that was never pushed.
        named = re.findall(r"(?m)^ref: refs/heads/(.+)\tHEAD$", lines)
        theirs = [name for name in branches if not name.startswith(BRANCHES)]
        likely = [*named, "main", "master", *(theirs if len(theirs) == 1 else ())]
        branch = next((name for name in likely if name in branches), "")
        return Listing(branch, refs.get(f"refs/heads/{branch}", ""), refs)

    def fetch(self, *refspecs: str) -> None:
        command = ("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", _NAME, *refspecs)
        try:
            self._network("fetch from", self.patience.transfer, *command)
        except RemoteError:
            # A killed fetch leaves locks behind, and a ref may have moved on while we asked for it.
            self._start_again()
            self._network("fetch from", self.patience.transfer, *command)

    def push(self, *refspecs: str) -> None:
        flags = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
        self._network("push to", self.patience.transfer, "push", *flags, _NAME, *refspecs)

    def refs(self, *prefixes: str) -> dict[str, str]:
        listed = self.run("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.rsplit(" ", 1) for line in listed.split("\n") if line)

    def blobs(self, names: Iterable[str], limit: int) -> Iterator[bytes | None]:
        """Yield each object's content, or None for one that is missing, is no file, or is over `limit` bytes."""
        from git import Git

        reader = Git(self.path)
        # GitPython cannot drop the variables that git gives a hook, so each is pointed at this repository.
        place = str(self.path)
        reader.update_environment(GIT_DIR=place, GIT_COMMON_DIR=place, GIT_OBJECT_DIRECTORY=f"{place}/objects")
        try:
            for name in names:
                try:
                    _, kind, size, stream = reader.stream_object_data(name)
                except ValueError:
                    yield None
                    continue
                if kind in ("blob", b"blob") and size <= limit:
                    yield stream.read() if size else b""
                else:
                    while stream.read(1 << 20):
                        pass
                    yield None
                del stream
        finally:
            reader.clear_cache()

    def commit(self, changes: Mapping[str, bytes], message: str, author: str = ANONYMOUS, parent: str = "") -> str:
        """Write a commit by hand, so that it holds nothing from the user's git configuration or the clock."""
        index = self.path / f"index-{os.urandom(6).hex()}"
        env = {"GIT_INDEX_FILE": str(index)}
        try:
            if parent:
                self.run("read-tree", parent, env=env)
            for path, content in changes.items():
                blob = self.run("hash-object", "-w", "--stdin", stdin=content)
                self.run("update-index", "--add", "--cacheinfo", "100644", blob, path, env=env)
            tree = self.run("write-tree", env=env)
        finally:
            index.unlink(missing_ok=True)
        parents = f"parent {parent}\n" if parent else ""
        text = f"tree {tree}\n{parents}author {author}\ncommitter {author}\n\n{message}\n"
        return self.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode(errors="replace"))

    def _start_again(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        git.run(self.path.parent, "init", "--quiet", "--bare", "--template=", "--object-format=sha1", str(self.path))

    def _network(self, verb: str, timeout: float, *args: str) -> str:
        try:
            return self.run(*args, env=self._environment, timeout=timeout)
        except GitError as error:
            said = without_credentials(str(error)).replace(_NAME, self.remote.shown).partition("\n\n")[0]
            said = re.sub(r"^git \S+ failed: |fatal: ", "", said)
            kind = RefusedError if "[remote rejected]" in str(error) else RemoteError
            raise kind(f"cannot {verb} {self.remote.shown} ({' '.join(said.split())})") from None

    @cached_property
    def _environment(self) -> dict[str, str]:
        """The variables that give git its configuration, so no URL or header is written to disk or shows in `ps`."""
        config = [*self._borrowed(), *_OURS.items(), (f"remote.{_NAME}.url", self.remote.url)]
        if self.remote.push_url:
            config.append((f"remote.{_NAME}.pushurl", self.remote.push_url))
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(config)), "SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
        for number, (key, value) in enumerate(config, first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        if not self.patience.dialogs:
            env["GIT_ASKPASS"] = ""
        return env

    def _borrowed(self) -> Iterator[tuple[str, str]]:
        """Yield the transport settings that only the user's clone has, such as a CI job's token."""
        seen_here = Counter(self.run("config", "-z", "--list").split("\0"))
        own = f"remote.{self.remote.name}."
        for entry in git.run(self.remote.root, "config", "-z", "--list").split("\0"):
            key, assigned, value = entry.partition("\n")
            seen_here[entry] -= 1
            # A header that names no URL was meant for the project's own remote, whatever the org's URL says.
            if seen_here[entry] >= 0 or (key == "http.extraheader" and not self.remote.name):
                continue
            if key.startswith(_TRANSPORT):
                yield key, value if assigned else "true"
            elif key.removeprefix(own) in ("proxy", "uploadpack", "receivepack"):
                yield f"remote.{_NAME}.{key.removeprefix(own)}", value
