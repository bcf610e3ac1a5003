"""Answering the hosts' hooks. `process` is the entry point."""

import sys


def complain(error: BaseException) -> None:
    """Print an error to standard error, which hosts keep for their debug logs when a hook succeeds."""
    try:  # noqa: SIM105
        print(f"basecoat hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
    except (OSError, ValueError):
        pass
