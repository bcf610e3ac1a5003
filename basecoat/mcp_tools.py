"""What the MCP server says of its tools.

A host pays for this on every request, so a schema lists only the arguments that a model needs. The rest are accepted.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from basecoat.library import fields, guards
from basecoat.model import MOMENTS

# Codex shows a model nothing but these, and only their first 250 characters.
INSTRUCTIONS = "Team memory: memory_search before unfamiliar work, store_memory when corrected."
GUARDS = tuple(kind.replace("-", "_") for kind in guards.KINDS)

Properties = dict[str, dict[str, Any]]


class Tool(NamedTuple):
    """One tool. Its schema shows the `listed` arguments, and the `unlisted` ones are accepted too."""

    description: str
    listed: Properties
    unlisted: Properties
    required: Sequence[str]
    annotations: dict[str, bool]

    @property
    def properties(self) -> Properties:
        """All the arguments that it accepts."""
        return self.unlisted | self.listed

    @property
    def schema(self) -> dict[str, Any]:
        schema = {"type": "object", "properties": self.listed}
        return {**schema, "required": list(self.required)} if self.required else schema


def _texts(*names: str) -> Properties:
    return {name: {"type": "string"} for name in names}


def _described(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


_INTEGER = {"type": "integer"}
_LIST = {"type": "array", "items": {"type": "string"}}
_RULE = {**_texts(*fields.CUES, "until", "block"), **dict.fromkeys([*GUARDS, "unless"], _LIST), "guards": _LIST}
_READS = {"readOnlyHint": True}
_ADDS = {"destructiveHint": False, "openWorldHint": False}

TOOLS = {
    "memory_search": Tool(
        "Search memories, rules, skills and docs.",
        listed={**_texts("query"), "files": _LIST},
        unlisted={**_texts("kind", "scope", "tier", "category", "ref"), "limit": _INTEGER},
        required=(),
        annotations=_READS,
    ),
    "session_search": Tool(
        "Search past sessions.",
        listed={**_texts("query"), "ref": _described("commit or #12")},
        unlisted={**_texts("since"), "files": _LIST, "limit": _INTEGER},
        required=(),
        annotations=_READS,
    ),
    "memory_get": Tool(
        "Read a result whole.",
        listed={**_texts("id"), "offset": _INTEGER},
        unlisted={},
        required=["id"],
        annotations=_READS,
    ),
    "store_memory": Tool(
        "Save a lasting fact. Say when it applies: when, apply_to (globs) or commands.",
        listed={
            **_texts("subject", "fact"),
            "citations": _described("a.py:3-9"),
            "when": _described("|".join(MOMENTS[1:])),
            **_texts("apply_to", "commands", "forbid_command", "supersedes"),
            "scope": _described("user if private"),
        },
        unlisted={**_texts("category", "reason"), **_RULE},
        required=["fact"],
        annotations=_ADDS,
    ),
    "memory_update": Tool(
        "Correct or rate a memory. Takes store_memory's cues.",
        listed={
            **_texts("id"),
            "action": _described("replace|remove|upvote|downvote"),
            **_texts("fact", "when", "reason"),
        },
        unlisted={**_texts("citations"), **_RULE},
        required=["id", "action"],
        annotations={"openWorldHint": False},
    ),
    "pulse": Tool(
        "Note what to keep through compaction.",
        listed=_texts("goal", "progress", "next_steps"),
        unlisted={},
        required=(),
        annotations=_ADDS,
    ),
}


def listing() -> list[dict[str, Any]]:
    """Return the tools as `tools/list` gives them."""
    return [
        {"name": name, "description": tool.description, "inputSchema": tool.schema, "annotations": tool.annotations}
        for name, tool in TOOLS.items()
    ]
