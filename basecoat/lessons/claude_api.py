"""Judging passages with Claude's API. Its proposals are verified and reviewed like any agent's."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from basecoat import templating
from basecoat.errors import BasecoatError
from basecoat.lessons import passages
from basecoat.lessons.passages import Shown
from basecoat.model import CATEGORIES, MOMENTS, one_line
from basecoat.repo import Repo

RETRIES = 3
"""The SDK repeats a call after a lost connection or HTTP 408, 409, 429 and 5xx, and waits as `retry-after` says."""
TIMEOUT_SECONDS = 300
MAX_TOKENS = 16_000
"""Thinking counts against this too."""

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_FIELDS = {
    "passage": _TEXT,
    "quote": _TEXT,
    "text": _TEXT,
    "subject": _TEXT,
    "category": {"type": "string", "enum": list(CATEGORIES)},
    "scope": {"type": "string", "enum": ["project", "personal"]},
    "when": {"type": "array", "items": {"type": "string", "enum": list(MOMENTS)}},
    "apply_to": _TEXTS,
    "commands": _TEXTS,
    "triggers": _TEXTS,
}
_PROPOSAL = {"type": "object", "properties": _FIELDS, "required": list(_FIELDS), "additionalProperties": False}
_SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"proposals": {"type": "array", "items": _PROPOSAL}},
    "required": ["proposals"],
    "additionalProperties": False,
}


class Reply(NamedTuple):
    """`proposals` is None if the model did not finish a valid answer, and `stop_reason` then says why."""

    proposals: list[dict[str, Any]] | None
    stop_reason: str


def judge(repo: Repo, batch: Sequence[Shown]) -> Reply:
    """Ask for the proposals of one batch. Raises BasecoatError, in the API's own words, if it gives no answer."""
    try:
        import anthropic
    except ImportError:
        raise BasecoatError(
            "judging by API needs the Anthropic SDK; install basecoat with its `claude` extra"
        ) from None

    try:
        with anthropic.Anthropic(max_retries=RETRIES, timeout=TIMEOUT_SECONDS) as client:
            message = client.messages.create(
                model=repo.settings["claude.model"],
                max_tokens=MAX_TOKENS,
                system=templating.render("skills/basecoat-learn/judging.md"),
                messages=[{"role": "user", "content": passages.render(batch)}],
                output_config={"format": {"type": "json_schema", "schema": _SCHEMA}},
            )
    except anthropic.APIStatusError as error:
        raise BasecoatError(f"Claude's API answered {error.status_code}: {_explanation(error.body)}") from None
    except anthropic.AnthropicError as error:
        raise BasecoatError(f"Claude's API gave no answer: {error}") from None
    except TypeError as error:  # What the SDK raises without a key.
        raise BasecoatError(f"set ANTHROPIC_API_KEY: {error}") from None
    if message.stop_reason != "end_turn":
        return Reply(None, str(message.stop_reason))
    text = "".join(block.text for block in message.content if block.type == "text")
    try:
        return Reply([dict(record) for record in json.loads(text)["proposals"]], "end_turn")
    except (ValueError, TypeError, KeyError):
        return Reply(None, "an answer that was not in the schema")


def _explanation(body: object) -> str:
    error = body.get("error") if isinstance(body, dict) else None
    return one_line(str(error.get("message") if isinstance(error, dict) else body), 300)
