"""Finds a password near a hint, in a sentence or a line of code of any shape.

The less a word looks like a password, the more its place has to show: `Tq7!vZx9` counts anywhere near a hint, and
`hunter2` only where the sentence or the call puts a password.
"""

from collections.abc import Iterator

from basecoat.safety.hints import Hint, says_changed
from basecoat.safety.text_views import ALNUM, DIGITS, LOWER, Span, View, byte_classes, line_around, pattern
from basecoat.safety.value_reader import value_at
from basecoat.safety.values import Likeness, is_made_of_letters, is_password, likeness

_BEFORE, _AFTER = 70, 130
_LONGEST = 64
_TAKES_ACCOUNT = ("login(", "auth=(", "credential(", "creds", "credentials:", "log in ", "login as", "sign in ")
_WITH_DIGITS = byte_classes({ALNUM: "a", DIGITS: "0", "!@#$%^&*": "!"})
_WITH_SYMBOLS = byte_classes({ALNUM: "a", DIGITS + "!@#$%^&*": "0"})
_WORD = r"""(?<![!#-&(-_a-~])(?=[!#-&(-_a-~]*?[\d!@#$%^&])[!#-&(-_a-~]{6,}+"""
# A word without digits that is no path, address, call or command with options.
_LETTERS = r"\b(?<![./$@|-])(?![A-Za-z][a-z]*+[^A-Z.-])[A-Za-z][A-Za-z.-]{6,62}[A-Za-z](?![\w/(@=-]|\.\w| --?\w)"
_WITH_JOINS = byte_classes({LOWER: "a", LOWER.upper(): "A", "-.": "-"})
_PIECE = r"[^:/=,;()\[\]{}<>|\\]{6,}"
_NAME_IN_FRONT = r"[$(\[{]*(?:[A-Za-z_.@-]{2,}[=:/;,]-?)*"

# Verbs and prepositions that lead to a password, in the languages of `hints`.
_LINKS = (
    r"is|are|was|be|it.s|now|still|remains|ist|lautet|war|est|sera|es|era|[eè?]|[aä?]r|er|on|jest|je|adalah|l\?|\?{3}"
    r"|auf|naar|para|par|a|en|na|to"
    r"|type|enter|try|use"
)
_HEDGES = r"probably|maybe|just|simply|actually|always|usually|currently|literally"
# Each of these is matched against the text from the end of a hint to the start of the word.
_IN_SENTENCE = (
    r"[\w?]{0,12}(?:'s)?[*`]{0,2}"
    rf"(?:(?:,? (?:[^\s.;:=|]|\.\w)++){{0,10}}?(?:,? (?P<link>{_LINKS}):? (?:(?:{_HEDGES}) )?"  # words, then a link
    r"| ?:\*{0,2} | (?:-+>?|=>?|\?) )"  # or a sign
    r"| ?[:?]?\s++(?:```\w*\s++)?|\s*+\|\s*+"  # the next word, line or cell
    r"|(?: ?[\w-]*+\?++[\w-]*+)++[: ]*+|(?<=\?))"  # words in another script
    r"""[\\"'`*(]{0,4}"""
)
_IN_CODE = (
    r"""\w*+[\\"'`\])]{0,4}"""
    r"(?:,| ?(?:\|\||\?\?|\?:|or|=|:)|\.\w++\(|\(| \{\s[^{}]{0,90}default +=)? ?"  # an argument, a default or a value
    r"""(?:(?:new )?[\w:.]++[(=])?\\?["']"""
)
_LAST_ARGUMENT = r"""\w*+ ?=? ?\((?:[^()\n]{1,80}, ?)?(?:\\?["'][\w.@-]++\\?["']|\w*user\w*), ?\\?["']"""
# These are matched against the text in front of the word, and the text after it.
_USER_IN_FRONT = (
    r"""(?:[\w.@-]{2,}[`"'*]{0,2} / |"""
    r"""\b(?:as|with|use|using|(?:cred\w*|login)(?::| is| are)?) [`"']?[\w.@-]{2,}[:/]"""
    r"""|\b(?:cred\w*|login): [\w.@-]{2,},? |\b(?:log ?in|sign ?in) (?:as|with) [\w.@-]{2,} (?:with|using|and) """
    r"""|\b(?:user(?:name)?|login):? [\w.@-]{2,},? (?:and )?pass:? )[`"'*]{0,2}$"""
)
_NAMED_AFTERWARDS = (
    r"""[`"'*]{0,2} \(?(?:is|was|as|for|that.s|ist|est|es|(?:when|if) (?:\w+ ){1,3}for) """
    r"(?:(?:the|an?|my|our|your|its|das|mein|le|la) (?:\w+ ){0,2})?"
)
_CLAUSE_END = (
    r"""[`"'*]|[.,;!)]*+(?:[ \t]*+(?:[\r\n\v|]|$)|\?)|[.,;!)] """
    r"| (?:now|and|for|on|to|but|if|before|until|please|i |so |because|btw|[?(-])"
)
_ASSIGNED = r"""[A-Za-zñ]{0,5}["'*]{0,2} ?(?:[是为為は는은][:：]?|[:：=]) ?"""


def find(view: View, hints: list[Hint]) -> Iterator[Span]:
    for hint in hints:
        if hint.kind == "foreign":
            yield from _assigned(view, hint)
        start, end = _reach(view, hint)
        if _may_hold_password(view.ascii[start:end], hint):
            for at, word in _words(view.text, start, end):
                if _is_password(view, hint, at, word):
                    yield at, at + len(word), "password"
        if hint.kind != "account" or view.lower.startswith(_TAKES_ACCOUNT, hint.start):
            yield from _without_digits(view, hint, start, end)


def _without_digits(view: View, hint: Hint, start: int, end: int) -> Iterator[Span]:
    """Yield each word such as `correct-horse-battery` or `qHvTzmKRwd` that stands where a password does."""
    classes = view.ascii[start:end].translate(_WITH_JOINS)
    if classes.count(b"a-a") + classes.count(b"a-A") < 2 and b"aA" not in classes:
        return
    if view.lower.endswith(("get", "get_"), 0, hint.start):  # its argument says whose password to fetch
        return
    for word in pattern(_LETTERS).finditer(view.text, start, end + 2 * _LONGEST):
        if word.start() >= end:
            return
        if "." in word[0] and view.text.endswith("= ", 0, word.start()):  # an attribute
            continue
        is_hint = word.start() <= hint.start < word.end()
        if not is_hint and is_made_of_letters(word[0]) and _is_in_place(view.lower, hint, *word.span()):
            yield *word.span(), "password"


def _may_hold_password(stretch: bytes, hint: Hint) -> bool:
    """Whether a letter touches a digit or a symbol. An account is named so often that it takes a digit."""
    classes = stretch.translate(_WITH_DIGITS if hint.kind == "account" else _WITH_SYMBOLS)
    return b"a0" in classes or b"0a" in classes or b"a!0" in classes


def _assigned(view: View, hint: Hint) -> Iterator[Span]:
    """Yield the value of `senha = "…"`, which may be a plain word."""
    separator = pattern(_ASSIGNED).match(view.text, hint.end)
    if separator:
        start, value, quoted = value_at(view.text, separator.end(), limit=4 * _LONGEST)
        if value.isascii() and is_password(value, quoted or separator[0] == "="):
            yield start, start + len(value), "password"


def _reach(view: View, hint: Hint) -> tuple[int, int]:
    """Return the stretch that a hint speaks for: its own line, and the next ones if the line announces them."""
    text = view.text
    start, end = line_around(text, hint.start, before=_BEFORE, after=hint.end - hint.start + _AFTER)
    rest_of_line = text[hint.end : end]
    ending = rest_of_line.rstrip("* \r")
    announces = ending.endswith((":", "：", "?", "=", " is"))
    if hint.kind != "account":
        announces = announces or len(ending) < 6 or ending.endswith('" {')
    if announces:
        end = min(len(text), hint.end + _AFTER)
    return start, end


def _words(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Yield each word that starts in the stretch and holds a digit or a symbol, with its offset."""
    limit = end + 2 * _LONGEST
    for match in pattern(_WORD).finditer(text, start, limit):
        if match.start() >= end or match.end() == limit:
            return
        if "://" in match[0]:
            continue
        name = pattern(_NAME_IN_FRONT).match(match[0])
        skipped = name.end() if name else 0
        whole = match[0][skipped:]
        whole = whole.rstrip(".,;\\" if "{" in whole else ".,;\\}")
        if likeness(whole) == Likeness.CERTAIN:
            yield match.start() + skipped, whole
        elif match[0].count("/") - match[0].count("</") < 2:  # not a path
            for piece in pattern(_PIECE).finditer(text, *match.span()):
                word = piece[0].lstrip("*-")
                yield piece.end() - len(word), word.rstrip(".?*")


def _is_password(view: View, hint: Hint, at: int, word: str) -> bool:
    """Whether a word is a password, going by how it looks and by its place relative to the hint."""
    like = likeness(word)
    end = at + len(word)
    if like == Likeness.CERTAIN:
        return True
    if like == Likeness.NONE or at <= hint.start < end:
        return False
    if like == Likeness.RANDOM and hint.kind != "account":
        return True
    return _is_in_place(view.lower, hint, at, end)


def _is_in_place(lower: str, hint: Hint, at: int, end: int) -> bool:
    """Whether the sentence or the call around a hint puts a password at this span."""
    if pattern(_USER_IN_FRONT).search(lower, max(0, at - _BEFORE), at):
        is_numbered_branch = lower.count("-", at, end) > 1 and any(map(str.isdigit, lower[at:end]))
        is_path_or_branch = is_numbered_branch or lower.startswith(("/", ":", "("), end)
        return not is_path_or_branch
    if at < hint.start:
        return _is_named_afterwards(lower, hint, end)
    if hint.kind == "account":
        is_login = lower.startswith(("log", "sign", "auth", "cred", "connect"), hint.start)
        return is_login and bool(pattern(_LAST_ARGUMENT).fullmatch(lower, hint.end, at))
    return bool(pattern(_IN_CODE).fullmatch(lower, hint.end, at)) or _ends_statement(lower, hint, at, end)


def _is_named_afterwards(lower: str, hint: Hint, end: int) -> bool:
    """Whether the sentence is like "use … as the admin password", and not like "… as the password hasher"."""
    if hint.kind == "account" or pattern(r"\w* [a-z]{5}").match(lower, hint.end):
        return False
    return bool(pattern(_NAMED_AFTERWARDS).fullmatch(lower, end, hint.start))


def _ends_statement(lower: str, hint: Hint, start: int, end: int) -> bool:
    """Whether the word completes a statement such as "the password of the test database is …"."""
    is_aside = pattern(r"\w*, ").fullmatch(lower, hint.end, start) and lower.startswith(", ", end)
    if is_aside and lower.endswith(("the ", "my "), 0, hint.start):
        return True
    between = pattern(_IN_SENTENCE).fullmatch(lower, hint.end, start)
    if not between or not pattern(_CLAUSE_END).match(lower, end):
        return False
    if between["link"] == "to" and hint.kind == "password":
        return says_changed(lower[max(0, hint.start - _BEFORE) : start])
    return True
