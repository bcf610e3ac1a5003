"""The traits of an item that ranking needs before it reads the item, packed into one number."""

import re
import zlib

from basecoat.model import Item
from basecoat.search import tags

LENGTH = 0x1FF
"""The bits that hold the number of characters, up to this many."""
ASKS = 1 << 9
"""A turn that asks a question."""
SPECIFIC = 1 << 10
"""A turn that holds a name or a number."""
DATED = 1 << 11
"""A turn that says when something happened."""
PROMPT = 1 << 12
"""A turn of the user's."""
TOOL = 1 << 13
"""A tool's call and its output."""
CLOSING = 1 << 14
"""The agent's last reply in a task."""
_VOICE_SHIFT = 15
VOICE = 0xFFFF << _VOICE_SHIFT
"""The bits that hold a hash of the speaker's first name."""

TOOL_TAG, _USER_TAG = tags.spelled(role=["tool", "user"])
_READ = 300
_WORDS = bytes.maketrans(b".,!?'", b"     ").lower()
"""To lower case without punctuation. An import does this for every turn, and bytes are twice as quick as text."""
_DIGIT = re.compile("[0-9]")
_NAME = re.compile(' [a-z]++ ["`]?[A-Z][a-z]')
"""A capital in the middle of a sentence."""
_TIMES = frozenset(b"ago last month next recently today tomorrow week weekend year years yesterday".split())


def of(item: Item) -> int:
    """Return an item's length, and for a turn its other traits too."""
    shape = min(len(item.text), LENGTH)
    if item.kind != "turn":
        return shape
    if TOOL_TAG in item.tags:
        return shape | TOOL
    start = item.text[:_READ]
    if _USER_TAG in item.tags:
        shape |= PROMPT
    if tags.CLOSING in item.tags:
        shape |= CLOSING
    if "?" in item.text[-200:]:
        shape |= ASKS
    if _DIGIT.search(start) or _NAME.search(start):
        shape |= SPECIFIC
    if not _TIMES.isdisjoint(start.encode(errors="replace").translate(_WORDS).split()):
        shape |= DATED
    if item.title:
        shape |= voice(item.title)
    return shape


def voice(speaker: str) -> int:
    """Return the `VOICE` bits for a speaker. They are equal for speakers of one first name."""
    first_name = speaker.lower().partition(" ")[0]
    return zlib.crc32(first_name.encode(errors="replace")) << _VOICE_SHIFT & VOICE
