"""Choosing the subject of a memory that was given none."""

import os
import re

from basecoat import safety
from basecoat.library import memory
from basecoat.repo import Repo
from basecoat.search.text import STOP_WORDS

_WORDS = 5
_KEY_LENGTH = 44
_PACKAGE_FILES = (
    "package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts",
    "composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift",
)  # fmt: skip


def package(repo: Repo) -> str:
    """Return the monorepo package that the current folder is in, if any."""
    for folder in (repo.cwd, *repo.cwd.parents):
        if folder == repo.root:
            break
        if any((folder / name).is_file() for name in _PACKAGE_FILES) or any(folder.glob("*.[cf]sproj")):
            return folder.relative_to(repo.root).as_posix()
    return ""


def choices(text: str, domain: str) -> list[str]:
    """Return subjects for a text, the plainest first. The last is random, and so all but sure to be free."""
    domain = memory.slug(domain) or memory.DEFAULT_DOMAIN
    key, digest = _key(text, domain), memory.digest(text)
    if not memory.is_name(domain):
        domain = memory.DEFAULT_DOMAIN
    endings = ("", f"-{digest[:4]}", f"-{digest}", f"-{digest}-{os.urandom(2).hex()}")
    keys = [(key + ending).lstrip("-") for ending in endings]
    return [f"{domain}:{key}" for key in keys if memory.is_name(key) and key != "readme"]


def _key(text: str, domain: str) -> str:
    """Return the first words of a text that say something, with dashes between them."""
    # A subject shows in logs, and stays when the memory is shared.
    opening = safety.mask(text, shared=True)[:400].replace(safety.REDACTED, "")
    words = [memory.slug(re.sub("['’]", "", part)) for part in opening.split()]
    telling = [word for word in words if word and word not in STOP_WORDS and word not in domain.split("-")]
    key = "-".join(telling[:_WORDS])
    if len(key) > _KEY_LENGTH:
        key = key[: _KEY_LENGTH + 1].rpartition("-")[0] or key[:_KEY_LENGTH]
    # Cut off from what it denies, a last "not" would seem to deny the rest.
    return re.sub(r"-(not|no|never|dont|without|instead|rather)$", "", key)
