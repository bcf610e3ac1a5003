"""How much a text reads like a lasting rule, in any language. This only orders passages; it drops none."""

import re
from math import log2

from basecoat.lessons import typed

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_FULL_LENGTH = 20
"""Words beyond this many make a text no likelier."""
_LENGTH = 0.5
"""For each doubling of the words."""
_SAYS_LASTING = 1.5
_SAYS_DUTY = 0.7
_PASTED = -2.5
"""For a text with headings, which is a page or another model's answer."""

# Words of permanence and of duty. A language that is missing here is ordered by the other signals.
_LASTING = re.compile(
    r"\b(?:always|never|ever|every ?time|whenever|from now on|going forward|in (?:the )?future|next time|remember"
    r"|forg[eo]t|standards?|standing|learnings?|lessons?"
    r"|prefer\w*|conventions?|polic(?:y|ies)|rules?|principles?|by default|in general|told you"
    r"|(?:agents|claude)\.md|altijd|nooit"
    r"|siempre|nunca|jam[aá]s|sempre|recuerda|lembre\w*|ricorda\w*|reglas?|regras?|mai"
    r"|toujours|jamais|désormais|règles?"
    r"|immer|nie(?:mals)?|ab (?:jetzt|sofort)|regeln?|zawsze|nigdy|asla|her zaman|selalu|luôn"
    r"|всегда|никогда|запомни\w*|правил\w+|завжди|ніколи)\b"
    r"|总是|始终|永远|以后|今后|每次|记住|一律|规则|常に|必ず|絶対|今後|毎回|ルール|항상|절대|앞으로|규칙"
)
_DUTY = re.compile(
    r"\b(?:don'?t|do not|should(?:n'?t)?|must(?:n'?t)?|avoid|stop|instead|rather|better|only|make sure|we (?:use|do)"
    r"|no (?:uses|hagas)|debes?|deben|evit\w+|en (?:vez|lugar)|não|devem?|em vez|invece|devi|ne \w+ pas|doi[st]|plutôt"
    r"|nicht|keine?n?|statt|soll\w*|muss|niet|moet|zamiast|jangan|harus|không|не|нельзя|должн\w+|вместо)\b"
    r"|不要|不能|必须|应该|禁止|而不是|别用|ないで|べき|ではなく|하지 ?마|말고|해야"
)
# People often leave out the question mark.
_ASKS = re.compile(
    r"[?？؟]$|(?:か|까|나요|吗|呢)[.。]?$"
    r"|^(?:(?:also|and|so|but|ok|okay|then|wait)\W+)*"
    r"(?:why|what|whats|how|where|which|is|are|does|did|do (?:we|you|i))\b"
)
_POINTER = re.compile(r"\]\([^()\s]*\)|https?://\S+|(?<!\S)\[?@(?=\S)")
"""A link's target, or the sign before a file's name. A line that begins with one is still a person's."""
_HEADING = re.compile(r"(?m)^#{1,4} \S")


def length(text: str) -> int:
    """Return about how many words a text has. In a script without spaces, two characters count as one."""
    spaced, unspaced = _UNSPACED.subn(" ", text)
    return len(_WORD.findall(spaced)) + (unspaced + 1) // 2


def wording(text: str) -> float:
    """Return a score for the sentences that the author wrote: higher for longer ones that state rather than ask."""
    sentences = [sentence.lower() for sentence in typed.prose(_POINTER.sub("", text))]
    stated = " ".join(sentence for sentence in sentences if not _ASKS.search(sentence))
    whole = " ".join(sentences)
    words = (length(stated) + length(whole)) / 2
    score = _LENGTH * log2(1 + min(words, _FULL_LENGTH))
    if _LASTING.search(whole):
        score += _SAYS_LASTING
    if _DUTY.search(stated):
        score += _SAYS_DUTY
    if len(_HEADING.findall(text)) > 1:
        score += _PASTED
    return score


def prescribes(text: str) -> bool:
    """Return whether a text has a word of permanence or of duty."""
    lower = text.lower().replace("’", "'")
    return bool(_LASTING.search(lower) or _DUTY.search(lower))
