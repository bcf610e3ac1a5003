"""Storing and correcting memories."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from basecoat.authoring import batch, options, views
from basecoat.authoring.inferring import Inferrer
from basecoat.authoring.storing import Draft, Writer
from basecoat.authoring.views import Batch, Stored
from basecoat.check.conflicts import served
from basecoat.errors import BasecoatError
from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.library import citing, fields, ignoring, store
from basecoat.model import AGENT, Memory, Several, several, today


def remember(
    ws: Checkout,
    text: str,
    *,
    subject: str | None = None,
    category: str | None = None,
    cite: Several = (),
    apply_to: Several = (),
    triggers: Several = (),
    agents: Several = (),
    scope: str = "project",
    everywhere: bool = False,
    pin: bool = False,
    supersedes: Several = (),
    replace: bool = False,
    source: str = "",
    domain: str | None = None,
    when: Several = (),
    commands: Several = (),
    guards: Sequence[Mapping[str, object]] = (),
    until: str | None = None,
    follows: str = "",
    infer: bool = True,
    screen: Callable[[Writer, Draft], None] | None = None,
) -> Stored:
    """Store a memory. Saying the same thing again returns the first one, with any new evidence added.

    A subject that holds other text is refused unless `replace` is set. Without a subject, one is made from the
    text, in `domain`. `guards` are as in a header: `[{"forbid-command": "npm install"}]`.
    Without cues or guards, it gets the cues that its text makes clear, unless `infer` is off.
    `screen` sees the draft first, and refuses it by raising a BasecoatError.
    """
    draft = Draft(
        text,
        subject=subject,
        category=category,
        cite=several(cite),
        apply_to=several(apply_to),
        triggers=several(triggers),
        agents=several(agents),
        scope=scope,
        everywhere=everywhere,
        pin=pin,
        supersedes=several(supersedes),
        replace=replace,
        source=source,
        domain=domain,
        when=several(when),
        commands=several(commands),
        guards=guards,
        until=until,
        follows=follows,
        infer=infer,
    )
    with compiling.changing(ws) as (catalog, touched):
        writer = Writer(ws.repo, catalog)
        if screen:
            screen(writer, draft)
        memory, outcome = writer.remember(draft)
        # Even if it is unchanged: an earlier run may have been stopped before it compiled.
        touched.append(memory)
    ignoring.require_committed(ws.repo, [memory])
    stored = _with_conflicts(ws, views.stored(memory, outcome, touched.problems))
    stored["noisy"] = _noisy(ws, [memory])[memory.path]
    return stored


def remember_many(
    ws: Checkout,
    lines: str | os.PathLike[str] | Iterable[str],
    *,
    screen: Callable[[Writer, Draft], None] | None = None,
    **defaults: Any,
) -> Batch:
    """Store one memory for each line of JSON, given as a list, as one string or as the `Path` of a file.

    A line that is refused is reported and stops nothing else. `screen` is as for `remember`.
    """
    if isinstance(lines, os.PathLike):
        lines = ws.repo.checked(ws.repo.cwd / lines)
    result: Batch = {"memories": [], "refused": [], "problems": []}
    numbered = [(number, line) for number, line in enumerate(batch.lines(lines), 1) if line.strip()]
    with compiling.changing(ws) as (catalog, touched):
        writer = Writer(ws.repo, catalog, durable=False)
        for done, (number, line) in enumerate(numbered, 1):
            try:
                draft = batch.draft(line, {"infer": True} | defaults)
                if screen:
                    screen(writer, draft)
                memory, outcome = writer.remember(draft)
                result["memories"].append(views.stored(memory, outcome))
                touched.append(memory)
            except BasecoatError as error:
                result["refused"].append({"line": number, "reason": str(error)})
            if ws.progress:
                ws.progress(done, len(numbered))
        store.flush(ws.repo, touched)
    try:
        ignoring.require_committed(ws.repo, touched)
    except BasecoatError as error:
        refusals = [f"Line {refusal['line']} was not stored: {refusal['reason']}" for refusal in result["refused"]]
        raise BasecoatError("\n".join([str(error), *refusals])) from None
    result["problems"] += touched.problems
    conflicts = served.of_memories(ws.catalog(), touched)
    noisy = _noisy(ws, touched)
    for stored in result["memories"]:
        stored["conflicts"] = conflicts[stored["path"]]
        stored["noisy"] = noisy[stored["path"]]
    return result


def edit(
    ws: Checkout,
    id: str,
    text: str | None = None,
    *,
    category: str | None = None,
    cite: Several | None = None,
    apply_to: Several | None = None,
    triggers: Several | None = None,
    when: Several | None = None,
    commands: Several | None = None,
    guards: Sequence[Mapping[str, object]] | None = None,
    until: str | None = None,
    undispute: bool = False,
    revalidate: bool = False,
    source: str | None = None,
    content: str | None = None,
) -> Stored:
    """Change what is given; an empty value clears that field. `content` replaces the whole file.

    `revalidate` says that the memory still holds for the cited lines as they are now.
    """
    given = {
        "category": category,
        "cite": cite,
        "apply_to": apply_to,
        "triggers": triggers,
        "when": when,
        "commands": commands,
        "guards": guards,
        "until": until,
    }
    with compiling.changing(ws) as (catalog, touched):
        old = catalog.memory(id)
        values = options.values(ws.repo, given)
        values = Inferrer(ws.repo).for_change(old, text, values) | values
        if guards is not None or apply_to is not None:
            options.require_sound(values.get("guards", old.guards), values.get("apply_to", old.apply_to))
        if content is not None:
            options.require_sound_file(content, old.path)
        if revalidate:
            if cite is None:
                values["citations"] = tuple(citing.renewed(ws.repo, old))
            values["last_validated"] = today()
        if undispute:
            values["disputed"] = ""
        if text is not None:
            values["follows"] = ""
        if source:
            values["source"] = source
        elif text is not None and old.scope == "personal" and old.source == AGENT:
            values["source"] = store.actor()
        new = old if content is None else store.rewrite(ws.repo, old, content)
        new = store.update(ws.repo, new, fields.to_header(values), text)
        touched += [old, new]
    stored = _with_conflicts(ws, views.stored(new, "unchanged" if new == old else "updated", touched.problems))
    if (new.guards, new.apply_to) != (old.guards, old.apply_to):
        stored["noisy"] = _noisy(ws, [new])[new.path]
    return stored


def _noisy(ws: Checkout, memories: Sequence[Memory]) -> dict[str, list[str]]:
    """Return the warnings about these memories' guards, by path."""
    if not any(memory.guards for memory in memories):
        return {memory.path: [] for memory in memories}
    from basecoat.jobs import trying  # It loads the shell parser and the sessions.

    past = trying.history(ws)
    return {memory.path: trying.noisy(past, memory) for memory in memories}


def _with_conflicts(ws: Checkout, stored: Stored) -> Stored:
    """Add what a memory contradicts. The change that wrote it has left the index fresh, so this does not sweep."""
    stored["conflicts"] = served.of_memory(ws.files, stored["id"])
    return stored


def pin(ws: Checkout, id: str, pinned: bool = True) -> Stored:
    """Keep a memory at its tier, whatever its use."""
    with compiling.changing(ws) as (catalog, _):
        old = catalog.memory(id)
        new = store.update(ws.repo, old, {"pinned": pinned or None})
    return views.stored(new, "unchanged" if new == old else "updated")


def unpin(ws: Checkout, id: str) -> Stored:
    """Let the ladder move a memory again."""
    return pin(ws, id, pinned=False)
