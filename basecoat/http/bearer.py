"""The two bearer tokens: from the environment, or generated once into files that only their owner can read."""

import hmac
import os
import re
import secrets
from typing import Literal, NamedTuple

from basecoat import files, state
from basecoat.errors import BasecoatError
from basecoat.repo import Repo

Role = Literal["full", "read"]


class Token(NamedTuple):
    """A secret, and the variable or file that holds it. Only the `origin` is ever printed."""

    secret: str
    origin: str


class Tokens:
    """The `full` token may do anything. The `read` token may only search and read what the team shares."""

    def __init__(self, repo: Repo) -> None:
        self.full = _load(repo, "BASECOAT_TOKEN", "token")
        self.read = _load(repo, "BASECOAT_READ_TOKEN", "read-token")
        if self.full.secret == self.read.secret:
            raise BasecoatError(f"{self.full.origin} and {self.read.origin} hold the same token; change one of them")

    def role(self, offered: bytes) -> Role | None:
        if hmac.compare_digest(offered, self.full.secret.encode()):
            return "full"
        if hmac.compare_digest(offered, self.read.secret.encode()):
            return "read"
        return None

    def appear_in(self, text: str) -> bool:
        return self.full.secret in text or self.read.secret in text


def _load(repo: Repo, variable: str, name: str) -> Token:
    given = os.environ.get(variable, "").strip()
    if given:
        return _checked(Token(given, variable))
    file = state.TOKENS.path(repo, name)
    with state.TOKENS.locked(repo), files.naming(file):
        if not file.exists():
            files.write_atomic(file, secrets.token_urlsafe(32) + "\n", mode=0o600)
        file.chmod(0o600)
        return _checked(Token(files.read_text(file).removeprefix("\ufeff").strip(), str(file)))


def _checked(token: Token) -> Token:
    if not re.fullmatch(r"[!-~]{1,1000}", token.secret):
        raise BasecoatError(
            f"{token.origin} must hold one word of up to 1,000 ASCII characters; remove it to have a token generated"
        )
    return token
