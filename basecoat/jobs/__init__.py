"""One plain function a job. Each takes a `Checkout`, and returns the data that `--json` prints."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from basecoat.jobs import (  # noqa: F401
        accepting,
        adopting,
        agent_requests,
        briefing,
        checking,
        committing,
        compiling,
        counting,
        diagnosing,
        ejecting,
        erasing,
        forgetting,
        guarding,
        indexing,
        initialising,
        installing,
        interviewing,
        learning,
        listing,
        matching,
        merging,
        moving,
        overview,
        past_sessions,
        previewing,
        rating,
        recording,
        remembering,
        reporting,
        reviewing,
        searching,
        sharing,
        showing,
        surveying,
        syncing,
        upkeep,
    )
else:

    def __getattr__(name: str) -> object:
        """Import a module of jobs when it is first named, so that a command loads only what it runs."""
        return import_module(f"{__name__}.{name}")
