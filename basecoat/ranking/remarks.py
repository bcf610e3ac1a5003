"""Which of the user's earlier remarks a prompt is surely about."""

from basecoat.model import Item
from basecoat.ranking.concern import Concern
from basecoat.ranking.reading import Reader
from basecoat.repo import Repo
from basecoat.search.index import guarded, where
from basecoat.search.keywords import Keywords
from basecoat.search.tags import OWN_WORDS
from basecoat.sessions.turn_index import open_index

_CHARACTERS = 2_000


def relevant(repo: Repo, prompt: str, session: str) -> list[Item]:
    """Up to three lessons in the user's own words, from sessions other than this one."""
    index = open_index(repo)
    if index is None or not index.frequency(mark=OWN_WORDS):
        return []
    with guarded():
        keywords = Keywords(index, prompt[:_CHARACTERS])
        found = keywords.find(3, where(mark=OWN_WORDS), without=where(session=session))
        return Concern(Reader(keywords)).among([index.item(address) for _, address in found])
