"""Commands that store and correct memories."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from basecoat import caller, files
from basecoat.authoring import guard_flags, views
from basecoat.authoring.batch import MAX_BYTES
from basecoat.authoring.views import Stored
from basecoat.cli import holding, output
from basecoat.cli import memory_flags as flags
from basecoat.cli.common import text_or_input, workspace
from basecoat.cli.editor import edited
from basecoat.cli.options import Id, Json
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import fields, guards
from basecoat.library.store import actor
from basecoat.model import Fault, today
from basecoat.workspace import Workspace

app = typer.Typer()

_REPORTED = ("commands", "when", "guards", "until")


@app.command()
def remember(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="What to remember; - reads standard input.")] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="DOMAIN:KEY", help="Its id. Made from the text if not given.")
    ] = None,
    category: flags.Category = None,
    cite: flags.Cite = None,
    apply_to: flags.ApplyTo = None,
    trigger: flags.Trigger = None,
    command: flags.Command = None,
    when: flags.When = None,
    until: flags.Until = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="The agents it is for.")] = None,
    scope: Annotated[
        str, typer.Option(metavar="SCOPE", help="project (committed) or personal (never committed).")
    ] = "project",
    everywhere: Annotated[bool, typer.Option("--everywhere", help="Personal, and for all your projects.")] = False,
    pin: Annotated[bool, typer.Option("--pin", help="Keep the ladder from moving it.")] = False,
    supersedes: Annotated[list[str] | None, typer.Option(metavar="ID", help="A memory that this one hides.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the text that the subject has now.")] = False,
    infer: Annotated[bool, typer.Option(help="Without cues, infer them from the text.")] = True,
    many: Annotated[
        Path | None, typer.Option("--from", metavar="FILE.jsonl", help="Many memories: `text` and these option names.")
    ] = None,
    forbid_command: flags.ForbidCommand = None,
    unless: flags.Unless = None,
    forbid_edit: flags.ForbidEdit = None,
    forbid_text: flags.ForbidText = None,
    forbid_code: flags.ForbidCode = None,
    require_command: flags.RequireCommand = None,
    commit_format: flags.CommitFormat = None,
    title_format: flags.TitleFormat = None,
    block: flags.Block = None,
    as_json: Json = False,
) -> None:
    """Store a memory."""
    if (text is None) == (many is None):
        raise UsageError("give the text to remember, or --from FILE.jsonl")
    options: dict[str, Any] = {
        "subject": subject,
        "category": category,
        "cite": cite or (),
        "apply_to": apply_to or (),
        "triggers": trigger or (),
        "commands": command or (),
        "when": when or (),
        "until": until,
        "infer": infer,
        "guards": guard_flags.apply((), _patterns(context), unless or (), block),
        "agents": agent or (),
        "scope": scope,
        "everywhere": everywhere,
        "pin": pin,
        "supersedes": supersedes or (),
        "replace": replace,
        "source": actor(),
        "screen": holding.require_for_draft,
    }
    if many is not None:
        _remember_many(many, options, as_json)
    else:
        _report(workspace().remember(text_or_input(text or ""), **options), as_json)


def _patterns(context: typer.Context) -> dict[str, list[str]]:
    """Return what the flags of each kind of guard were given."""
    return {kind: context.params[kind.replace("-", "_")] or [] for kind in guards.KINDS}


def _remember_many(file: Path, options: dict[str, Any], as_json: bool) -> None:
    lines = text_or_input("-", MAX_BYTES) if str(file) == "-" else file
    result = workspace("Storing").remember_many(lines, **options)
    if as_json:
        output.data(result)
    else:
        outcomes = [memory["outcome"] for memory in result["memories"]]
        counts = [f"{outcomes.count(outcome)} {outcome}" for outcome in dict.fromkeys(["created", *outcomes])]
        output.line(", ".join([*counts, f"{len(result['refused'])} refused"]))
    _warn(result["problems"])
    for memory in result["memories"]:
        _warn_about(memory)
    for refusal in result["refused"]:
        output.note(f"{file}: line {refusal['line']}: {refusal['reason']}", "red")
    if result["refused"]:
        raise typer.Exit(1)


def _warn_about(memory: Stored) -> None:
    if memory["until"] and memory["until"] < today():
        output.note(f"warning: {memory['until']} has passed, so {memory['id']} is not served")
    for sentence in memory["noisy"]:
        output.note(f"warning: {memory['id']} may be too wide: {sentence}")
    for conflict in memory["conflicts"]:
        output.note(f"warning: {views.warning(memory['id'], conflict)}")


def _warn(problems: Iterable[Fault]) -> None:
    for problem in problems:
        effect = "the prompt is not up to date: " if problem["severity"] == "error" else ""
        output.note(f"warning: {effect}{problem['path']}: {problem['message']}")


def _report(memory: Stored, as_json: bool, done: str = "") -> None:
    _warn(memory["problems"])
    _warn_about(memory)
    if as_json:
        output.data(memory)
        return
    words = {"created": "Remembered", "replaced": "Replaced", "updated": "Updated", "unchanged": "Already have"}
    scoped = f", for {', '.join(memory['apply_to'])}" if memory["apply_to"] else ""
    place = f"  {memory['tier']}{scoped}, in {memory['path']}"
    output.line(f"{done or words[memory['outcome']]} ", (memory["id"], "bold cyan"), (place, "dim"))
    for label, text in fields.described({name: memory.get(name) for name in _REPORTED}):
        output.line((f"  {label}: ", "dim"), text)
    if memory["inferred"]:
        keys = " and ".join(memory["inferred"])
        output.line((f"  Inferred {keys}; its words find it too. Cues given to `edit` replace these.", "dim"))


@app.command()
def edit(
    context: typer.Context,
    id: Id,
    text: Annotated[str | None, typer.Argument(help="The new text; - reads standard input.")] = None,
    text_option: Annotated[str | None, typer.Option("--text", help="The same, as an option.")] = None,
    category: flags.Category = None,
    cite: flags.Cite = None,
    apply_to: flags.ApplyTo = None,
    trigger: flags.Trigger = None,
    command: flags.Command = None,
    when: flags.When = None,
    until: flags.Until = None,
    undispute: Annotated[bool, typer.Option("--undispute", help="Clear a dispute.")] = False,
    revalidate: Annotated[bool, typer.Option("--revalidate", help="It still holds for the cited code.")] = False,
    forbid_command: flags.ForbidCommand = None,
    unless: flags.Unless = None,
    forbid_edit: flags.ForbidEdit = None,
    forbid_text: flags.ForbidText = None,
    forbid_code: flags.ForbidCode = None,
    require_command: flags.RequireCommand = None,
    commit_format: flags.CommitFormat = None,
    title_format: flags.TitleFormat = None,
    block: flags.Block = None,
    no_guards: flags.NoGuards = False,
    as_json: Json = False,
) -> None:
    """Correct a memory. With nothing to change given, open it in your editor. An empty value clears a list."""
    ws = workspace()
    if text is not None and text_option is not None:
        raise UsageError("give the new text once, and edit one memory at a time")
    patterns = _patterns(context)
    lists = {"cite": cite, "apply_to": apply_to, "triggers": trigger, "commands": command, "when": when}
    if text and _is_stray(ws, text, after_list=any([*lists.values(), *patterns.values(), unless])):
        raise UsageError(
            f"{text!r} would replace the whole text of {id}. Edit one memory at a time, and repeat an option for "
            "each of its values; if this is the new text, give it with --text"
        )
    text = text_option if text is None else text
    options: dict[str, Any] = {name: values for name, values in lists.items() if values}
    given = {"category": category, "until": until, "undispute": undispute or None, "revalidate": revalidate or None}
    options |= {name: value for name, value in given.items() if value is not None}
    if any(patterns.values()) or unless or block is not None or no_guards:
        old = () if no_guards else ws.catalog().memory(id).guards
        options["guards"] = guard_flags.apply(old, patterns, unless or (), block)

    if text is not None:
        text = text_or_input(text)
        holding.require(ws, "replace", id, text=text, **options)
        stored = ws.edit(id, text, source=actor(), **options)
    elif options:
        holding.require(ws, "edit", id, **options)
        stored = ws.edit(id, **options)
    else:
        stored = _edit_by_hand(ws, id)
    _report(stored, as_json)


def _is_stray(ws: Workspace, text: str, *, after_list: bool) -> bool:
    """Return whether an argument looks like a second id, a path or an option's value, and not a memory's text."""
    if text == "-":
        return False
    is_name = re.fullmatch(r"[!-~]*([:/*]|\.\w)[!-~]*", text)
    is_word = re.fullmatch(r"[\w-]+", text, re.ASCII)
    # Only an id that holds a file's path can have a space, so a sentence needs no sweep.
    may_be_id = " " not in text or ".md" in text.lower()
    return bool(is_name or (is_word and after_list) or os.path.lexists(text) or (may_be_id and ws.catalog().get(text)))


def _edit_by_hand(ws: Workspace, id: str) -> Stored:
    holding.require_person(f"open {id} in an editor")
    file = ws.repo.root / ws.catalog().memory(id).path
    before = files.read_text(file)
    with edited(before) as after:
        if files.read_text(file) != before:
            raise BasecoatError(f"{file} changed while you were editing it")
        return ws.edit(id, content=after)


@app.command()
def forget(
    id: Id,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why; an org repository keeps it with the retired memory.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Delete a memory, and take it out of the prompt."""
    ws = workspace()
    if caller.may_be_agent() and (id.lower().startswith("lesson/") or ws.catalog().items(withheld=id.lower())):
        holding.require_person(f"forget {id}")
    else:
        holding.require(ws, "remove", id, reason=reason)
    result = ws.forget(id, reason=reason)
    _warn(result.get("problems", ()))
    if as_json:
        output.data(result)
        return
    output.line("Forgot ", (result["id"], "bold cyan"), (f"  {result['path']}", "dim"))
    for older in result.get("restored", ()):
        output.note(f"It superseded {older}, which is served again; forget that too if it is wrong.")


@app.command()
def pin(id: Id, as_json: Json = False) -> None:
    """Keep a memory at its tier."""
    _pin(id, True, as_json)


@app.command()
def unpin(id: Id, as_json: Json = False) -> None:
    """Let the ladder move a memory again."""
    _pin(id, False, as_json)


def _pin(id: str, pinned: bool, as_json: bool) -> None:
    done = "Pinned" if pinned else "Unpinned"
    ws = workspace()
    holding.require(ws, "pin" if pinned else "unpin", id)
    if id.startswith("unit/"):
        output.answer(ws.session_pin(id, pinned), f"{done} {id}", as_json=as_json)
    else:
        _report(ws.pin(id, pinned), as_json, done)
