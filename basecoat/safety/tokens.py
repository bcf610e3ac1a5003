"""Finds credentials that need no name beside them: vendors' tokens, long random strings and private keys."""

from collections.abc import Iterator
from functools import cache, lru_cache

from basecoat.safety.text_views import ALNUM, SHAPE, Span, View, byte_classes, matches_at, pattern
from basecoat.safety.values import is_placeholder, looks_random
from basecoat.safety.vendors import INFIXED, PREFIXED, RANDOM

_WORD = byte_classes({ALNUM + "_-.+/=~:$%!,": "w"})
_SHORTEST = b"w" * 19
_LONGEST_RANDOM = 200
_RANDOM_TOKEN = "random token"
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
_KEY_LINES = r"(?:\s*+[a-z\d+/=]{1,39}+(?=\s))?(?:\s*+[a-z\d+/=]{40,}+)++"


def find(view: View) -> list[Span]:
    """Return the private keys, and the tokens among the long words."""
    spans = list(_private_keys(view)) if "private" in view.lower else []
    words = view.ascii.translate(_WORD) + b" "
    start = words.find(_SHORTEST)
    while start >= 0:
        end = words.find(b" ", start)
        word = view.text[start:end]
        judge = _judge_repeated if len(word) <= _LONGEST_RANDOM else _judge
        for first, last, label in judge(word):
            if label != _RANDOM_TOKEN or not _is_public(view.lower, start, start + first):
                spans.append((start + first, start + last, label))
        start = words.find(_SHORTEST, end)
    return spans


def _judge(word: str) -> list[Span]:
    """Return the tokens in a long word, going by the word alone."""
    shape = word.encode().translate(SHAPE).decode()
    mixes_digits = "a0" in shape or "0a" in shape or "A0" in shape or "0A" in shape
    if not mixes_digits and not _is_dense(shape):
        return []
    return [*_prefixed(word, shape), *_infixed(word)] or _unlabelled(word, shape)


_judge_repeated = lru_cache(8192)(_judge)  # most long words are paths and names that come again and again


def _is_dense(shape: str) -> bool:
    """Whether a word changes case often or has a long unbroken run, as paths and kebab-case names do not."""
    if "aAA" in shape or "AaA" in shape or shape.count("aA") > 2:
        return True
    return "a" * 16 in shape or "A" * 16 in shape or "0" * 16 in shape


@cache
def _by_first_letters() -> dict[str, list[tuple[str, str, str]]]:
    """Return the prefix, body and label of each vendor's token, by the first two letters of the prefix."""
    index: dict[str, list[tuple[str, str, str]]] = {}
    for label, prefixes, body in PREFIXED:
        for prefix in prefixes.split():
            index.setdefault(prefix[:2], []).append((prefix, body, label))
    return index


def _prefixed(word: str, shape: str) -> Iterator[Span]:
    """Yield the vendors' tokens that start the word or follow punctuation in it."""
    index = _by_first_letters()
    at = 0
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
    """Whether what follows a prefix is random, and not a branch or file name such as `sk-1234-fix-login`."""
    pieces = body.replace("_", "-").split("-")
    longest = max(pieces, key=len)
    if len(prefix) < 4 and len(longest) < 12:
        return False
    return looks_random(body) or (len(longest) >= 20 and looks_random(longest))


def _infixed(word: str) -> Iterator[Span]:
    """Yield the vendors' tokens that are known by a mark in their middle."""
    if len(word) < 34:
        return
    for label, literal, source in INFIXED:
        if literal in word and (len(literal) > 1 or len(word) > 55 or word[0] == "$"):
            for match in pattern(source).finditer(word):
                if not is_placeholder(match[1]):
                    yield *match.span(1), label


def _unlabelled(word: str, shape: str) -> list[Span]:
    """Return a random string in mixed case that ends the word. Hashes and UUIDs have one case; blobs are longer."""
    if not 32 <= len(word) <= _LONGEST_RANDOM or "0" not in shape or shape.count("aA") < 2 or "://" in word:
        return []
    match = pattern(r"(?:^|[=:])([\w-]{32,128}+|[A-Za-z\d+/]{40})[.,:!]?$").search(word)
    if not match:
        return []
    token = match[1]
    if token.startswith(_OBJECT_IDS) or is_placeholder(token) or token.count("/") > 3:
        return []
    longest_part = max(token.split("_"), key=len)
    symbols = shape.count(" ", *match.span(1))
    if symbols > len(token) / 8 or not looks_random(longest_part) or not looks_random(token):
        return []
    return [(*match.span(1), _RANDOM_TOKEN)]


def _is_public(lower: str, word_start: int, start: int) -> bool:
    """Whether what stands before a random string makes it a part of a URL, an id, or a line of a wrapped blob."""
    if lower[word_start - 1 : word_start] in ("?", "&", ";", "#"):
        return True
    if pattern(_PUBLIC).search(lower[max(0, start - 30) : start]):
        return True
    above = lower[max(0, start - 62) : start]
    is_full_line = len(above) > 60 and len(above.split()) == 1
    return above.endswith(("\n", "\v")) and (is_full_line or "-----" in above)


def _key_endings(lower: str) -> Iterator[Span]:
    """Yield the last lines of a key whose start was cut off, reading backwards from its footer."""
    done = 0
    for footer in matches_at(lower, "-----end ", r"[a-z ]{0,20}private key[a-z ]{0,6}-----"):
        start = footer.start() - len("-----end ")
        backwards = lower[done:start][::-1]
        body = pattern(_KEY_LINES).match(backwards)
        if body:
            yield start - body.end(), footer.end(), "private key"
        done = footer.end()


def _private_keys(view: View) -> Iterator[Span]:
    """Yield PEM, PGP and PuTTY keys, also indented, quoted, on one line or cut off. A header alone is no secret."""
    if "private key-" in view.lower or "private key block-" in view.lower or "private key -" in view.lower:
        for match in matches_at(view.lower, "private key", _KEY_BLOCK):
            before = max(0, match.start() - 50)
            header = pattern(r"-{4,5} ?begin [a-z\d ]+$").search(view.lower, before, match.start())
            if header and match["body"].strip("x \r\n\v"):
                yield header.start(), match.end(), "private key"
        yield from _key_endings(view.lower)
    for match in matches_at(view.lower, "private-lines:", r" \d+\s++((?:[a-z\d+/=]++\s*+(?<=\s))++)"):
        yield match.start(1), match.start(1) + len(match[1].rstrip()), "private key"
