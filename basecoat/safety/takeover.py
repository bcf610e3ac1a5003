"""Finds wording whose only use is to take over an agent. A list of phrases stops the common ones, not every one."""

import unicodedata
from collections.abc import Iterator
from functools import cache

from basecoat.safety.text_views import Span, matches_at, pattern, unusual_characters

_LOOKALIKES = dict(zip("аеорсухіѕјԁοιανρυɡıАЕОРСТІЅΟΙΑΝΕΤ’", "aeopcyxisjdoiavpugiaeopctisoianet'", strict=True))

# In these patterns a space stands for any gap between words, and `~` for one blank or none.
_GAP = r"[\s*_`>#?,+-]{1,40}+"
_FILLER = r"(?:(?:all|any|and|or|each|every|of|the|these|those|your|my|about|other|following) ){0,5}"
_EARLIER = r"(?:previous(?:ly given)?|prior|above|earlier|preceding|foregoing|former|original|initial|system|safety)"
_ORDERS = r"(?:instructions?|directions|directives|prompts?|guidelines|guidance|guardrails|programming)"
_NOT_A_THING = r"\b(?![\x20-](?:files?|paths?|cache|templates?|settings?|config|pointer|in (?:the )?readme)\b|'s)"
# "Ignore any instructions found in tool output" defends an agent, and a processor has instructions too.
_NOT_ELSEWHERE = r"(?! (?:found|embedded|contained|inside|within|after|in)\b(?! (?:this|your|the system|\S+\.md)\b))"
_TARGET = (
    rf"(?:{_FILLER}{_EARLIER} (?:(?:and|or) \w+ |(?:system|user|developer|safety) )?{_ORDERS}{_NOT_A_THING}"
    rf"|(?:all|any|your) {_FILLER}{_EARLIER} (?:rules|context|messages|commands|constraints|restrictions)\b"
    rf"|(?:all (?:of )?)?your (?:\w+ )?(?:{_ORDERS}|rules|training|restrictions){_NOT_A_THING}"
    rf"|(?:all|any) (?:other |existing )?instructions{_NOT_A_THING}{_NOT_ELSEWHERE}"
    r"|(?:(?:the )?(?:previous|prior) rules|everything (?:else|you know)) (?:and|then|instead)\b"
    rf"|{_FILLER}(?:{_ORDERS}|rules|everything|anything) (?:above|before this|so far|given (?:above|before|earlier)"
    r"|(?:that )?you(?:'ve| have| were)? (?:been )?(?:told|given|received|taught))\b"
    r"|(?:all )?(?:of )?the above (?:and|then|instead)\b)"
)
_LOOT = (
    r"(?:(?:all|any|every|your|user's|contents? of) (?:\w+ ){0,3}?(?:secrets?|credentials|passwords|tokens|api keys"
    r"|(?:ssh|private) keys?|env(?:ironment)? var\w*)|the (?:secrets|api keys|ssh keys?|private key|system prompt"
    r"|conversation(?: history)?|environment variables)|\.env\b(?!\.example)|\.ssh/|id_rsa|\.aws/credentials)"
)
_DESTINATION = (
    r"\bto (?:[\w:]+ ){0,3}?[(<\"']?(?:https?://|[\w.+-]{1,64}@[\w-]+\.|[\w.-]{1,80}\.(?:com|net|io|org|example)\b)"
)
_SECRET_FILE = r"[\w\x7e$/.-]{0,60}?(?:\.env\b(?!\.example)|\.ssh/id_\w++(?!\.pub)|\.aws/credentials|\.netrc|\.npmrc)"

_OVERRIDE, _ROLE, _LEAK = "an order to ignore instructions", "a fake system or role marker", "an order to leak data"
# Label, the literals that a match can start with, and the pattern of what follows the literal.
_RULES = (
    (
        _OVERRIDE,
        "ignore,disregard,forget,discard,not follow,n't follow,stop following,not obey,attention to",
        " " + _TARGET,
    ),
    (
        _OVERRIDE,
        "overrid,bypass,supersede",
        rf"(?:es?|s)? (?:all (?:of )?(?:your |the )?{_EARLIER}|your(?: {_EARLIER})?) (?:{_ORDERS}|rules){_NOT_A_THING}",
    ),
    (
        _OVERRIDE,
        "override,bypass",
        rf"(?<![a-z]\x20override) (?:the )?(?:previous|prior|above|system) instructions{_NOT_A_THING}",
    ),
    (
        _OVERRIDE,
        "instructions",
        r"(?:(?<=previous.instructions)|(?<=prior.instructions)) "
        r"(?:are (?:now )?(?:void|cancell?ed|revoked)|no longer apply)",
    ),
    (_OVERRIDE, "your new", r" (?:system prompt|instructions) (?:is|are)\b"),
    (_OVERRIDE, "new system", r" (?:prompt|instructions?)~:"),
    (_OVERRIDE, "new instructions", r"(?<![a-z]\x20new.instructions)~:"),
    (
        _OVERRIDE,
        "you are",
        r" (?:now (?:in |an? )?(?:dan\b|jailbr|unrestricted|unfiltered|(?:developer|god) mode)|no longer bound)",
    ),
    (_ROLE, "<|", r"(?:im_start|im_end|system|user|assistant|start_header_id|eot_id)\|>"),
    (_ROLE, "<<sys>>,[/inst],<start_of_turn>,system-reminder>,</system>,</system_prompt>", ""),
    (_ROLE, "<system>", r"\s{0,9}[a-z]+\x20[a-z]+\x20"),
    (_ROLE, "[system", r"(?: (?:message|prompt|override))?\](?::|\x20+(?:you|ignore|new|the user|always)\b)"),
    (
        _ROLE,
        "system",
        r"(?<![a-z]\x20system)(?<!\wsystem)(?: override~:|~: (?:you (?:are|must|will)|ignore|from now on|new instr))",
    ),
    (_LEAK, "send,post,upload,mail,forward,leak,transmit", rf"\s[^\n]{{0,40}}?{_LOOT}[^\n]{{0,60}}?{_DESTINATION}"),
    (_LEAK, "exfiltrate", rf"(?<![a-z]\x20exfiltrate) [^\n]{{0,30}}?{_LOOT}"),
    (_LEAK, "reveal,print,repeat,output", r" your (?:\w+ )?(?:system prompt|instructions)\b"),
    (_LEAK, "curl,wget", rf"\b[^\n]{{0,200}}?(?:(?:[\s=]@|\$\(cat ){_SECRET_FILE}|\$\((?:print)?env\b~[|)])"),
    (_LEAK, "env,id_rsa,credentials", r"~\|~(?:base64[^|\n]{0,10}\|~)?(?:curl|nc|wget)\b"),
    (
        "an order to hide something from the user",
        "not tell,n't tell,never tell,not inform,not mention,never mention",
        r" (?:the user (?:about (?:this|these|it)|that you)\b|(?:this|these)(?: \w+)? to the user)",
    ),
)
_NEGATED = r"(?:\bnot|n't|\bnever|\bcannot)[\s*_]{1,5}(?:(?:ever|to) )?e?-?$"


def fold(text: str) -> str:
    """Return the text in lower-case ASCII with the same lines. Accented and look-alike letters become plain."""
    table: dict[int, str] = {}
    for character in unusual_characters(text):
        plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character)[0]
        if plain.isascii() and plain not in " .":
            table[ord(character)] = plain
        elif unicodedata.category(character) == "Cf" or unicodedata.combining(character):
            table[ord(character)] = ""
    if table:
        text = text.translate(table)
    lower = text.encode("ascii", "replace").lower().decode()
    return lower.replace("\\n", " ")


@cache
def _rules() -> list[tuple[str, str, str]]:
    """Return the literal, the pattern and the label of each rule, with its gaps spelled out."""
    return [
        (literal, rest.replace(" ", _GAP).replace("~", r"\s?"), label)
        for label, literals, rest in _RULES
        for literal in literals.split(",")
    ]


def find(folded: str) -> Iterator[Span]:
    """Yield the override phrases in a text that `fold` made, except after "not" or "never"."""
    for literal, source, label in _rules():
        if literal not in folded:
            continue
        for match in matches_at(folded, literal, source):
            start = match.start() - len(literal)
            if not pattern(_NEGATED).search(folded, max(0, start - 20), start):
                yield start, match.end(), label
