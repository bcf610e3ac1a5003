"""Read what a rule's sentences say of the things that they quote: which are ruled out, and on what condition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat import markdown
from basecoat.prose import DO_NOT, SENTENCE_END, ends_in_colon

MAX_BLOCK = 4_000  # Characters. A longer paragraph is no single rule.
SPAN = "\ufffc"  # Stands for a code span in a sentence's `text`.

_NEVER = rf"""{DO_NOT}|avoid|no|forbidden|banned|prohibited|not\sallowed
    |nunca|nie|niemals|jamais|não|никогда|не"""
_NEVER_CJK = "(?:編集|変更|수정 ?)(?:禁止|금지)|禁止|严禁|不要|不得|不能|不允许|不可|不用|切勿|请勿|勿|别|避免|❌|🚫"
_INSTEAD = r"instead\sof|rather\sthan|not|over|statt|nicht|en\slugar\sde|au\slieu\sde"
_RUN = r"""run|running|use|using|call|calling|invoke|execute|add|adding|introduce|write|leave|uses?|usar|utilice
    |verwenden?|utiliser|используй(?:те)?|使用|运行|执行|调用|用"""
_EDIT = r"""(?:hand-?)?edit(?:ing)?|modify(?:ing)?|change|touch|update|alter|write\sto|edites|editar|modifier
    |bearbeiten|编辑|修改|改"""
_FILLER = r"""(?:[a-z-]+\s)?(?:files|docs|code)\s(?:in|under)|ever|the|a|an|any|new|bare|plain|raw|direct|directly
    |manually|just|global|system|or|files?|in|under|inside|anything|generated|automatically|commands?|like|such\sas|直接|手动|手工"""
_LEAD = re.compile(
    rf"""(?ix)(?:(?:\b(?:(?P<never>{_NEVER})|(?P<instead>{_INSTEAD}))\b)|{_NEVER_CJK}|(?P<rather>而不是|而非))
    (?P<between>(?:[\s:：]|{_RUN}|{_EDIT}|{_FILLER}){{0,16}})$"""
)
# Where the verb comes last, as it does in "`x` is forbidden" and in Japanese and Korean.
_TRAIL = re.compile(
    r"""(?ix)\s*(?:(?:is|are)\s(?:strictly\s)?(?:forbidden|banned|prohibited|not\sallowed)
    |(?:must|should)\s(?:not|never)\sbe\s(?:used|run)|[はを]?\s*(?:使用|実行)?(?:禁止|しない|使わない)|(?:사용\s?)?금지)"""
)
_JOINER = re.compile(r"(?i)(?:[\s,/、，]|\b(?:or|and|nor)\b|[或和及]){1,12}")
# What may follow a ban without narrowing it.
_PLAIN_END = re.compile(
    r"""(?ix)(?:\s*\b(?:directly|manually|by\shand|yourself|unless\s(?:\w+\s)?necessary|anywhere|here|commands?|calls?|director(?:y|ies)|folders?|statements?|comments?|types?
    |syntax|files?|flags?|options?|facade|ever|at\sall|alone|again|in\s(?:TypeScript|your\sresponses)|in\sthis\s(?:repo|repository|project|codebase|workspace))\b|命令)*
    \s*(?:$|[-—–.,;:!()|。，；：（）！]|\b(?:because|since|as(?!\s(?:a\s)?(?:part|side))|it|which|and)\b)"""
)
_CONDITION = re.compile(
    r"(?i)\b(?:if|when|whenever|while|during|after|before|until|inside|within|for|in|on|where)\b|如果|时|場合"
)
_SCOPE_FREE = re.compile(
    r"(?i)\b(?:in|for|on|within) (?:this|the|all) (?:repo|repository|project|codebase|workspace)\b"
)
_BAN_LIST = re.compile(
    rf"(?ix)(?:\b(?:{_NEVER})\b|{_NEVER_CJK})(?:[\s:：]|{_RUN}|{_EDIT}|{_FILLER}|these|git|operations){{0,16}}$"
)
_STARTS_ANEW = re.compile(rf"(?ix)(?:{_NEVER}|always|prefer|do)\b|{_NEVER_CJK}|✅")
# A line may end without a full stop, so a ban with a capital starts a sentence too.
_SENTENCE_END = re.compile(rf"{SENTENCE_END}|(?<=[a-z){SPAN}]) (?=(?:Do not|Don['’]t|Never) [a-z])")
_ITEM = re.compile(rf"\s*{markdown.LIST_MARK}\s+")
_SHELLS = ("", "bash", "console", "sh", "shell", "zsh")
_SAYS_WRONG = re.compile(rf"(?i)\b(?:bad|wrong|incorrect|not|{DO_NOT}|avoid)\b|❌|错误|禁止")
# What comes before a ban that is an order, before "over" and before "not" in a choice, and before "not" in a statement.
_CLAUSE_START = re.compile(r"(?i)(?:^|[^\w\s]|\b(?:you|and|but|so|please|agents?|must|should))\s*$")
_PREFERS = re.compile(r"(?i)\b(?:prefer|favou?r|use)\b")
_CHOOSES = re.compile(r"(?i)\b(?:use|run|prefer|always|call|must|verwende\w*|usa)\b")
_AUXILIARY = re.compile(r"(?i)\b(?:does|did|is|are|will|need|may)\s$")


class Sentence(NamedTuple):
    """A sentence without Markdown's emphasis, and the code spans taken out of it."""

    text: str
    spans: tuple[str, ...]

    def whole(self) -> str:
        """Return the sentence with its spans put back, in backquotes."""
        first, *rest = self.text.split(SPAN)
        return first + "".join(f"`{span}`{after}" for span, after in zip(self.spans, rest, strict=True))


class Ban(NamedTuple):
    """A code span that a sentence rules out."""

    span: str
    sentence: Sentence
    verb: str  # "edit", "run", "instead" for "use X, not this", or "" for "no this".
    before: str  # The sentence up to the words that forbid it.
    after: str  # The sentence after the list that it stands in.

    @property
    def ends_plainly(self) -> bool:
        """Nothing after it narrows the ban, as "from goroutines" would."""
        return _PLAIN_END.match(self.after) is not None

    @property
    def starts_plainly(self) -> bool:
        """Nothing before it narrows the ban, as "When releasing," would."""
        return _CONDITION.search(_SCOPE_FREE.sub("", self.before)) is None


def sentences(text: str) -> list[Sentence]:
    """Return the sentences outside code blocks. Under "Never run:", an item of the list gets those words in front."""
    found = []
    lead = ""
    for block in _blocks(text):
        spans = iter([span.strip() for span in re.findall(r"`([^`]+)`", block)])
        prose = re.sub(r"`[^`]+`", SPAN, block)
        if _ITEM.match(prose):
            prose = _ITEM.sub("", prose, count=1)
        prose = re.sub(r"\*+|__|^[#> ]+", "", prose).strip()
        if lead and _ITEM.match(block) and not _STARTS_ANEW.match(prose):
            prose = f"{lead.rstrip(':： ')} {prose}"
        elif SPAN not in prose and _BAN_LIST.search(prose[-120:]) and not _is_plain_item(block, prose):
            lead = prose
        else:
            lead = ""
        for part in _SENTENCE_END.split(prose):
            if part:
                found.append(Sentence(part, tuple(next(spans) for _ in range(part.count(SPAN)))))
    return found


def bans(sentence: Sentence) -> list[Ban]:
    """Return the spans that a sentence rules out."""
    gaps = sentence.text.split(SPAN)
    found = []
    start = 0
    for end in range(1, len(gaps)):
        if end < len(gaps) - 1 and _JOINER.fullmatch(gaps[end]):
            continue
        before, after = SPAN.join(gaps[: start + 1]), SPAN.join(gaps[end:])
        lead = _LEAD.search(before, max(0, len(before) - 120))
        trail = _TRAIL.match(after)
        for span in sentence.spans[start:end]:
            if lead and _is_order(lead):
                found.append(Ban(span, sentence, _verb(lead), before=before[: lead.start()], after=after))
            elif trail:
                found.append(Ban(span, sentence, "run", before, after=after[trail.end() :]))
        start = end
    return found


def shown(text: str) -> list[str]:
    """Return what a text holds up as right: code spans that are not ruled out, and the lines of shell blocks."""
    found = []
    for sentence in sentences(text):
        if re.search(rf"{SPAN} (?:directly|alone|fails|will fail|skips|does not work)", sentence.text):
            continue
        banned = {ban.span for ban in bans(sentence)}
        found += [span for span in sentence.spans if span not in banned]
    for language, code in markdown.code_blocks(text):
        if language in _SHELLS:
            found += _right_lines(code)
    return found


def _right_lines(code: str) -> Iterator[str]:
    """Yield the lines of shell that no comment, beside or above them, calls wrong."""
    is_under_warning = False
    for line in code.replace("\\\n", " ").split("\n"):
        has_warning = bool(_SAYS_WRONG.search(line.partition("#")[2]))
        if line.lstrip().startswith("#"):
            is_under_warning = has_warning
        elif line.strip() and not is_under_warning and not has_warning:
            yield line.strip().removeprefix("$ ")


def _blocks(text: str) -> Iterator[str]:
    """Yield each paragraph, list item, heading and table row, as one line."""
    prose = markdown.without_blocks(text.replace("\r\n", "\n").replace(SPAN, ""))
    prose = re.sub(r"(?m)^#.*", r"\g<0>\n", prose)
    for block in re.split(rf"\n(?=[ \t]*(?:\n|[#|]|{markdown.LIST_MARK} ))", prose):
        if block.strip() and len(block) <= MAX_BLOCK:
            yield " ".join(block.split())


def _is_plain_item(block: str, prose: str) -> bool:
    """Return whether a block is an item of a list that opens no list of its own."""
    return _ITEM.match(block) is not None and not ends_in_colon(prose)


def _is_order(lead: re.Match[str]) -> bool:
    """Return whether the words give an order. "It does not call `x`" and "returns `a`, not `b`" only describe."""
    before = lead.string[: lead.start()]
    if lead["never"]:
        return bool(_CLAUSE_START.search(before[-40:]))
    contrast = (lead["instead"] or "").lower()
    if not contrast:
        return True
    if contrast == "over":
        return bool(_PREFERS.search(before))
    if contrast == "not":
        return bool(_CHOOSES.search(before)) and not _AUXILIARY.search(before)
    return before.strip() == SPAN or bool(_CHOOSES.search(before))


def _verb(lead: re.Match[str]) -> str:
    """Return the `verb` of a ban that begins with these words."""
    if re.search(rf"(?ix){_EDIT}|編集|変更|수정", lead[0]):
        return "edit"
    if lead["instead"] or lead["rather"]:
        return "instead"
    return "run" if lead["between"].strip() or (lead["never"] or "").lower() != "no" else ""
