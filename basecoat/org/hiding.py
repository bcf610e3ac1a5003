"""The org memories that this user has called wrong, which none of their projects then serves."""

import shlex

from basecoat import files, safety, state
from basecoat.model import Item, one_line
from basecoat.repo import Repo


def hide(repo: Repo, item: Item, reason: str) -> str:
    """Hide an item, and return a note on how to propose the same to everyone."""
    _set_hidden(repo, item.id, True)
    why = shlex.quote(one_line(safety.redact(reason)) or "REASON")
    if item.memory:
        return f"Hidden for you. To tell the org, open a pull request: basecoat share {item.id} --dispute {why}"
    return "Hidden for you. To tell the org, edit its hot-index.md in a pull request"


def reveal(repo: Repo, item: Item) -> None:
    """Serve a hidden item again."""
    if state.HIDDEN.exists(repo):
        _set_hidden(repo, item.id, False)


def _set_hidden(repo: Repo, id: str, is_hidden: bool) -> None:
    path = state.HIDDEN.path(repo)
    with state.HIDDEN.locked(repo):
        ids = set(path.read_text("utf-8", errors="replace").split()) if path.exists() else set()
        ids = ids | {id} if is_hidden else ids - {id}
        files.write_atomic(path, "".join(f"{one}\n" for one in sorted(ids)))
