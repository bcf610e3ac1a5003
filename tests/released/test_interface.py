"""What a released version offered to programs is still there."""

import os
from pathlib import Path

from basecoat import __version__
from tests.released.interface import describe

FOLDER = Path(__file__).parent
# What users gained by losing. CHANGELOG.md has the upgrade step.
DROPPED = (
    "json report .loaded",
    "json report .rules.files[].matches",
    "json report .rules.files[].standing",
    "json report .rules.files[].unused",
    "json report .rules.judged",
    "json report .rules.requests",
    "json report .rules.unused_tokens",
)


def test_released_flags_settings_tools_signatures_and_json_keys_remain(world):
    today = describe(world)
    if os.environ.get("WRITE_INTERFACE"):
        (FOLDER / f"interface-{__version__}.txt").write_text("\n".join(today) + "\n")
    released = [line for file in FOLDER.glob("interface-*.txt") for line in file.read_text().splitlines()]
    assert released
    kept = {line for line in released if not line.startswith(DROPPED)}
    assert sorted(kept - set(today)) == []
