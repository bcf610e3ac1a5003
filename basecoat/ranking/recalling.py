"""What a prompt, a command or an error is surely about. Hooks call this, so it loads no model and no sessions."""

from basecoat.catalog import Catalog
from basecoat.model import Item
from basecoat.ranking.concern import Concern
from basecoat.ranking.curated import Curated
from basecoat.ranking.request import Request
from basecoat.ranking.term_worth import Reader
from basecoat.search.index import guarded
from basecoat.search.keywords import Keywords

_ENDS = 1500
"""Of a longer text, this many characters are read at each end: its middle is usually something pasted."""


def recall(catalog: Catalog, request: Request) -> list[Item]:
    """Return the items that the request's text is surely about, the surest first."""
    text = request.query
    if len(text) > 2 * _ENDS:
        text = f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    with guarded():
        keywords = Keywords(catalog.index, text)
        found = [match.item for match in Curated(catalog, request).search(keywords)]
        return Concern(Reader(keywords)).among(found)[: request.limit]
