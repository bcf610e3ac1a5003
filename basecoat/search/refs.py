"""The commits, issues and pull requests that a text names, and the keys by which the index finds them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

NUMBER = "number"
"""The kind of a bare `#12`, which may be an issue or a pull request."""

_SHORT_HASH = 7
_HASH = r"((?=[a-f]*\d)[0-9a-f]{7,40})\b"
# Each starts with a literal, which the regex engine finds ten times faster than it tries a choice at every character.
_FORMS = (
    ("pr", "/pull/", r"/pull/(\d{1,7})\b"),
    ("pr", "request", r"request(?:(?<=pull request) #?|(?<=merge_request)s/)(\d{1,7})\b"),
    ("pr", "pr", r"pr(?<!\wpr)[ :]?#?(\d{1,7})\b"),
    ("issue", "issue", r"issue(?:s/|[ :]#?)(\d{1,7})\b"),
    (NUMBER, "#", r"#(?<![^\s(]#)(?<!pr #)(?<!request #)(?<!issue #)([1-9]\d{0,4})\b"),
    ("commit", "commit", r"commit(?:ted as)?[ :/]`?" + _HASH),
    ("commit", "in ", r"in (?<!\win )`?(?=\d*[a-f])" + _HASH + "(?!-)"),
    ("commit", "]", r"\[(?<![^\n]\[)\S{1,200} (?:\(root-commit\) )?" + _HASH),
)
_ANY_HASH = r"[0-9a-f](?<!\w.)[0-9a-f]{6,39}\b"


class Ref(NamedTuple):
    """Something that a text names. `kind` is commit, pr, issue, `NUMBER` or other."""

    kind: str
    value: str

    @property
    def key(self) -> str:
        """The name in the index. A commit's is the same however far its hash is shortened."""
        value = self.value[:_SHORT_HASH] if self.kind == "commit" else self.value.lower()
        return f"{self.kind}:{value}"


def in_text(text: str) -> list[Ref]:
    """Return what a text surely names."""
    text = text.lower()
    return [Ref(kind, value) for kind, hint, form in _FORMS if hint in text for value in re.findall(form, text)]


def of_label(label: str) -> list[Ref]:
    """Return what is meant by a text that is given as a ref. One of no known form, such as `OPS-5`, is itself."""
    return in_text(label) or in_text(f"commit {label}") or [Ref("other", label.removeprefix("other:"))]


def keys(text: str, labels: Iterable[str] = ()) -> list[str]:
    """Return the keys of what a text and some labels name. Any word that could be a hash counts as one."""
    found = in_text(text)
    found += [Ref("commit", word) for word in re.findall(_ANY_HASH, text)]
    for label in labels:
        found += of_label(label)
    return sorted({ref.key for ref in found})


def wanted(given: str) -> list[str]:
    """Return the keys to search for, given a hash, a number, `pr:12`, `issue:12`, a URL or a tracker's id."""
    label = given.strip().lower()
    found = of_label(label)
    number = label.removeprefix("#")
    if number.isdecimal():
        found += [Ref(kind, number) for kind in (NUMBER, "pr", "issue")]
    if re.fullmatch(_ANY_HASH, label):
        found.append(Ref("commit", label))
    found += [Ref(NUMBER, ref.value) for ref in found if ref.kind in ("pr", "issue")]
    return sorted({ref.key for ref in found})
