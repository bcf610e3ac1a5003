"""Storing a person's preferences from their answers to a few questions."""

from collections.abc import Mapping
from typing import Any

from basecoat.authoring import preferences, views
from basecoat.authoring.views import Stored
from basecoat.jobs import moving, remembering
from basecoat.jobs.checkout import Checkout
from basecoat.library import store


def interview_questions(ws: Checkout) -> dict[str, str]:
    """Return the questions whose answers `interview` takes, by key."""
    return preferences.questions()


def interview(ws: Checkout, answers: Mapping[str, str]) -> list[Stored]:
    """Store answers as personal preferences for all projects, in place of earlier ones. Blank ones are skipped.

    They are pinned at L2, because no query would recall how someone likes to be answered.
    """
    texts = {key: text for key, answer in answers.items() if (text := preferences.preference(key, answer))}
    store.require_storable(None, texts, "personal")
    options: dict[str, Any] = {"category": "preference", "everywhere": True, "pin": True, "source": "interview"}
    results = []
    for key, text in texts.items():
        stored = remembering.remember(ws, text, subject=f"preferences:{key}", replace=True, **options)
        if stored["tier"] == "L4":
            moving.promote(ws, stored["id"], to="L2")
        results.append(views.stored(ws.catalog().memory(stored["id"]), stored["outcome"]))
    return results
