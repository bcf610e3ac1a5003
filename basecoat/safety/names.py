"""Replaces the names of known people with pseudonyms, and anyone's name in a home folder."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import blake2s
from itertools import pairwise
from typing import NamedTuple

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_GAP = re.compile(r"[ .@_+'’-]|\. ")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_PSEUDONYM = re.compile(r"person-[0-9a-f]{6}")
_PROGRAM = re.compile(r"(?i)\b(?:bot|actions|agent|copilot|codex|cursor|gemini|dependabot|renovate)\b")
_PROGRAM_ADDRESS = re.compile(r"(?i)no-?reply@.+|.+@local")
_NOT_NAMES = {
    *("admin", "assistant", "default", "dev", "developer", "example", "git", "guest", "human", "me", "root"),
    *("runner", "system", "test", "tool", "ubuntu", "unknown", "user"),
    *("ci", "claude", "code", "haiku", "opus", "sonnet"),
}
"""Roles and products. Some are people's names too, so only a name with no other word is nobody's."""
_HOMES = (
    r"(?:(?<![\w.-])|(?<=/mnt/[a-z])|(?<=(?<![\w.-])/[a-z]))(/(?:var/)?home/|/Users/)[^\s/\\\"'`:;,()\[\]<>$]+",
    r"(?i)\b([a-z]:[\\/]+Users[\\/]+)(?:[^\\/\"'`:<>\n]{1,40}(?=[\\/])|[^\s\\/\"'`:<>]+)",
    # Hosts name a project's folder after its path.
    r"(?<![\w-])((?:[A-Z]-)?-(?:home|Users)-)\w+",
)
_SHORTEST = 3
_DISTINCT = 5
"""A whole name of this many letters is replaced in any letter case. A shorter one, such as Max, may be a word."""
_MAX_WORDS = 8


class Person(NamedTuple):
    name: str
    email: str = ""


class Replacer:
    """Gives each person one pseudonym. Without the `key`, it cannot be checked against a guess."""

    def __init__(self, people: Iterable[Person], key: bytes) -> None:
        self._key = key
        self._whole: dict[tuple[str, ...], str] = {}
        self._parts: dict[str, str] = {}
        self._spelled: set[str] = set()
        self._unspaced: dict[str, str] = {}
        for person in people:
            if is_person(*person):
                self._add(person)
        self._first_words = {words[0] for words in self._whole}

    def replace(self, text: str) -> str:
        """Return a text without the names."""
        for home in _HOMES:
            text = re.sub(home, r"\1user", text)
        for name, pseudonym in self._unspaced.items():
            text = text.replace(name, pseudonym)
        words = list(_WORD.finditer(text))
        kept, end = [], 0
        for at, word in enumerate(words):
            if word.start() < end:
                continue
            length, pseudonym = self._name_at(words[at : at + _MAX_WORDS])
            if length:
                kept += [text[end : word.start()], pseudonym]
                end = words[at + length - 1].end()
        return "".join([*kept, text[end:]])

    def _add(self, person: Person) -> None:
        name, address = _words(person.name), _words(person.email)
        digest = blake2s(" ".join(name).encode(errors="replace"), key=self._key, digest_size=3).hexdigest()
        pseudonym = self._whole.get(address) or f"person-{digest}"
        for words in (name, address, ("".join(name),)):
            if len(words) > 1 or len("".join(words)) >= _DISTINCT:
                self._whole.setdefault(words[:_MAX_WORDS], pseudonym)
        # A login or a first name may be an ordinary word, so it counts only in a form that marks it as a name.
        mailbox, _, domain = person.email.partition("@")
        login = _words(mailbox.rpartition("+")[2] if "noreply" in domain else mailbox)
        if len(login) > 1 or (login and "noreply" in domain):
            self._whole.setdefault(login[:_MAX_WORDS], pseudonym)
        self._spelled.add(person.name)
        for part in map(_folded, person.name.split()):
            is_long = len(part) >= _SHORTEST or len(name) == 1
            if is_long and part not in _NOT_NAMES:
                self._parts.setdefault(part, pseudonym)
        for run in (person.name.replace(" ", ""), *person.name.split()):
            if _UNSPACED.fullmatch(run):
                self._unspaced.setdefault(run, pseudonym)

    def _name_at(self, words: Sequence[re.Match[str]]) -> tuple[int, str]:
        """Return how many of these words, from the first, are someone's name, and that person's pseudonym."""
        first = _folded(words[0][0])
        if first in self._first_words:
            joined = _joined(words)
            for length in range(len(joined), 0, -1):
                if joined[:length] in self._whole:
                    return length, self._whole[joined[:length]]
        is_marked = words[0][0].istitle() or words[0][0] in self._spelled
        if is_marked and first in self._parts:
            return 1, self._parts[first]
        # A Mac is named after its owner, as in Annas-MacBook.
        is_owner = first.endswith("s") and words[0].string.startswith("-", words[0].end())
        if is_marked and is_owner and first[:-1] in self._parts:
            return 1, self._parts[first[:-1]]
        return 0, ""


def is_person(name: str, email: str = "") -> bool:
    """Return whether a name is a person's own, and not a role's, a program's or a pseudonym."""
    if _PROGRAM.search(name) or _PSEUDONYM.fullmatch(name):
        return False
    words = [word for word in _words(name) if not word.isdecimal()]
    # Someone who hides behind such an address still has a first and a last name.
    if _PROGRAM_ADDRESS.fullmatch(email) and (len(words) == 1 or not _NOT_NAMES.isdisjoint(words)):
        return False
    return not _NOT_NAMES.issuperset(words)


def _joined(words: Sequence[re.Match[str]]) -> tuple[str, ...]:
    """Return the first words, as far as nothing but what may be in a name or an address stands between them."""
    found = [_folded(words[0][0])]
    for before, word in pairwise(words):
        if not _GAP.fullmatch(word.string[before.end() : word.start()]):
            break
        found.append(_folded(word[0]))
    return tuple(found)


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, _WORD.findall(text)))


def _folded(word: str) -> str:
    """Return a word without capitals and accents."""
    if word.isascii():
        return word.lower()
    return "".join(char for char in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(char))
