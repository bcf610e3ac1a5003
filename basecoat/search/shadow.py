"""A writable stand-in for an index: tantivy takes a lock even to read, but never changes a file in place.

Few processes need one, so this module and its slow imports are loaded only then.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def of(folder: Path) -> Path:
    """Link an index's files into a temporary folder that is removed at exit, and return that folder."""
    parent = Path(tempfile.mkdtemp(prefix="basecoat-"))
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    copy = parent / folder.name
    copy.mkdir()
    link = shutil.copy if os.name == "nt" else os.symlink
    for file in folder.glob("*"):
        if file.suffix != ".lock":
            link(file, copy / file.name)
    return copy
