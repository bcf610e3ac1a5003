"""The `basecoat` program."""

import gc
import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # The C locale names no encoding, and only a new interpreter can read names and arguments as UTF-8.
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
    # A hook has a few tens of milliseconds and must never exit 2, so it does not go through Typer.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from basecoat.hooks import process

        process.main(sys.argv[2:])
    # Looking for garbage while modules load, and again at exit, would be a sixth of a lookup's time.
    # A server looks sooner than a command, which ends before its garbage matters.
    gc.set_threshold(100_000 if sys.argv[1:2] in (["mcp"], ["serve"]) else 1_000_000)
    try:
        from basecoat import cli

        cli.main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
