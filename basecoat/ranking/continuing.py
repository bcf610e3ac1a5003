"""The past task that a request to continue is about."""

from tantivy import Query

from basecoat.model import Item
from basecoat.repo import Repo
from basecoat.search.index import Index, both, either, guarded, where
from basecoat.search.keywords import Keywords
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
            return _about(index, topic, others)
        if unfinished and (named := index.items(both(where(id=unfinished), without=others))):
            return named[0]
        latest = index.search(both(where(kind="unit"), without=others), 1, newest=True)
        return index.item(latest[0][1]) if latest else None


def _about(index: Index, topic: str, others: Query) -> Item | None:
    """Return the latest of the best matches that hold most of the topic's terms: a unit, or else a prompt's task."""
    wanted = set(terms(topic))
    keywords = Keywords(index, topic)
    for kind in (where(kind="unit"), where(role="user")):
        found = [(score, index.item(address)) for score, address in keywords.find(_DEPTH, kind, without=others)]
        found = [(score, item) for score, item in found if 2 * len(wanted & set(terms(item.text))) > len(wanted)]
        if found:
            best = max((item for score, item in found if score >= _AS_GOOD * found[0][0]), key=lambda item: item.time)
            return best if best.kind == "unit" else _unit_of(index, best)
    return None


def _unit_of(index: Index, prompt: Item) -> Item:
    """Return the unit of a prompt's task. A mere question has none in the index, and stands for itself."""
    units = index.items(kind="unit", session=prompt.session)
    return next((unit for unit in units if unit.task == prompt.task), prompt)
