"""Finds personal data: e-mail addresses, phone numbers and card numbers."""

from collections.abc import Iterator

from basecoat.safety.text import ALNUM, DIGITS, Span, View, byte_classes, occurrences, pattern

_DIGITS = byte_classes({DIGITS: "0"})
_NOT_DOMAINS = (
    "png",
    "jpg",
    "jpeg",
    "gif",
    "svg",
    "webp",
    "js",
    "ts",
    "json",
    "yml",
    "yaml",
    "service",
    "patch",
    "tgz",
)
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
_LABELLED_PHONE = (
    r"\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call me)[a-z_ ]{0,12}\W{1,6}(\d(?:[ .-]?\d){8,13})\b"
)


def find(view: View) -> list[Span]:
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
        if not domain or domain[1] in _NOT_DOMAINS or text.startswith((":/", ":~", "("), domain.end()):
            continue
        if not pattern(r":[\w.-]{1,100}/|\.?\d").match(text, domain.end()) and not _is_version(domain[0]):
            yield at - len(local), domain.end(), "e-mail address"


def _is_in_url(text: str, at: int) -> bool:
    """Whether an offset is between a URL's scheme and its host."""
    scheme = text.rfind("://", max(0, at - 100), at)
    return scheme >= 0 and not any(mark in text[scheme + 3 : at] for mark in "/? \t\v\n\"',|)>")


def _is_local(character: str) -> bool:
    return character in ALNUM or character in "._%+-'" or (character.isalpha() and character < "\u3000")


def _is_version(domain: str) -> bool:
    """`pkg@1.0.0-rc.final`, but not `someone@163.com`."""
    first, second, *_ = domain.lstrip("v").split(".")
    return first.isdigit() and second[0].isdigit()


def _numbers(view: View) -> Iterator[Span]:
    """Patterns run only on the stretches that hold enough digits."""
    lower, digits = view.lower, view.ascii.translate(_DIGITS)
    for stretch in pattern(r"\d[\d .()-]{7,}\d").finditer(lower):
        if digits.count(b"0", *stretch.span()) < 9:
            continue
        start, end = max(0, stretch.start() - 2), stretch.end() + 2
        for card in pattern(_CARD).finditer(lower, start, end):
            if length := _card_length(card[0]):
                yield card.start(), card.start() + length, "card number"
        if stretch[0].isdigit() and lower[stretch.start() - 1 : stretch.start()].isalpha():
            continue
        for literal, source in _PHONES:
            if lower.find(literal, start, end) >= 0:
                for phone in pattern(source).finditer(lower, start, end):
                    if not _is_decimal(phone[0]):
                        yield *phone.span(), "phone number"
        before = max(0, start - 28)
        if any(
            word in lower[before : start + 2] for word in ("phone", "tel", "mobile", "cell", "fax", "whats", "call")
        ):
            for phone in pattern(_LABELLED_PHONE).finditer(lower, before, end):
                yield *phone.span(1), "phone number"


def _is_decimal(number: str) -> bool:
    """A signed number, or a date or an address on an added line of a diff."""
    return bool(pattern(r"\+(?:\d+\.\d+$|\d{4}-\d\d-\d\d|(?:\d{1,3}\.){3}\d{1,3}$)").match(number))


def _card_length(number: str) -> int:
    """How much of the text is a card number: all of it, all but a security code after it, or none."""
    for candidate in (number, number[:19]):
        digits = [int(digit) for digit in reversed(candidate) if digit.isdigit()]
        checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        if checksum % 10 == 0 and (candidate[0] != "2" or "22" <= candidate[:2] <= "27"):
            return len(candidate)
    return 0
