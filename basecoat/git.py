"""Running git so that it always means the repository we name, and never waits for a person."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from basecoat.errors import BasecoatError

# Git gives its hooks GIT_DIR, GIT_INDEX_FILE and more, which would steer our commands to the user's repository.
_KEPT = (
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_CONFIG_",
    "GIT_EXEC_PATH",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
)


class GitError(BasecoatError):
    """A git command failed or ran out of time."""


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name.startswith(_KEPT)}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def run_bytes(
    cwd: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 60
) -> bytes:
    """Return what git printed. Raises GitError if it fails, or takes more than `timeout` seconds."""
    import signal
    import subprocess

    verb = next((arg for arg in args if arg[:1] != "-" and "=" not in arg), "")
    try:
        # Without a controlling terminal, ssh fails instead of asking for a passphrase.
        process = subprocess.Popen(
            ["git", *args],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment() | dict(env or {}),
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise GitError(f"cannot run git in {cwd}: {error}; install git and put it on PATH") from None
    with process:
        try:
            printed, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {verb} gave no answer in {timeout:g} s") from None
        finally:
            is_running = process.poll() is None
            if is_running and hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGTERM)  # The whole group, so that ssh and git's helpers end too.
            elif is_running:
                process.kill()
    if process.returncode:
        raise GitError(f"git {verb} failed: {(complaint or printed).decode(errors='replace').strip()}")
    return printed


def run(cwd: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 60) -> str:
    """Return what git printed, without the last newline."""
    return run_bytes(cwd, *args, stdin=stdin, env=env, timeout=timeout).decode(errors="surrogateescape").rstrip("\n")


def ask(cwd: Path, *args: str, stdin: bytes = b"") -> str:
    """Like `run`, for questions whose answer may be "none": a failure gives an empty string."""
    try:
        return run(cwd, *args, stdin=stdin)
    except GitError:
        return ""


def ls_files(root: Path, *options: str) -> list[str]:
    """Return the paths that `git ls-files` lists: without options, the tracked files. A failure gives none."""
    return list(filter(None, ask(root, "ls-files", "-z", *options).split("\0")))


def unignored_files(root: Path, *pathspecs: str) -> list[str]:
    """Return the tracked files, and the new ones that git does not ignore."""
    return ls_files(root, "--cached", "--others", "--exclude-standard", "--", *pathspecs)


def branch_names(root: Path) -> set[str]:
    """Return the names of the local branches, and of the fetched ones without their remote's name."""
    local = ask(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    fetched = ask(root, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
    return {*local.split(), *fetched.split()}


def ignoring(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return the paths that git ignores, each with its rule as `FILE:LINE:PATTERN`. A path need not exist."""
    # Git scans its whole index for each path, so only those that a rule matches are looked up there.
    matched = _check_ignore(root, paths, "--no-index")
    return _check_ignore(root, matched) if matched else {}


def _check_ignore(root: Path, paths: Iterable[str], *flags: str) -> dict[str, str]:
    asked = b"\0".join(map(os.fsencode, paths))
    listing = ask(root, "check-ignore", *flags, "--verbose", "-z", "--stdin", stdin=asked)
    fields = listing.split("\0")
    rules = {}
    for at in range(0, len(fields) - 1, 4):
        file, line, pattern, path = fields[at : at + 4]
        if not pattern.startswith("!"):
            rules[path] = f"{file}:{line}:{pattern}"
    return rules
