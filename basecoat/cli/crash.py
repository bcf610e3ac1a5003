"""What a user is told of a bug: one line, and where the traceback is."""

import platform
import traceback

from basecoat import __version__, files, safety, state
from basecoat.model import one_line
from basecoat.repo import user_home


def report(error: BaseException, command: str) -> str:
    """Write the log, without the command's arguments or any secret, and return the message."""
    cause = one_line(safety.redact(f"{type(error).__name__}: {error}"))
    versions = f"basecoat {__version__} {command}, Python {platform.python_version()}, {platform.platform()}"
    try:
        log = state.CRASH_LOG.under(files.private_folder(user_home()))
        text = safety.redact(f"{versions}\n\n{''.join(traceback.format_exception(error))}")
        files.write_atomic(log, text.encode(errors="replace"), mode=0o600)
        details = str(log)
    except OSError:
        place = traceback.extract_tb(error.__traceback__)[-1]
        details = f"the place, {place.filename}:{place.lineno}"
    return f"this is a bug in basecoat ({cause}); `basecoat doctor` may help. Please report it with {details}"
