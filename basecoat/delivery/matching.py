"""The memories that a prompt or an error is surely about, by their words. Only these hooks load the ranking."""

from basecoat.catalog import Catalog
from basecoat.model import Item
from basecoat.ranking.recalling import recall
from basecoat.ranking.request import Request

_ERROR_START, _ERROR_END = 500, 1_500


def for_prompt(catalog: Catalog, prompt: str, limit: int) -> list[Item]:
    return recall(catalog, Request(prompt, kinds=("memory",), limit=limit))


def for_error(catalog: Catalog, output: str, limit: int) -> list[Item]:
    """Return the matches for a failed command's output, in which the error usually comes first or last."""
    return for_prompt(catalog, f"{output[:_ERROR_START]}\n{output[_ERROR_START:][-_ERROR_END:]}", limit)
