"""What the user said against an agent's answer, so that a hit on the answer is not taken at its word."""

import re
from collections.abc import Sequence

from basecoat.model import Item, one_line
from basecoat.repo import Repo
from basecoat.search.index import both, one_of, where
from basecoat.search.tags import value_of
from basecoat.sessions.turn_index import open_index

_OPENING = 120
_OBJECTS = (
    r"(?i)^\W*(?:(?:hm+|um+|ok(?:ay)?|well|sorry)\W+)?"
    r"(?:no+\b(?! (?:problem|worries|need|thanks|rush|idea|more))|(?:nope|nah|wrong|wait|stop|but|actually)\b"
    r"|not (?:quite|really|that|what)\b|why (?:did|would) you\b|(?:revert|undo) (?:that|this|it)\b"
    r"|(?:não|non|nein|nee|nie|нет)\s*[,.!:;]|不对|不是|不行|错了|違|いいえ|아니)"
    r"|\b(?:(?:that|this|it|you)(?:'?s|'re| is| are| was)? "
    r"(?:wrong|incorrect|not (?:right|true|correct|what|it|how|the))"
    r"|(?:did|does|do|is)(?: not|n'?t) (?:work|help|fix|(?:look|seem|sound) )|not working"
    r"|still (?:\w+ing|fails?|broken|not|does|the same|see)"
    r"|same (?:error|problem|issue)|i (?:disagree|don'?t (?:think|like|agree)))"
)


def against(repo: Repo, items: Sequence[Item]) -> dict[str, str]:
    """Return, by the id of each agent's answer among the items, the user's next turn if that objects to it."""
    answers = {item.order + 1: item.id for item in items if item.order and value_of(item, "role") == "assistant"}
    index = open_index(repo) if answers else None
    if index is None:
        return {}
    replies = index.items(both(one_of("order", list(answers)), where(role="user")))
    return {answers[reply.order]: one_line(reply.text) for reply in replies if objects(reply.text)}


def objects(reply: str) -> bool:
    """Return whether a reply opens by contradicting what was said or done."""
    return bool(re.search(_OBJECTS, reply[:_OPENING].replace("’", "'")))
