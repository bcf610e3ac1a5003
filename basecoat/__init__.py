"""Tiered, git-backed memory for a team's AI coding agents."""

from typing import TYPE_CHECKING

from basecoat.errors import BasecoatError

if TYPE_CHECKING:
    from basecoat.workspace import Workspace

__version__ = "0.2.0"
__all__ = ["BasecoatError", "Workspace", "__version__"]


def __getattr__(name: str) -> object:
    if name != "Workspace":
        raise AttributeError(f"module 'basecoat' has no attribute {name!r}")
    from basecoat.workspace import Workspace

    return Workspace
