"""Finds the words that say a password may be near, in English and in other languages."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from basecoat.safety.literals import Literals
from basecoat.safety.text_views import View, line_around, occurrences, unusual_characters

Kind = Literal["password", "foreign", "account"]
"""The word for a password in English or in another language, or a word for an account or for logging in."""

_AFTER_PASS = ("wor", "wd", "phrase", "code")
# Spelled as in `View.lower`, where a letter outside ASCII is a question mark.
_FOREIGN = ("contrase", "senha", "kennw", "wachtw", "mdp", "parola", "salasana", "adgangsk", "sandi", "heslo", "lozink")
_FOREIGN_ACCENTED = ("has?o", "l?senord", "?ifre", "jelsz", "m?t kh?u")
_OTHER_SCRIPTS = (
    *("密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "암호", "비번"),
    *("пароль", "Пароль", "ПАРОЛЬ", "паролем"),
    *("ωδικό", "סיסמ", "المرور", "كلمة السر", "رمز عبور", "पासवर्ड", "รหัสผ่าน"),
)
_ACCOUNT = ("log", "sign", "cred", "auth", "user", "admin", "root", "account", "connect", "secret")
_ROOTS: dict[str, Kind] = {
    **dict.fromkeys(_FOREIGN, "foreign"),
    **dict.fromkeys(_ACCOUNT, "account"),
    "p/w": "password",
    "clave": "password",  # Spanish for any other key too, so a plain word after it does not count
}
_SOUGHT = Literals(("pass", "pw", *_ROOTS))
# What follows the root where it does not say enough by itself.
_ENDINGS = {"log": ("in", " in", "ged in", "ging in", "on"), "sign": ("in", " in", "-in", "ed in")}
_DEEPEST_INDENT = 40
_CHANGES = ("set", "chang", "updat", "rotat", "switch", "default")


class Hint(NamedTuple):
    start: int
    end: int
    kind: Kind


def find(view: View) -> list[Hint]:
    """Return each word that says a password may be near."""
    text, lower = view.text, view.lower
    found: list[Hint] = []
    present = _SOUGHT.within(lower)
    if "pass" in present:
        found += _pass_words(view)
    if "pw" in present:
        found += _abbreviations(view)
    if "@" in lower:
        found += _after_addresses(lower)
    roots = {root: _ROOTS[root] for root in present if root in _ROOTS}
    if not text.isascii() and any(map(str.isalpha, unusual_characters(text))):
        roots |= {root: "foreign" for root in _FOREIGN_ACCENTED if root in lower}
        for word in _OTHER_SCRIPTS:
            if word in text:
                found += [Hint(at, at + len(word), "foreign") for at in occurrences(text, word)]
    for root, kind in roots.items():
        found += _starting_with(view, root, kind)
    return found


def says_changed(words: str) -> bool:
    """Whether a sentence has a verb as in "reset the password to …", unlike "pass the password to psycopg2"."""
    return any(verb in words for verb in _CHANGES)


def _starting_with(view: View, root: str, kind: Kind) -> Iterator[Hint]:
    """Yield the words that start with the root, also within a name in camel case, but not those of a path."""
    text, endings = view.text, _ENDINGS.get(root, "")
    for at in occurrences(view.lower, root):
        before, end = text[at - 1 : at], at + len(root)
        if before == "/" or not view.lower.startswith(endings, end):
            continue
        if text[at].isupper() or not (before.isascii() and before.isalpha()):
            yield Hint(at, end, kind)


def _after_addresses(lower: str) -> Iterator[Hint]:
    """Yield the slash of `bob@corp.example / …`, which is how people write down an account."""
    for at in occurrences(lower, " / "):
        word_before = lower[max(0, at - 60) : at].rpartition(" ")[2]
        if "@" in word_before:
            yield Hint(at, at + 1, "account")


def _pass_words(view: View) -> Iterator[Hint]:
    """Yield words such as `password`. `pass` alone is mostly a verb, so it counts only as much as `user` does."""
    for at in occurrences(view.lower, "pass"):
        end = at + len("pass")
        if view.lower.startswith(("wort", "ord"), end) or view.lower.endswith("mot de ", 0, at):
            yield Hint(at, end, "foreign")
        elif view.lower.startswith(_AFTER_PASS, end) or _is_short_for_password(view, at):
            yield Hint(at, end, "password")
        elif not view.lower[end : end + 1].isalpha() and not view.text.startswith("--- PASS", at - 4):
            yield Hint(at, end, "account")


def _is_short_for_password(view: View, at: int) -> bool:
    """Whether `pass` is as in "the pass is …", `requirepass`, or `pass: …` at the start of a line."""
    if view.text.startswith("pass is ", at):
        return view.lower.endswith(("the ", "my ", "our ", "your "), 0, at)
    if view.text.startswith(("pass: ", "Pass: "), at):
        line_start, _ = line_around(view.text, at, before=_DEEPEST_INDENT, after=0)
        return not view.text[line_start:at].strip()
    return view.lower.endswith("require", 0, at)


def _abbreviations(view: View) -> Iterator[Hint]:
    """Yield `pw` and `pwd` where they are a word of their own, or the last one of a name."""
    for at in occurrences(view.lower, "pw"):
        end = at + (3 if view.lower.startswith("pwd", at) else 2)
        before = view.text[at - 1 : at]
        starts_word = not before.isalnum() or (before.islower() and view.text.startswith("Pw", at))
        is_folder = before in ("$", "(") or view.lower.endswith(("--pwd", "dir.pwd"), 0, end)
        if starts_word and not is_folder and not view.lower[end : end + 1].isalnum():
            yield Hint(at, end, "password")
