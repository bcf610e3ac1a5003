"""Which of the user's earlier remarks a prompt is surely about."""

from basecoat.model import Item
from basecoat.ranking.confidence import Judge
from basecoat.repo import Repo
from basecoat.search.index import guarded, tagged
from basecoat.search.keywords import Keywords
from basecoat.sessions.turn_index import open_index

_CHARACTERS = 2_000


def relevant(repo: Repo, prompt: str, session: str) -> list[Item]:
    """Up to three lessons in the user's own words, from sessions other than this one."""
    index = open_index(repo)
    if index is None or not index.searcher.doc_freq("tags", "own-words"):
        return []
    with guarded():
        keywords = Keywords(index, prompt[:_CHARACTERS])
        found = keywords.find(3, tagged("own-words"), without=tagged(f"session:{session}"))
        return Judge(keywords).concerned([index.item(address) for _, address in found])
