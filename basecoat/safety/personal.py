"""Finds personal data: e-mail addresses, phone numbers and card numbers."""

from collections.abc import Iterator

from basecoat.safety.text_views import ALNUM, DIGITS, Span, View, byte_classes, occurrences, pattern

_DIGITS = byte_classes({DIGITS: "0"})
_FILE_ENDINGS = r"png|jpe?g|gif|svg|webp|[jt]s|json|ya?ml|service|patch|tgz"
_CARD = (
    r"[2-6](?<![\w./#-].)\d{3}(?:\d{9,12}|([ -])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}(?:\1\d{3}\b(?![ /]\d))?))"
    r"(?![\w/]|[.-]\w)"
)
_PHONES = (
    ("+", r"\+(?<![\w+].)[1-9](?:[ .()-]{0,2}\d){7,14}(?![\w:]|\.\d)"),
    (")", r"\((?<!\w.)(?:[2-9]\d\d|0\d{1,4})\) ?\d{3,4}[ .-]?\d{3,4}(?!\w|[.-]\d)"),
    ("", r"(?<![\w./#-])(?:1[ .-])?[2-9]\d\d([.-])\d{3}\1\d{4}(?![\w/]|[.-]\w)"),
    (
        "",
        r"(?<![\w./#:-])(?<!\d )(?:[2-9]\d\d \d{3} \d{4}|0[1-9]\d{1,2} \d{3,4} \d{4}|0[1-9]\d{3} \d{6})(?!\w|[ .-]\d)",
    ),
)
_PHONE_WORDS = ("phone", "tel", "mobile", "cell", "fax", "whats", "call")
_LABELLED_PHONE = (
    r"\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call me)[a-z_ ]{0,12}\W{1,6}(\d(?:[ .-]?\d){8,13})\b"
)


def find(view: View) -> list[Span]:
    """Return the e-mail addresses, phone numbers and card numbers."""
    spans: list[Span] = []
    if "@" in view.lower:
        spans += _addresses(view.text)
    if view.ascii.translate(_DIGITS, b" .()-").find(b"0" * 9) >= 0:
        spans += _numbers(view)
    return spans


def _addresses(text: str) -> Iterator[Span]:
    for at in occurrences(text, "@"):
        start = at
        while start and at - start < 64 and _is_local(text[start - 1]):
            start -= 1
        local = text[start:at].lstrip(".'-+%")
        if not local or local == "git" or _is_in_url(text, start):
            continue
        domain = pattern(r"(?:[^\x00-,./:-@\[-`{-\xbf]{1,63}+\.){1,8}([A-Za-z]{2,24})\b").match(text, at + 1)
        if not domain or pattern(_FILE_ENDINGS).fullmatch(domain[1]) or _is_version(domain[0]):
            continue
        # What follows can show that it is a remote path, a call or a longer name.
        if not pattern(r":[/~]|\(|:[\w.-]{1,100}/|\.?\d").match(text, domain.end()):
            yield at - len(local), domain.end(), "e-mail address"


def _is_in_url(text: str, at: int) -> bool:
    """Whether an offset is between a URL's scheme and its host."""
    scheme = text.rfind("://", max(0, at - 100), at)
    return scheme >= 0 and not any(mark in text[scheme + 3 : at] for mark in "/? \t\v\n\"',|)>")


def _is_local(character: str) -> bool:
    """Whether a character can stand in the part of an address before `@`."""
    return character in ALNUM or character in "._%+-'" or (character.isalpha() and character < "\u3000")


def _is_version(domain: str) -> bool:
    """Whether what follows `@` is a version, as in `pkg@1.0.0-rc.final` but not in `someone@163.com`."""
    first, second, *_ = domain.lstrip("v").split(".")
    return first.isdigit() and second[0].isdigit()


def _numbers(view: View) -> Iterator[Span]:
    """Yield card and phone numbers. Their patterns run only on the stretches that hold enough digits."""
    lower = view.lower
    digits = view.ascii.translate(_DIGITS)
    for stretch in pattern(r"\d[\d .()-]{7,}\d").finditer(lower):
        if digits.count(b"0", *stretch.span()) < 9:
            continue
        start, end = max(0, stretch.start() - 2), stretch.end() + 2
        yield from _cards(lower, start, end)
        ends_word = stretch[0].isdigit() and lower[stretch.start() - 1 : stretch.start()].isalpha()
        if not ends_word:
            yield from _phones(lower, start, end)


def _cards(lower: str, start: int, end: int) -> Iterator[Span]:
    for card in pattern(_CARD).finditer(lower, start, end):
        length = _card_length(card[0])
        if length:
            yield card.start(), card.start() + length, "card number"


def _phones(lower: str, start: int, end: int) -> Iterator[Span]:
    """Yield numbers that are written as phone numbers are, or that follow a word such as "phone"."""
    for literal, source in _PHONES:
        if literal not in lower[start:end]:
            continue
        for phone in pattern(source).finditer(lower, start, end):
            if not _is_decimal(phone[0]):
                yield *phone.span(), "phone number"
    before = max(0, start - 28)
    label = lower[before : start + 2]
    if any(word in label for word in _PHONE_WORDS):
        for phone in pattern(_LABELLED_PHONE).finditer(lower, before, end):
            yield *phone.span(1), "phone number"


def _is_decimal(number: str) -> bool:
    """Whether a number after `+` is a decimal, or a date or an IP address on an added line of a diff."""
    return bool(pattern(r"\+(?:\d+\.\d+$|\d{4}-\d\d-\d\d|(?:\d{1,3}\.){3}\d{1,3}$)").match(number))


def _card_length(number: str) -> int:
    """Return how much of the text is a card number: all of it, all but a security code after it, or none."""
    for candidate in (number, number[:19]):
        has_issuer = candidate[0] != "2" or "22" <= candidate[:2] <= "27"
        if has_issuer and _passes_luhn_check(candidate):
            return len(candidate)
    return 0


def _passes_luhn_check(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    doubled = [2 * digit for digit in digits[1::2]]
    checksum = sum(digits[::2]) + sum(value // 10 + value % 10 for value in doubled)
    return checksum % 10 == 0
