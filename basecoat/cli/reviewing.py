"""`review`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import caller
from basecoat.authoring import views
from basecoat.cli import holding, output
from basecoat.cli.common import is_interactive, workspace
from basecoat.cli.editor import edited
from basecoat.cli.options import Json
from basecoat.errors import BasecoatError, UsageError
from basecoat.model import one_line

if TYPE_CHECKING:
    from basecoat.lessons.review_rows import Candidate, Verdict
    from basecoat.workspace import Workspace

app = typer.Typer()

_KEYS = {
    "lesson": {"a": "accept for the project", "p": "personal", "e": "edit", "r": "reject", "s": "skip", "q": "quit"},
    "skill": {"a": "add the skill", "p": "personal", "e": "edit", "r": "reject", "s": "skip", "q": "quit"},
    "change": {"a": "allow", "r": "reject", "s": "skip", "q": "quit"},
    "guard": {"a": "do that", "r": "reject", "s": "skip", "q": "quit"},
}


@app.command()
def review(
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help="Accept this one. Repeatable.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ID", help="Reject this one for good.")] = None,
    scope: Annotated[
        str | None, typer.Option(help="Where accepted lessons go: project or personal. The default is as proposed.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Accept it in these words instead.")] = None,
    subject: Annotated[str | None, typer.Option(metavar="DOMAIN:KEY", help="The new memory's subject.")] = None,
    category: Annotated[str | None, typer.Option(help="The new memory's category.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="List what waits, and ask nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Accept, edit or reject lessons from sessions, skill drafts, agents' changes and proposed guards."""
    accept, reject = list(dict.fromkeys(accept or ())), list(dict.fromkeys(reject or ()))
    if (text is not None or subject) and len(accept) != 1:
        raise UsageError("--text and --subject go with exactly one --accept ID")
    if set(accept) & set(reject):
        raise UsageError("an id cannot be both accepted and rejected")
    if accept or reject:
        holding.require_person(f"give a verdict on {', '.join([*accept, *reject])}")
    ws = workspace("Reading sessions")
    verdicts = []
    for id in (*accept, *reject):
        if id in accept:
            verdicts.append(ws.accept(id, scope=scope or "", text=text, subject=subject, category=category))
        else:
            verdicts.append(ws.reject(id))
        if not as_json:
            _report(verdicts[-1])
    if as_json:
        output.data({**ws.review(), "reviewed": verdicts})
    elif not verdicts:
        _show_waiting(ws, ask=not only_list and is_interactive() and not caller.is_agent())


def _show_waiting(ws: "Workspace", *, ask: bool) -> None:
    """List what waits, or with `ask`, take the person through it."""
    waiting = ws.review()
    for trouble in waiting["degraded"]:
        output.note(trouble)
    candidates = waiting["candidates"]
    if not candidates:
        output.note("Nothing to review. `basecoat learn` finds lessons in sessions, code review and history.", "dim")
    elif ask:
        _walk(ws, candidates)
    else:
        rows = [(one["id"], one.get("action") or one["category"], one["evidence"], _gist(one)) for one in candidates]
        output.table(("id", "category", "seen", "text"), rows)
        output.note("Decide with `basecoat review --accept ID` or `--reject ID`.", "dim")


def _gist(candidate: "Candidate") -> str:
    if candidate["kind"] == "change":
        was = f": {one_line(candidate['was'])}" if candidate["was"] else ""
        new = f" → {candidate['text']}" if candidate["text"] != candidate["was"] else ""
        return f"{candidate['request']}{was}{new}"
    if candidate["kind"] == "guard":
        return f"{candidate['memory']}: {candidate['request']} ({candidate['reason']})"
    if candidate.get("options"):
        return f"{candidate['text']} [{_options(candidate)}]"
    steps = [line.partition(" ")[2] for line in candidate["text"].split("\n") if line[:1].isdigit()]
    return f"skill: {', then '.join(steps)}" if candidate["kind"] == "skill" else candidate["text"]


def _options(candidate: "Candidate") -> str:
    """Return all that accepting a proposal would set besides its text."""
    return "; ".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in candidate["options"].items())


def _walk(ws: "Workspace", candidates: list["Candidate"]) -> None:
    for number, candidate in enumerate(candidates, 1):
        output.line()
        present = {"change": _present_change, "guard": _present_guard}.get(candidate["kind"], _present_lesson)
        present(candidate, f"{number}/{len(candidates)}")
        if not _decide(ws, candidate):
            return


def _decide(ws: "Workspace", candidate: "Candidate") -> bool:
    """Ask until there is a verdict. False means that the person wants to stop."""
    text = None
    while (key := _key(_KEYS[candidate["kind"]])) not in "sq":
        try:
            if key == "e":
                with edited(f"{text or candidate['text'].strip()}\n") as written:
                    text = written.strip() or text
                _quote(text or candidate["text"])
                continue
            if key == "r":
                verdict = ws.reject(candidate["id"])
            else:
                verdict = ws.accept(candidate["id"], scope="personal" if key == "p" else "project", text=text)
            _report(verdict)
            break
        except BasecoatError as error:
            output.note(f"error: {error}", "red")
    return key != "q"


def _key(keys: dict[str, str]) -> str:
    """Show the choices, and return the key that the person presses. Enter skips, and Escape quits."""
    output.line(*(part for key, does in keys.items() for part in ((f"  {key}", "bold cyan"), (f" {does}", "dim"))))
    while True:
        try:
            key = typer.getchar().lower()
        except (KeyboardInterrupt, EOFError):
            return "q"
        key = {"\r": "s", "\n": "s", "": "q", "\x1b": "q"}.get(key, key.strip())
        if key in keys:
            return key


def _present_change(candidate: "Candidate", place: str) -> None:
    output.line((f"{place}  ", "dim"), "An agent asks to ", (candidate["request"], "bold cyan"))
    if candidate["action"] in ("replace", "remove", "supersede"):
        _quote(candidate["was"], "- ", "red")
    elif candidate["was"]:
        _quote(candidate["was"])
    if candidate["text"] != candidate["was"]:
        _quote(candidate["text"], "+ ", "green")
    output.line((f"  Its reason: {candidate['reason'] or 'none given'}", "dim"))


def _present_guard(candidate: "Candidate", place: str) -> None:
    output.line((f"{place}  ", "dim"), (candidate["memory"], "bold cyan"), f": {candidate['request']}")
    _quote(candidate["text"])
    output.line((f"  {candidate['reason']}", "dim"))


def _present_lesson(candidate: "Candidate", place: str) -> None:
    labels = ["skill" if candidate["kind"] == "skill" else candidate["category"], *candidate["concepts"]]
    output.line((f"{place}  ", "dim"), (candidate["id"], "bold cyan"), (f"  {' · '.join(labels)}", "dim"))
    _quote(candidate["text"])
    if "quote" in candidate:
        _quote(candidate["quote"], "> ", "dim")
        output.line((f"  {_options(candidate)}", "cyan"))
    facts = ["your words" if candidate["own_words"] else "check before you accept", f"seen {candidate['evidence']}×"]
    if candidate["uses"]:
        facts.append(f"used {candidate['uses']}×")
    if candidate["sources"]:
        last = candidate["sources"][-1]
        facts.append(f"last on {last['time'][:10]} in session {one_line(last['session'], 40)}")
    else:
        facts.append(f"from {candidate['source']}")
    output.line((f"  {' · '.join(facts)}", "dim"))


def _quote(text: str, mark: str = "", style: str = "bold") -> None:
    output.line(("\n".join(f"  {mark}{line}" for line in text.strip().split("\n")), style))


def _report(verdict: "Verdict") -> None:
    if verdict["outcome"] == "rejected":
        output.line(f"Rejected {verdict['id']}.")
        return
    memory, path = verdict["memory"], verdict["path"]
    for conflict in verdict["conflicts"]:
        output.note(f"warning: {views.warning(memory or '', conflict)}")
    if verdict["id"].startswith("guard/"):
        output.line("Changed the guards of ", (memory or "", "bold cyan"), (f"  in {path}", "dim"))
    elif memory and path:
        output.line("Remembered ", (memory, "bold cyan"), (f"  in {path}", "dim"))
    elif path:
        output.line("Wrote ", (path, "bold cyan"))
    else:
        output.line("Made the agent's change to ", (memory or "", "bold cyan"))
