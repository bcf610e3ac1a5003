"""The sentences of a message that its author wrote: no code, logs, quotations, pasted pages or injected context."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from basecoat import markdown
from basecoat.model import normalised
from basecoat.prose import sentences as split_sentences

MAX_MESSAGE = 6000
"""Of a longer message, only the first paragraph is read: the rest is nearly always pasted."""

_NOT_A_PERSON = re.compile(
    r"(?i)\s*(?:this session is being continued|#+ \S+\.md instructions|you are (?:an?|the) |caveat:|\[request interr"
    r"|base directory for this skill|another language model|stop hook|welcome to |[{\[]\s*[\"{])"
)
_BLOCKS = re.compile(
    rf"(?s){markdown.CHAT_CODE}|\"\"\".*?(?:\"\"\"|\Z)"
    r"|<(?P<tag>[a-zA-Z][\w-]*)[^<>]{0,300}>.*?</(?P=tag)>|<!--.*?-->|/\*\s.*?\*/"
)
_MACHINE = re.compile(
    r"""(?x)
    \s*(?:[>$#|@+\[<{}]|//|--\s|\*\s*@|\d{2,4}[-/:]\d\d[-/:]\d\d|at\s\S+\s\(|File\s"|Traceback|E\s{2,}|[✖✗×⚠✓│⎿●]
        |(?:npm|yarn|pnpm)\s(?:ERR|WARN|error|warn|notice)|\S+:\d+(?::\d+)?[:\s]|\S+\(\d+,\d+\)
        |(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS(?:ED)?|DEPRECAT\w+|NOTICE|TODO|FIXME)\b
        |(?i:(?:error|warn(?:ing)?|fatal|hint|help|usage|remote|panic|info|notice|tip)(?:\[\w+\]|\s[A-Z]+\d+)?:)
        |[\w.]*[a-z](?:Error|Exception|Warning)\b)
    |\t|\s{4}|-\s{2}|.*(?:[{}]|\);)\s*$|.*\S\s{3,}\S|.*\([\w@-]+/[\w/-]+\)\s*$
    """
)
_SOURCE = (
    r"docs?|documentation|readme|article|blog|post|page|guide|manual|tutorial|thread|e-?mail|ticket|issue|comment|wiki"
    r"|output|logs?|error|warning|message|response|reply|text|snippet|review|feedback|answer|spec|prompt|transcript"
)
_QUOTING = re.compile(
    r"(?i)\b(?:according to|(?<!\bI )(?<!\bwe )(?<!\bto )(?:says|said|wrote|writes|states|reads|claims|thinks"
    r"|recommends|suggests|suggested|insists|tells me|told me|warns|prints)"
    r"|(?:docs|they|people|guidelines) (?:say|recommend)"
    r"|I (?:read|heard|saw) (?:that|somewhere|on|in)"
    r"|(?:found|copied|pasted|saw|see|got|get|getting|seeing|read|explain) this|is this (?:right|true|correct)"
    r"|what does this (?:\w+ )?mean|^(?:write|draft) (?:me )?an? (?:\w+ )?(?:prompt|post|poem|story|e-?mail|tweet)"
    r"|^(?:please |can you )?(?:translate|summari[sz]e|proofread|rephrase|reword|rewrite|paraphrase)"
    rf"|(?:{_SOURCE}|following)(?: [\w.-]+){{0,4}}:(?:\s|$)|(?:^|from |on |source: )https?://)"
)
_QUOTED = re.compile(r"(?<!\w)(?:\"[^\"\n]{1,600}\"|“[^”\n]{1,600}”|'[^'\n]{1,600}'(?!\w)|`[^`\n]{1,600}`)")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")


def masked(text: str) -> str:
    """Return a text with underscores in place of whatever is in quotes or backquotes. Its length stays."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


def echoes(sentence: str, earlier: Iterable[str]) -> bool:
    """Return whether a sentence was copied from one of these texts. A few words can be the same by chance."""
    words = re.findall(r"\w+", sentence.lower())
    longest = max(words, key=len, default="")
    wanted = " ".join(words)
    lowered = (text.lower() for text in earlier)
    return len(words) > 3 and any(longest in text and wanted in " ".join(re.findall(r"\w+", text)) for text in lowered)


def sentences(message: str) -> Iterator[str]:
    """Return the author's own sentences. They end where a message starts to quote, as the rest may be the quotation."""
    return takewhile(lambda sentence: not _quotes(sentence), prose(message))


def _quotes(sentence: str) -> bool:
    return bool(_QUOTING.search(masked(sentence))) and not sentence.lower().startswith(("always ", "never "))


def prose(message: str) -> Iterator[str]:
    """Yield the sentences that no program wrote, though they may be quoted."""
    if _NOT_A_PERSON.match(message):
        return
    text = normalised(message).replace("’", "'")
    text = _BLOCKS.sub("\n\n", text[: MAX_MESSAGE * 4])
    paragraphs = re.split(r"\n\s*\n", text)
    if len(text) > MAX_MESSAGE:
        paragraphs = [paragraphs[0][:1000]]
    for paragraph in paragraphs:
        for line in _lines(paragraph):
            yield from split_sentences(line, _QUOTED.pattern)


def _lines(paragraph: str) -> list[str]:
    """Return the lines before the first that a program wrote. A wrapped line is joined to the one before."""
    lines: list[str] = []
    for line in paragraph.strip("\n").split("\n"):
        if _MACHINE.match(line):
            break
        if lines and len(lines[-1]) > 60 and line[:1].islower() and lines[-1][-1] not in ".!?:":
            lines[-1] += f" {line.strip()}"
        elif line.count("**") == 2:
            lines.append(_BULLET.sub("", line).replace("**", ""))
        else:
            lines.append(_BULLET.sub("", line))
    return lines
