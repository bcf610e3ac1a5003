"""Reading, writing and locking files without ever leaving one half written."""

import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedWriter
from itertools import accumulate
from pathlib import Path

from basecoat import git
from basecoat.errors import BusyError, FormatError, UnsafeError

MAX_FILE_BYTES = 5_000_000
MISSING = 0
"""The stamp of what does not exist."""
_SCRATCH = ".basecoat-tmp"
_ABANDONED_SECONDS = 3600
_PATIENCE_SECONDS = 2 if sys.platform == "win32" else 0
_FAR_BYTE = 2**31 - 2


def read_text(path: str | Path, limit: int = MAX_FILE_BYTES) -> str:
    """Return the file as UTF-8 with its BOM and line ends still in it, so that an edit can keep every other byte."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe does not say how much it holds.
        data = b"" if size > limit else file.read(size or limit + 1)
    if max(size, len(data)) > limit:
        raise FormatError(f"is larger than the limit of {limit / 1_000_000:g} MB; split it")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(f"is not UTF-8 at line {line} (UTF-16 or a legacy code page?); save it as UTF-8") from None


def read_or_empty(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Like `read_text`, but a missing file gives an empty string."""
    return read_text(path, limit) if path.exists() else ""


def read_inside(root: Path, name: str, limit: int = MAX_FILE_BYTES) -> str:
    """Return the text of a working tree's file, or "" if it is missing. It has to be `inside`, and errors name it."""
    path = inside(root, name)
    with naming(name):
        return read_or_empty(path, limit)


def stamp(path: str) -> int:
    """Return a number that changes when a file or folder does, or MISSING."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return MISSING
    return found.st_mtime_ns + found.st_ctime_ns + found.st_size


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put a file's name in front of a FormatError."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None


def write_atomic(path: Path, data: str | bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Replace a file's contents in one step. `durable` waits until they are on the disk."""
    with replacing(path, mode=mode, durable=durable) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def replacing(path: Path, *, mode: int = 0o666, durable: bool = True, beside: bool = False) -> Iterator[BufferedWriter]:
    """Replace a file in one step. An existing file keeps its permissions, and a symlink stays a symlink.

    A file of a working tree is written in git's own folder first, so that a kill leaves nothing to be committed.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = path.parent if beside else _staging(path)
    scratch = folder / f".{os.urandom(6).hex()}{_SCRATCH}"
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                os.chmod(scratch, stat.S_IMODE(path.stat().st_mode))
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        try:
            rename(scratch, path)
        except OSError as error:
            if error.errno != errno.EXDEV or beside:
                raise
            with replacing(path, mode=mode, durable=durable, beside=True) as copy, open(scratch, "rb") as staged:
                copy.writelines(staged)
            scratch.unlink()
    except BaseException as error:
        with suppress(OSError):
            scratch.unlink()
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None  # The scratch name means nothing to a user.
        raise


def append(path: Path, data: bytes, *, limit: int = 0) -> int:
    """Add to a log in one write, and return its size. Past `limit` bytes, it loses its older half.

    A record should start with a line break, so that a torn one before it spoils only itself.
    """
    with open(path, "ab", buffering=0) as file:
        if sys.platform == "win32":
            import msvcrt

            # Windows seeks and then writes, so writers take turns at a byte that no reader reaches.
            file.seek(_FAR_BYTE)
            _patiently(lambda: msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1), OSError)
        if file.write(data) < len(data):
            raise OSError(f"{path} cannot be written: the disk is full")
        size = file.tell()
    if limit and size > limit:
        write_atomic(path, path.read_bytes()[-limit // 2 :], durable=False)
    return size


def rename(path: Path, target: Path) -> None:
    """Give a file the name of another, which it replaces."""
    _patiently(lambda: os.replace(path, target))


def erase(path: Path) -> None:
    """Delete a file or a folder, if it is there. Raises if any file remains."""
    import shutil  # Slow to import, and no hook needs it.

    shutil.rmtree(path, ignore_errors=True)
    for file in [path, *path.rglob("*")]:
        if not file.is_dir():
            _patiently(partial(file.unlink, missing_ok=True))


def _patiently(action: Callable[[], object], refusal: type[OSError] = PermissionError) -> None:
    """Run an action. On Windows, retry it for a while: readers and virus scanners block the files they have open."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(refusal):
            action()
            return
        time.sleep(0.005)
    action()


def private_folder(path: Path) -> Path:
    """Make sure that a folder exists. A new one is for its owner alone."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def _staging(path: Path) -> Path:
    """Return where to write a file first: git's folder for a working tree's file if we may, else its own."""
    folder = "" if ".git" in path.parts else os.path.dirname(path)
    while folder != os.path.dirname(folder):
        marker = f"{folder}/.git"
        if os.path.exists(marker):
            with suppress(OSError):
                git_dir = Path(marker) if os.path.isdir(marker) else follow(Path(marker))
                if os.access(git_dir / "HEAD", os.W_OK) and os.access(git_dir, os.W_OK):
                    return git_dir
            break
        folder = os.path.dirname(folder)
    return path.parent


def follow(pointer: Path) -> Path:
    """Return the path that one of git's pointer files names, such as a worktree's `.git` or `commondir`."""
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return Path(os.path.realpath(pointer.parent / target))


def clear_leftovers(folder: Path) -> None:
    """Delete what killed processes left half written."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.name.endswith(_SCRATCH) and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                os.unlink(entry)


def sealed(data: bytes) -> bytes:
    """Add a checksum on a last line, for private files whose damage would otherwise go unnoticed."""
    return b"%b\n%08x" % (data, zlib.crc32(data))


def unsealed(data: bytes) -> bytes:
    """Return sealed data without its checksum. Raises ValueError if the two do not match."""
    body, _, checksum = data.rpartition(b"\n")
    if int(checksum, 16) != zlib.crc32(body):
        raise ValueError("the checksum does not match")
    return body


def remove(path: Path, *, up_to: Path) -> None:
    """Delete a file, and the folders below `up_to` that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents:
            if up_to not in folder.parents:
                break
            folder.rmdir()


def inside(root: Path, path: str | Path) -> Path:
    """Return `root / path`, unless it leads out of `root`, into `.git`, or by a link to something ignored.

    Anyone who can commit can plant a link, so a path of the working tree goes through here before it is opened.
    """
    if _is_plain(root, os.fspath(path)):
        return root / path
    target = resolve(root, path)
    base = Path(os.path.realpath(root))
    is_linked = target != Path(os.path.normpath(base / os.path.relpath(root / path, root)))
    if is_linked and ignored(base, target.parent, [target.name]):
        name = target.relative_to(base).as_posix()
        raise UnsafeError(f"{path} leads by a link to {name}, which git ignores; replace the link with a file")
    return root / path


def _is_plain(root: Path, path: str) -> bool:
    """Return whether a relative path has only ordinary names, none of them a link. Resolving takes far longer."""
    names = path.lower().split("/")
    if os.name != "posix" or "\0" in path or not {"", "..", ".git"}.isdisjoint(names):
        return False
    steps = accumulate(path.split("/"), "{}/{}".format)
    return not any(os.path.islink(f"{root}/{step}") for step in steps)


def resolve(root: Path, path: str | Path) -> Path:
    """Return where `root / path` really is, or raise if that is outside `root` or in `.git`."""
    target = Path(os.path.realpath(root / path))
    base = os.path.realpath(root)
    if not target.is_relative_to(base) or ".git" in (part.lower() for part in target.relative_to(base).parts):
        raise UnsafeError(f"{path} leads outside the files of {root}; use a path inside it, not a link to elsewhere")
    return target


def ignored(root: Path, folder: Path, names: Iterable[str]) -> set[str]:
    """Return the names in a folder that git ignores, in the repository at `root` or in one nested in it."""
    paths = [(folder / name).as_posix() for name in names]
    tops = [top for top in (folder, *folder.parents) if top.is_relative_to(root) and (top / ".git").exists()]
    return {path.rpartition("/")[2] for top in tops for path in git.ignoring(top, paths)}


@contextmanager
def lock(path: Path, wait: float = 60) -> Iterator[None]:
    """Hold an operating-system lock, which dies with its process. A thread may take the same lock again."""
    from filelock import FileLock, Timeout

    held = FileLock(path, is_singleton=True)
    try:
        held.acquire(timeout=wait, poll_interval=0.01)
    except Timeout:
        raise BusyError(f"another basecoat process holds {path}; try again when it has finished") from None
    try:
        yield
    finally:
        held.release()
