"""Finds credentials that are known only by what stands around them: a name, a URL or a header."""

import re
from collections.abc import Iterator

from basecoat.safety.hints import says_changed
from basecoat.safety.literals import Literals
from basecoat.safety.text_views import ALNUM, Span, View, matches_at, pattern
from basecoat.safety.value_reader import value_at
from basecoat.safety.values import (
    Likeness,
    is_joined_passphrase,
    is_name,
    is_password,
    is_symbol_soup,
    is_token,
    likeness,
)

_KEYWORDS = Literals((
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "sig", "_pat", "salt", "psk"),
    *("sessionid", "sessid"),
))  # fmt: skip
# Keywords of secrets that people choose, which can be shorter than any token.
_CHOSEN = ("pass", "pw", "secret", "psk")
# Common words that start with a keyword and name no secret.
_OTHER_WORDS = ("passe", "passi", "authe", "authors", "author:", "keyw", "keyb", "signi", "signe", "_path", "_patt")
_NAME_END = r"""([\w-]{0,30}+)[\\"'`*\]]{0,4}+"""
_SEPARATOR = (
    r"""[,\s]{1,40}+[\\"']{0,2}value[\\"']{0,2} ?[:=] ?"""  # the `value` field that follows a `name` field
    r"""|(?:: ?[\w&' .<>?|\[\]]{1,24}?| (?:as )?string|\[\d{0,4}\]) ?= ?(?=\\?["'])"""  # a type, then a string
    r"""| ?<- ?(?=["'])|:-(?=[^\s}]++\})"""  # R's assignment, and a shell variable's default
    r"|(?:: ?(?:str|string) ?)?[ \t]{0,30}+(?:=>|[:?]?=(?!=)|:(?!:))(?:\*\*)?[ \t]{0,30}+(?:[|>]-?\s{1,40}+)?"
    r"""|>|\((?=\\?["'])|(?<=["']), ?(?=\\?["'])"""  # an XML element, a setter, or the next argument
    r"|(?: (?:for|of|on)(?: [\w.@-]{1,30}){1,3}?)? (?:is now|is|are|was|to):? | "  # a sentence, or a blank
)
_NAME = f"{_NAME_END}({_SEPARATOR})"
_SCHEMES = ("basic ", '"basic ', "'basic ", '\\"basic ', "bot ", "ssws ", "splunk ", "negotiate ", "ntlm ")
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "psk")
_PREPOSITIONS = frozenset(("for", "of", "on"))
_TOKEN_NAMES = (
    *("token", "secret", "auth", "authorization", "cred", "creds", "credential", "credentials", "bearer", "_pat"),
    *("secret_key", "secretkey", "secret_key_base"),
)
_SECRET_KEYS = (
    *("api", "access", "secret", "private", "priv", "account", "auth", "app", "application", "client", "consumer"),
    *("master", "signing", "encryption", "crypt", "license", "licence", "subscription", "shared", "admin", "service"),
    *("functions", "session", "hmac", "jwt", "aes", "deploy", "write", "integration", "storage", "webhook"),
    *("algolia", "azure", "cloudflare", "datadog", "mailgun", "openai", "pagerduty", "sendgrid", "stripe", "twilio"),
)
_PUBLIC_NAMES = (
    *("cache", "public", "pub", "publishable", "primary", "foreign", "partition", "sort", "row", "object", "s3"),
    *("idempotency", "next", "page", "continuation", "pagination", "gpg", "host", "kms", "site", "project", "issue"),
    *("forward", "backward", "progress", "publickey"),
)
_PUBLIC_ENDS = ("id", "ids", "name", "path", "file", "url", "uri", "arn", "ref", "hash", "sha", "print", "digest")
_URL_USER = (
    r"""([^\s/:@"'`]{0,200}+)"""  # the user
    r"""(?::((?!\d+[/?])(?:(?!://)[^\s"'`]){1,200}?))?"""  # the password, which is not a port
    r"@(?=[\w.\[$-]*+(?:[^\w@!#%^&*]|$))"
)
_USER_FLAG = r" (?:-u|--user(?:name)?) (?!and |or )[\w.@-]+ $"
_HEX_ID = r"[0-9a-fA-F-]++$|[\w.-]*[/:_-][0-9a-f-]{7,}$"


def find(view: View) -> list[Span]:
    lower = view.lower
    spans: list[Span] = []
    for keyword in _KEYWORDS.within(lower):
        spans += _named(view, keyword)
    if "@" in lower:
        spans += _in_urls(view)
        if "@tcp(" in lower or "jdbc:oracle" in lower:
            spans += _in_data_sources(view)
    if "cookie" in lower:
        spans += _in_cookies(view)
    return spans


def _named(view: View, keyword: str) -> Iterator[Span]:
    """Yield the secrets that are assigned to a name that holds the keyword."""
    lower = view.lower
    shortest = 4 if keyword in _CHOSEN else 8
    at = lower.find(keyword)
    while at >= 0:
        resume = at + len(keyword)
        name = _rest_of_name(view, keyword, at)
        if name:
            start, value, quoted = value_at(view.text, _skip_scheme(lower, name.end()))
            label = None
            if len(value) >= shortest:
                label = _Assignment(view, at, name, value, quoted).label()
            if label:
                yield start, start + len(value), label
            # Reading a very long value again from each keyword in it would take quadratic time.
            if label or (len(value) > 200 and not quoted):
                resume = start + len(value)
        at = lower.find(keyword, resume)


def _rest_of_name(view: View, keyword: str, at: int) -> re.Match[str] | None:
    """Match the end of the name that holds the keyword, and the separator after it, if a value may follow."""
    if view.lower.startswith(_OTHER_WORDS, at):
        return None
    end = at + len(keyword)
    is_flag_or_variable = keyword == "pass" and view.lower[at - 1] in "-_"
    if not is_flag_or_variable and _is_prose(view.text[end : end + 60]):
        return None
    return pattern(_NAME).match(view.lower, end)


def _is_prose(following: str) -> bool:
    """Whether only short plain words follow a keyword, so that no pattern need be compiled or run."""
    words = following.lstrip(".?!").split(None, 7)
    names_owner = not _PREPOSITIONS.isdisjoint(words[:2])  # "the password for the admin is …"
    for word in words[:7] if names_owner else words[:4]:
        if len(word) > 15 or not word.rstrip(".,?!").isalpha():
            return False
        if len(word) > 7 and not word[1:].islower():
            return False
    return True


def _skip_scheme(lower: str, at: int) -> int:
    """Return where a header's value starts after a word such as `Basic`."""
    return lower.index(" ", at) + 1 if lower.startswith(_SCHEMES, at) else at


class _Assignment:
    """A name, a separator and a value. In `--db-password x` the qualifier is `--db-` and the noun is `password`."""

    def __init__(self, view: View, at: int, name: re.Match[str], value: str, quoted: bool) -> None:
        self.before = view.lower[max(0, at - 40) : at]
        before_name = self.before.rstrip(ALNUM + "_-")
        self.qualifier = self.before[len(before_name) :]
        self.noun = view.lower[at : name.end(1)].rstrip("0123456789_-")
        self.spelled = view.text[at - len(self.qualifier) : name.end(1)]
        self.separator = name[2]
        self.value = value
        self.quoted = quoted
        self.assigned = "=" in self.separator or self.separator.lstrip().startswith((":", ">", "<"))
        self.flag = self.qualifier.startswith("-") and self.separator == " "
        is_argument = view.text.startswith((",", ")"), name.end() + len(value))
        is_element = self.separator == ">" and view.lower.startswith("</password>", name.end() + len(value))
        follows_user = self.qualifier == "--" and pattern(_USER_FLAG).search(before_name) is not None
        is_assigned_text = (quoted and self.assigned) or (self.separator == "=" and not is_argument)
        # A literal value is neither a variable nor a word of a sentence.
        self.literal = is_assigned_text or is_element or follows_user

    def label(self) -> str | None:
        """Return the kind of secret that the value is, or None. The vaguer the name, the more the value has to show."""
        if self.before.endswith(":") and self.separator == ":":  # a part of an ARN or of a cache key
            return None
        follows_to = self.separator.rstrip(": ").endswith(" to")
        if follows_to and not says_changed(self.before):
            return "password" if _is_mixed_token(self.value) else None  # "pass the password to psycopg2"
        if self.noun == "secret":
            if "=" not in self.separator and (is_name(self.value) or is_joined_passphrase(self.value)):
                return None
            return "secret" if is_password(self.value, self.literal and "-" not in self.value) else None
        if self.noun == "pwd" and self.qualifier == "--" and likeness(self.value) < Likeness.RANDOM:  # a folder
            return None
        if self.noun in _PASSWORD_NAMES:
            return "password" if self._is_password() else None
        if self.noun in ("sig", "signature"):
            in_query = self.separator == "=" and self.before.endswith(("?", "&", ";", "-"))
            return "URL signature" if in_query and is_token(self.value) else None
        if self.noun in ("sessionid", "sessid"):
            return "cookie" if self.separator == "=" and self.value.isalnum() and is_token(self.value, 20) else None
        return "API key or token" if self._is_token() else None

    def _is_password(self) -> bool:
        value = self.value
        spelled_noun = self.spelled[-len(self.noun) :]
        if len(self.noun) < 5 and not _is_short_password_name(self.qualifier, spelled_noun, self.separator):
            return self.assigned and not self.qualifier and _is_mixed_token(value)
        if self.separator == " " and not (self.flag or self.quoted):
            return value.isalnum() and len(value) > 6 and is_password(value, literal=False)
        return is_password(value, self.literal)

    def _is_token(self) -> bool:
        noun, value = self.noun, self.value
        owner = self.before.rstrip("_-. ")
        if noun.endswith(_PUBLIC_ENDS) or owner.endswith(_PUBLIC_NAMES):
            return False
        if noun == "auth" and not self.qualifier:
            return _is_mixed_token(value)
        if noun in _TOKEN_NAMES or _is_secret_key(noun, owner, self.spelled):
            is_numbered_word = value.isalnum() and value[-2:].isdigit() and not value.isdigit()
            if self.literal and len(value) > 11 and is_numbered_word:
                return is_password(value, literal=True)
            shortest = 8 if self.assigned or self.flag or noun == "bearer" else 16
            return is_token(value, shortest)
        if not self.assigned:
            return False
        if noun.startswith(("password", "secret", "token_", "key_")) and self.spelled.isupper():
            return is_token(value, 12)
        vague = noun in ("key", "keys", "salt") or noun.startswith(("password", "secret", "token", "key_", "key-"))
        return vague and _is_mixed_token(value)


def _is_short_password_name(qualifier: str, spelled: str, separator: str) -> bool:
    """Whether a short noun names a password, as in `DB_PASS` and `pwd=` but not in `bypass` or `first pass:`."""
    if not qualifier:
        return "=" in separator or (spelled.lower() != "pass" and ":" in separator)
    if (separator == " " and not qualifier.startswith("-")) or qualifier.startswith(("first", "second", "render")):
        return False
    return qualifier.endswith(("_", "--", "store", "key", "ssh", "db", "require")) or spelled.istitle()


def _is_secret_key(noun: str, owner: str, spelled: str) -> bool:
    return noun in ("key", "key-data") and (owner.endswith(_SECRET_KEYS) or spelled.endswith("_KEY"))


def _is_mixed_token(value: str) -> bool:
    """Whether a value is long and random, and neither is nor ends in a hash or a UUID."""
    if len(value) > 4096 or value.islower() or not is_token(value, 20):
        return False
    return not pattern(_HEX_ID).match(value[-80:])


def _in_urls(view: View) -> Iterator[Span]:
    """Yield the password in `scheme://user:password@host`, or a token in the user's place."""
    for match in matches_at(view.text, "://", _URL_USER):
        if match[2] and is_password(match[2], literal=True):
            yield *match.span(2), "password in a URL"
        elif is_token(match[1], 20) and not view.lower.endswith("ssh://", 0, match.start()):
            yield *match.span(1), "token in a URL"
    # A generated password that nobody has escaped runs to the last `@`.
    for match in matches_at(view.text, "://", r"[\w.-]{0,100}+:(?!\d+/)(\S{10,64})@(?=[\w.-]++(?:[:/\s\"']|$))"):
        if "://" not in match[1] and is_symbol_soup(match[1]):
            yield *match.span(1), "password in a URL"


def _in_data_sources(view: View) -> Iterator[Span]:
    """Yield the password in Go's `user:password@tcp(host)` and in Oracle's `user/password@host`."""
    for match in pattern(r"(?:\w:(?=\S{4,100}@tcp\()|:(?:thin|oci):\w{1,60}/)([^\s:]{4,100})@").finditer(view.text):
        if is_password(match[1], literal=True):
            yield *match.span(1), "password in a URL"


def _in_cookies(view: View) -> Iterator[Span]:
    for header in matches_at(view.lower, "cookie", r"""[\\"']{0,2}[: =]{1,3}[\\"']{0,2}([^\n\v"'`]++)"""):
        for cookie in pattern(r"=([^\s;,\\]{16,}+)").finditer(view.text, *header.span(1)):
            if is_token(cookie[1]):
                yield *cookie.span(1), "cookie"
