"""The memories that a prompt or an error is surely about, by their words. Only these hooks load the ranking."""

from basecoat.catalog import Catalog
from basecoat.delivery import cues, wording
from basecoat.library import following, lines
from basecoat.model import Item
from basecoat.ranking.recalling import recall
from basecoat.ranking.request import Request

_ERROR_START, _ERROR_END = 500, 1_500
_QUESTION_LENGTH = 200


def for_prompt(catalog: Catalog, prompt: str, limit: int) -> list[Item]:
    return recall(catalog, Request(prompt, kinds=("memory",), limit=limit))


def for_error(catalog: Catalog, output: str, limit: int) -> list[Item]:
    """Return the matches for a failed command's output, in which the error usually comes first or last."""
    return for_prompt(catalog, f"{output[:_ERROR_START]}\n{output[_ERROR_START:][-_ERROR_END:]}", limit)


def is_evidence(item: Item, text: str) -> bool:
    """Return whether a match with a text shows that a memory is needed.

    A passage of many rules shares words with most prompts. If it has cues, only one of its own triggers shows that.
    """
    memory = item.memory
    if memory is None or any(cues.holds(text, phrase) for phrase in memory.triggers):
        return True
    is_for_some_steps = not lines.is_for_every_request(memory)
    if following.origin(memory):
        return not (is_for_some_steps or memory.triggers or memory.when)
    return not is_for_some_steps or len(memory.text) <= wording.WHOLE_MEMORY


def is_worth_a_guess(item: Item, text: str) -> bool:
    """Return whether the best match with a text is given although it is no evidence.

    An adopted passage is not if its moment will bring it whole, or if the text is long enough to match by chance.
    """
    memory = item.memory
    if memory is None or not following.origin(memory):
        return True
    return not memory.when and len(text) <= _QUESTION_LENGTH
