"""The past task that a request to continue is about."""

from basecoat.model import Item
from basecoat.repo import Repo
from basecoat.search.index import Index, both, either, guarded, where
from basecoat.search.keywords import Found, Keywords
from basecoat.search.tags import LESSON
from basecoat.search.text import terms
from basecoat.sessions.turn_index import open_index

_ASKING = """
    continue resume pick carry up left leave off stopped please thanks now just back last time session yesterday earlier
    work working
"""
_DEPTH = 10
_AS_GOOD = 0.7
"""Of the tasks that score this much of the best, the latest is where the work was left."""


def task(repo: Repo, request: str, session: str, unfinished: str) -> Item | None:
    """Return the unit of another session that a request names; failing a name, the `unfinished` one or the latest."""
    index = open_index(repo)
    if index is None:
        return None
    asking = set(terms(_ASKING))
    topic = " ".join(word for word in request.split() if not asking.issuperset(terms(word)))
    others = either(where(session=session), where(mark=LESSON))
    with guarded():
        if topic:
            return _about(index, topic, Keywords(index, topic).find(_DEPTH, where(kind="unit"), without=others))
        if unfinished and (named := index.items(both(where(id=unfinished), without=others))):
            return named[0]
        latest = index.search(both(where(kind="unit"), without=others), 1, newest=True)
        return index.item(latest[0][1]) if latest else None


def _about(index: Index, topic: str, found: Found) -> Item | None:
    """Return the latest of the best matches that hold at least half of the topic's terms."""
    wanted = set(terms(topic))
    units = [(score, index.item(address)) for score, address in found]
    units = [(score, unit) for score, unit in units if 2 * len(wanted.intersection(terms(unit.text))) >= len(wanted)]
    best = [unit for score, unit in units if score >= _AS_GOOD * units[0][0]]
    return max(best, key=lambda unit: unit.time, default=None)
