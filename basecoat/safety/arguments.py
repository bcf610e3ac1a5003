"""Finds passwords that a command is given, as an argument or through a pipe."""

from collections.abc import Iterator

from basecoat.safety.literals import Literals
from basecoat.safety.text_views import Span, View, matches_at, pattern
from basecoat.safety.value_reader import value_at
from basecoat.safety.values import Likeness, is_password, likeness

_LABEL = "password in a command"
_ARGUMENTS = r"\b[^\n|;&]{0,200}? "
# A literal, then the pattern of what follows it up to a password.
_WITH_FLAGS = {
    "curl": rf"{_ARGUMENTS}(?:-[a-z]{{0,3}}u ?|--(?:proxy-)?user[ =])\\?[\"']?[^\s:]{{0,100}}:",
    "mysql": rf"[a-z]*{_ARGUMENTS}-p(?=\S)(?![\d:]++(?:\s|$))",
    "sshpass": r" -p ?",
    "login": r"(?: (?!and |then )[^\s|;&,]{1,100}){0,8}? -p (?!\d{1,5}\b|\w+/)",
    "ldap": rf"[a-z]*{_ARGUMENTS}-w ",
    "zip": rf"{_ARGUMENTS}-p (?!\S+\.(?:zip|gz|jar|whl)\b)",
    "smbclient": rf"{_ARGUMENTS}-u ?[^\s%]{{1,100}}%",
    "htpasswd": r" -[a-z]*b[a-z]* \S+ \S+ ",
    "openssl": rf"{_ARGUMENTS}-pass(?:in|out|word)? pass:",
    "secret set": rf"{_ARGUMENTS}(?:--body|-b|--value)[ =]",
    "sqlcmd": rf"{_ARGUMENTS}-p ?",
    "mongo": rf"[a-z]*{_ARGUMENTS}-p (?!\d+\b)",
    "redis-cli": rf"{_ARGUMENTS}-a ",
    "-keygen": rf"{_ARGUMENTS}-[np] (?=\\?[\"'])",
    "7z": rf"a?{_ARGUMENTS}-p(?=\S)",
    "rar ": r"[aex] -h?p(?=\S)",
    "lftp": rf"{_ARGUMENTS}-u [^\s,]{{1,100}},",
    "openssl enc": rf"{_ARGUMENTS}-k ",
    "http -a ": r"[^\s:]{1,100}:",
    " -pw ": r"(?=\S{0,64}\d)",
    "keytool": rf"{_ARGUMENTS}-(?:src|dest)?(?:store|key)pass ",
    "useradd": rf"{_ARGUMENTS}-p ",
    "-keychain": r" -p ",
    "-password": rf"(?<=generic-password){_ARGUMENTS}-w ",
}
_WITHOUT_FLAGS = {
    "net user ": r"[^\s/]{1,100} (?=[^\s/]{1,100}+(?: /|$))",
    "rabbitmqctl ": r"(?:add_user|change_password) \S{1,100} ",
    "sqlplus ": r"(?:-\w+ )?\w{1,60}/",
    "wpa_passphrase ": r"(?:\"[^\"\n]{1,60}\"|[\w-]{1,60}) (?=\\?[\"']|\S{0,64}\d)",
    "freerdp": rf"3?(?:\.exe)?{_ARGUMENTS}/p:",
    "expect": r"[^\n]{0,60}?pass(?:word|phrase)[^\n;]{0,40}?[\s;{]{1,40}+send (?:-- )?(?=\\?[\"'])",
    "identified ": r"(?:with \w+ )?by (?=\\?[\"'])",
    "securestring": r" (?:-string )?(?=\\?[\"'])",
}
_PRINTERS = ("echo ", "printf ", "yes ")
_SOUGHT = Literals([*_WITHOUT_FLAGS, *_WITH_FLAGS, *_PRINTERS, " -p", "<<"])
_READS_PASSWORD = (
    r"(?:\bsudo(?: -[\w-]++| (?:\w++|'[^']{0,40}'|\"\")(?= -)){0,5}? (?:-[a-z]{0,3}s[a-z]{0,3}|--stdin)\b"
    r"|passwd\b|-(?:password|token)-stdin"
    r"|--pass\w*-(?:fd|file)|--with-token|\b(?:kinit|cryptsetup|su|openconnect|pass insert|secret-tool store)\b"
    r"|\bsecrets? (?:put|set|create|versions add)\b)"
)
_PIPED = (
    r"""(?:-[ne]{1,2} |["']?%s\v*["']? )?(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"']{1,200}?))"""
    rf" ?\| ?[^\n|;&]{{0,120}}?{_READS_PASSWORD}"
)
_LONGEST = 200


def find(view: View) -> list[Span]:
    """Return the passwords that commands are given."""
    lower = view.lower
    spans: list[Span] = []
    present = _SOUGHT.within(lower)
    for literal in present:
        if literal in _WITHOUT_FLAGS:
            spans += _after(view, literal, _WITHOUT_FLAGS[literal])
        elif literal in _WITH_FLAGS and _is_beside_flag(lower, literal):
            spans += _after(view, literal, _WITH_FLAGS[literal])
        elif literal in _PRINTERS and "|" in lower:
            spans += _piped(view, literal)
    if " -p" in present:
        spans += _after_any_p_flag(view)
    if "<<" in present:
        spans += _in_here_strings(view)
    return spans


def _is_beside_flag(text: str, literal: str) -> bool:
    """Whether some line holds both the literal and a flag."""
    return any(literal in line and " -" in line for line in text.split("\n"))


def _after(view: View, literal: str, source: str) -> Iterator[Span]:
    done = 0
    for match in matches_at(view.lower, literal, source):
        if match.end() >= done:
            start, value, _ = value_at(view.text, match.end())
            value = value.rstrip("\v\\")  # the line break that `send` types
            done = start + len(value)
            if is_password(value, literal=True):
                yield start, done, _LABEL


def _after_any_p_flag(view: View) -> Iterator[Span]:
    """Yield the value of `-p` in an unknown command if it is like a password. It is as often a port or a path."""
    for flag in matches_at(view.lower, " -p", r" ?"):
        start, value, _ = value_at(view.text, flag.end(), limit=_LONGEST)
        follows_user = " -u " in view.lower[max(0, flag.start() - 40) : flag.start()]
        if likeness(value) >= (Likeness.POSSIBLE if follows_user else Likeness.RANDOM):
            yield start, start + len(value), _LABEL


def _piped(view: View, printer: str) -> Iterator[Span]:
    """Yield what is printed into a command that reads a password, as in `echo … | sudo -S`."""
    for match in matches_at(view.lower, printer, _PIPED):
        start, end = match.span(match.lastindex or 0)
        if _ends_in_password(view.text[start:end]):
            yield start, end, _LABEL


def _in_here_strings(view: View) -> Iterator[Span]:
    """Yield a here-string, or a here-document's first line, if it is given to a command that reads a password."""
    for opening in matches_at(view.lower, "<<", r"""< ?|-? ?["']?\w{1,30}["']?\r?\n"""):
        command = view.lower[max(0, opening.start() - _LONGEST) : opening.start()].rpartition("\n")[2]
        if pattern(_READS_PASSWORD).search(command):
            start, value, _ = value_at(view.text, opening.end(), limit=_LONGEST)
            if _ends_in_password(value):
                yield start, start + len(value), _LABEL


def _ends_in_password(given: str) -> bool:
    """Whether input is a password: alone, after `user:`, or as the last of several lines."""
    last = given.rstrip("\v").rpartition("\v")[2]
    after_user = last.split(":", 1)[-1]
    return is_password(after_user, literal=True)
