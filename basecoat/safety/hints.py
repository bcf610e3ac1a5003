"""Finds the words that say a password may be near, in English and in other languages."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from basecoat.safety.text import View, occurrences

Kind = Literal["password", "foreign", "account"]
"""The word for a password in English or in another language, or a word for an account or for logging in."""

_AFTER_PASS = ("wor", "wd", "phrase", "code", "ord")
# Spelled as in `View.lower`, where a letter outside ASCII is a question mark.
_FOREIGN = ("contrase", "senha", "kennw", "wachtw", "mdp", "parola", "salasana", "adgangsk", "sandi", "heslo", "lozink")
_FOREIGN_ACCENTED = ("has?o", "l?senord", "?ifre", "jelsz", "m?t kh?u")
_OTHER_SCRIPTS = (
    *(
        "密码",
        "密碼",
        "口令",
        "パスワード",
        "暗証番号",
        "비밀번호",
        "암호",
        "비번",
        "пароль",
        "Пароль",
        "ПАРОЛЬ",
        "паролем",
    ),
    *("ωδικό", "סיסמ", "المرور", "كلمة السر", "رمز عبور", "पासवर्ड", "รหัสผ่าน"),
)
_ACCOUNT = ("log", "sign", "cred", "auth", "user", "admin", "root", "account", "connect", "secret")
# What follows the root where it does not say enough by itself.
_ENDINGS = {"log": ("in", " in", "ged in", "ging in", "on"), "sign": ("in", " in", "-in", "ed in")}


class Hint(NamedTuple):
    start: int
    end: int
    kind: Kind


def find(view: View) -> list[Hint]:
    found = [*_pass_words(view), *_abbreviations(view)]
    found += _starting_with(view, _FOREIGN, "foreign")
    found += _starting_with(view, ("clave",), "password")  # Spanish for any key too, so its value has to show more
    found += _starting_with(view, _ACCOUNT, "account")
    if not view.text.isascii():
        found += _starting_with(view, _FOREIGN_ACCENTED, "foreign")
        for word in filter(view.text.__contains__, _OTHER_SCRIPTS):
            found += [Hint(at, at + len(word), "foreign") for at in occurrences(view.text, word)]
    return found


def _starting_with(view: View, roots: tuple[str, ...], kind: Kind) -> Iterator[Hint]:
    """Yield the words, also within a name in camel case, that start with one of the roots. Not those of a path."""
    text, lower = view.text, view.lower
    for root in filter(lower.__contains__, roots):
        for at in occurrences(lower, root):
            before, end = text[at - 1 : at], at + len(root)
            if before == "/" or (before.isalpha() and before.isascii() and text[at].islower()):
                continue
            if lower.startswith(_ENDINGS.get(root, ""), end):
                yield Hint(at, end, kind)


def _pass_words(view: View) -> Iterator[Hint]:
    """Yield words such as `password`. `pass` alone is mostly a verb, so it counts only as much as `user` does."""
    for at in occurrences(view.lower, "pass"):
        end = at + len("pass")
        if view.lower.startswith(("wort", "ord"), end) or view.lower.endswith("mot de ", 0, at):
            yield Hint(at, end, "foreign")
        elif view.lower.startswith(_AFTER_PASS, end):
            yield Hint(at, end, "password")
        elif not view.lower[end : end + 1].isalpha() and not view.text.startswith("--- PASS", at - 4):
            yield Hint(at, end, "account")


def _abbreviations(view: View) -> Iterator[Hint]:
    """Yield `pw` and `pwd` where they are a word of their own, or the last one of a name."""
    for at in occurrences(view.lower, "pw"):
        end = at + (3 if view.lower.startswith("pwd", at) else 2)
        before = view.text[at - 1 : at]
        starts_word = not before.isalnum() or (before.islower() and view.text.startswith("Pw", at))
        is_folder = before in ("$", "(") or view.lower.endswith("--pwd", 0, end)
        if starts_word and not is_folder and not view.lower[end : end + 1].isalnum():
            yield Hint(at, end, "password")
