"""Finds credentials that need no name beside them: vendors' tokens, long random strings and private keys."""

from collections.abc import Iterator
from functools import cache

from basecoat.safety.text import ALNUM, SHAPE, Span, View, byte_classes, matches_at, pattern
from basecoat.safety.values import is_placeholder, looks_random
from basecoat.safety.vendors import INFIXED, PREFIXED, RANDOM

_WORD = byte_classes({ALNUM + "_-.+/=~:$%!,": "w"})
_SHORTEST = b"w" * 19
# What is written before a random string that is public: an identifier, a digest or a public key.
_PUBLIC = (
    r"(?:(?:\b|_)(?:ids?|sha-?\d*|h1|md5|cid|rev|ref|pk_live|pk_test)|[a-z]id|hash|digest|sum|integrity|etag|nonce"
    r"|fingerprint|base64|cursor|(?:next|page|continuation|client)_?token|marker|address|signature|commit"
    r"|pub(?:lic)?[ _-]?key|ssh-\w+|nistp\d+)\W{0,6}$"
)
_OBJECT_IDS = ("toolu_", "srvtoolu_", "call_", "msg_", "req_", "resp_", "chatcmpl-", "pk_", "cs_", "Qm", "AAAA", "sha")
_BREAK = r"(?:\s|\\++|[\"'+,>#*]|//|\d++[\t\v:|?-])"
_KEY_BLOCK = (
    r"(?: block)?[- ]{4,6}(?:\s*+(?:proc-type|dek-info|version|comment):[^\n\v]{0,100})*+"
    rf"(?P<body>(?:{_BREAK}*+[a-z\d+/=\\]{{16,}}+)++)(?:{_BREAK}*+[a-z\d+/=]{{1,15}}+(?=[\r\n\v\"]|\s*+-----|$))?"
    rf"(?:\s*+=[a-z\d+/]{{4}})?(?:{_BREAK}*+-{{4,5}} ?end [a-z\d ]{{1,40}}-{{4,5}})?"
)


def find(view: View) -> list[Span]:
    spans = list(_private_keys(view)) if "private" in view.lower else []
    words = view.ascii.translate(_WORD)
    start = words.find(_SHORTEST)
    while start >= 0:
        end = words.find(b" ", start)
        end = len(words) if end < 0 else end
        shape = view.ascii[start:end].translate(SHAPE).decode()
        if "a0" in shape or "0a" in shape or "A0" in shape or "0A" in shape or _is_dense(shape):
            word = view.text[start:end]
            found = [*_prefixed(word, shape), *_infixed(word)] or _unlabelled(word, shape, view.lower, start)
            spans += [(start + first, start + last, label) for first, last, label in found]
        start = words.find(_SHORTEST, end)
    return spans


def _is_dense(shape: str) -> bool:
    """Whether a word that does not mix letters with digits still is unlike a path or a kebab-case name."""
    if "aAA" in shape or "AaA" in shape or shape.count("aA") > 2:
        return True
    return "a" * 16 in shape or "A" * 16 in shape or "0" * 16 in shape


@cache
def _by_first_letters() -> dict[str, list[tuple[str, str, str]]]:
    index: dict[str, list[tuple[str, str, str]]] = {}
    for label, prefixes, body in PREFIXED:
        for prefix in prefixes.split():
            index.setdefault(prefix[:2], []).append((prefix, body, label))
    return index


def _prefixed(word: str, shape: str) -> Iterator[Span]:
    """Tokens that start the word or follow punctuation in it."""
    index, at = _by_first_letters(), 0
    judged = 0  # a body that read as words is not read again from each prefix inside it
    while at < len(word) - 15:
        for prefix, body, label in index.get(word[at : at + 2], ()):
            if not word.startswith(prefix, at) or (body == RANDOM and at < judged):
                continue
            match = pattern(body or r"[\w-]{16,}").match(word, at + len(prefix))
            if match and not is_placeholder(match[0]) and (body or _is_generated(match[0], prefix)):
                yield at, match.end(), label
                at = match.end()
                break
            if match and body == RANDOM:
                judged = match.end()
            elif match:
                at = match.end()
                break
        at = shape.find(" ", at) + 1
        if not at:
            return
        if word[at - 1] == "%":
            at += 2


def _is_generated(body: str, prefix: str) -> bool:
    """After a prefix as short as `sk-`, a branch or file name with numbers in it is not enough."""
    pieces = body.replace("_", "-").split("-")
    longest = max(pieces, key=len)
    if len(prefix) < 4 and len(longest) < 12:
        return False
    return looks_random(body) or (len(longest) >= 20 and looks_random(longest))


def _infixed(word: str) -> Iterator[Span]:
    if len(word) < 34:
        return
    for label, literal, source in INFIXED:
        if literal in word and (len(literal) > 1 or len(word) > 55 or word[0] == "$"):
            for match in pattern(source).finditer(word):
                if not is_placeholder(match[1]):
                    yield *match.span(1), label


def _unlabelled(word: str, shape: str, lower: str, offset: int) -> list[Span]:
    """A random string in mixed case that stands alone. Hashes and UUIDs have one case; blobs are longer or wrapped."""
    if not 32 <= len(word) <= 200 or "0" not in shape or shape.count("aA") < 2:
        return []
    match = pattern(r"(?:^|[=:])([\w-]{32,128}+|[A-Za-z\d+/]{40})[.,:!]?$").search(word)
    if not match or match[1].startswith(_OBJECT_IDS) or is_placeholder(match[1]):
        return []
    if "://" in word or lower[offset - 1 : offset] in ("?", "&", ";", "#"):
        return []
    start = offset + match.start(1)
    if match[1].count("/") > 3 or not looks_random(max(match[1].split("_"), key=len)) or not looks_random(match[1]):
        return []
    if shape.count(" ", *match.span(1)) > len(match[1]) / 8 or pattern(_PUBLIC).search(
        lower[max(0, start - 30) : start]
    ):
        return []
    above = lower[max(0, start - 62) : start]
    if above.endswith(("\n", "\v")) and (len(above.split()) == 1 < len(above) / 60 or "-----" in above):
        return []  # a line of a certificate or another wrapped blob
    return [(*match.span(1), "random token")]


def _key_endings(lower: str) -> Iterator[Span]:
    """The last lines of a key whose start was cut off, read backwards from its footer."""
    done = 0
    for footer in matches_at(lower, "-----end ", r"[a-z ]{0,20}private key[a-z ]{0,6}-----"):
        start = footer.start() - len("-----end ")
        body = pattern(r"(?:\s*+[a-z\d+/=]{1,39}+(?=\s))?(?:\s*+[a-z\d+/=]{40,}+)++").match(lower[done:start][::-1])
        if body:
            yield start - body.end(), footer.end(), "private key"
        done = footer.end()


def _private_keys(view: View) -> Iterator[Span]:
    """PEM, PGP and PuTTY keys, also indented, quoted, on one line or cut off. A header alone is no secret."""
    if "private key-" in view.lower or "private key block-" in view.lower or "private key -" in view.lower:
        for match in matches_at(view.lower, "private key", _KEY_BLOCK):
            before = max(0, match.start() - 50)
            header = pattern(r"-{4,5} ?begin [a-z\d ]+$").search(view.lower, before, match.start())
            if header and match["body"].strip("x \r\n\v"):
                yield header.start(), match.end(), "private key"
        yield from _key_endings(view.lower)
    for match in matches_at(view.lower, "private-lines:", r" \d+\s++((?:[a-z\d+/=]++\s*+(?<=\s))++)"):
        yield match.start(1), match.start(1) + len(match[1].rstrip()), "private key"
