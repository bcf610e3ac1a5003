"""How `show` and `status` look."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from basecoat.authoring.views import FLAGS
from basecoat.cli import output
from basecoat.library import fields
from basecoat.model import counted, one_line

if TYPE_CHECKING:
    from basecoat.report.status import Status

_HOLDS = {
    "L0": "invariants",
    "L1": "scoped rules",
    "L2": "hot index",
    "L2s": "org hot index",
    "L3s": "org memories",
    "L4": "memories, skills, docs",
}


def _flags(view: Mapping[str, Any]) -> list[str]:
    return [flag for flag in FLAGS if view.get(flag)]


def _field(name: str, text: str, style: str = "") -> None:
    output.line((f"{name:<12}", "dim"), (text, style))


def item(view: Mapping[str, Any]) -> None:
    if view["tier"] == "L3" and "session" in view:
        _past(view)
        return
    labels = [view["tier"], view.get("category") or view.get("kind"), *_flags(view)]
    output.line((view["id"], "bold cyan"), "  ", (" · ".join(filter(None, labels)), "dim"))
    output.line("\n", view["text"].strip(), "\n")
    if view.get("path"):
        _field("file", view["path"] + (f":{view['line']}" if view.get("line") else ""))
    for label, text in fields.described(view):
        _field(label, text)
    for number, cue in enumerate(view.get("cues", ())):
        _field("" if number else "fired", f"{cue['fired']:,}× by {cue['cue']} {cue['value']}")
    if view.get("stale_citations"):
        fix = f"if it still holds, run `basecoat edit {view['id']} --revalidate`; if not, `edit` or `forget` it"
        _field("stale", f"{', '.join(view['stale_citations'])} changed or went; {fix}", "yellow")
    if view.get("disputed"):
        _field("disputed", f"{view['disputed']}; clear it with `basecoat edit {view['id']} --undispute`", "yellow")
    if "heat" in view:
        _field("heat", f"{view['heat']}; uses: {view['uses']}, sessions: {view['sessions']}")
        _field("next", view["next"])
    if view.get("history"):
        output.line()
        output.table(list(view["history"][0]), [list(entry.values()) for entry in view["history"]])


def _past(view: Mapping[str, Any]) -> None:
    """Print a session, a unit or a turn."""
    labels = [view["tier"], view["kind"], *map(view.get, ("host", "type", "category")), view.get("pinned") and "pinned"]
    labels += [minute(view.get("started") or view.get("time") or "")]
    output.line((view["id"], "bold cyan"), "  ", (" · ".join(filter(None, labels)), "dim"))
    if view["kind"] == "turn":
        output.line((f"in session {view['session']}", "dim"))
        for turn in (*view["before"], view, *view["after"]):
            _turn(turn, whole=turn is view)
        return
    if view["kind"] == "session":
        for unit in view["units"]:
            output.line("\n", (f"{unit['id']}  {unit['type']}", "dim"), "\n", unit["text"])
    else:
        output.line("\n", view["text"], "\n")
        for key in ("session", "task", "memories", "result", "validation", "files", "refs", "quality"):
            value = view.get(key)
            if value:
                output.line((f"{key:<12}", "dim"), ", ".join(value) if isinstance(value, list) else str(value))
        for key in ("before", "after"):
            for unit in view.get(key, ()):
                output.line((f"{key:<12}", "dim"), f"{unit['id']}  {one_line(unit['text'], 80)}")
    for turn in view.get("events", ()):
        _turn(turn, whole=False)
    more = view["turns"] - len(view["events"]) if view.get("events") else 0
    if more > 0:
        output.line("\n", (f"{counted(more, 'more turn')}: basecoat session export {view['session']}", "dim"))


def _turn(turn: Mapping[str, Any], *, whole: bool) -> None:
    who = turn["tool"] or turn["speaker"] or turn["role"]
    if turn["ok"] is False:
        who += " (failed)"
    command = f"$ {turn['command']}" if turn["command"] else ""
    text = "\n".join(filter(None, (command, turn["text"], " ".join(turn["files"]))))
    output.line("\n", (("> " if whole else "") + who, "bold"), (f"  {turn['id']}", "dim"))
    output.line(text if whole else one_line(text, 300))


def minute(time: str) -> str:
    """Return an ISO 8601 time as a date, an hour and a minute."""
    return time[:16].replace("T", " ")


def status(data: "Status") -> None:
    rows = [
        (
            name,
            _HOLDS[name],
            tier["files"],
            tier["memories"],
            f"{tier['tokens']:,}",
            f"{tier['always']:,}",
            f"{tier['promoted']:,} of {tier['budget']:,}" if tier["budget"] is not None else "",
        )
        for name, tier in data["tiers"].items()
    ]
    output.table(("tier", "holds", "files", "memories", "tokens", "always on", "ladder's budget"), rows)
    output.line("\nEvery request starts with about ", (f"{data['always_tokens']:,} tokens", "bold"), ".")
    if len(set(data["hosts"].values())) > 1:
        output.line("By host: ", ", ".join(f"{name} {cost:,}" for name, cost in data["hosts"].items()), ".")
    for cost in data["costliest"]:
        output.line((f"{cost['tokens']:>9,}", "bold"), f"  {cost['path']}")
    for reason in data["degraded"]:
        output.note(reason)
    past = data["history"]
    if past["sessions"]:
        output.line(f"\nL3 holds {counted(past['sessions'], 'session')} with {counted(past['turns'], 'turn')}.")
    elif not data["degraded"]:
        output.line("\nL3 holds no sessions; `basecoat session import` reads your agents' transcripts.")
    if data["org"] and data["org"]["summary"]:
        output.line("\n", "\n".join(data["org"]["summary"]))
    offers = {"lesson": data["review"]["lessons"], "agent change": data["review"]["changes"]}
    waiting = [counted(number, noun) for noun, number in offers.items() if number]
    if waiting:
        output.line("\n", (f"{' and '.join(waiting)} to judge; run `basecoat review`", "yellow"))
    earned = [f"{move['id']} ({move['from']} → {move['to']})" for move in data["earned"]]
    _waiting(earned, "earned a move; run `basecoat promote`")
    falling = [f"{move['id']} ({move['from']} → {move['to']})" for move in data["falling"]]
    _waiting(falling, "due to move down; run `basecoat promote`")
    _waiting(data["stale"], "stale; `basecoat show ID` says why")
    _waiting(data["behind"], "behind an edit of an instruction file; run `basecoat compile`")
    _waiting(data["without_cues"], "adopted without cues, so rarely delivered; run `basecoat adopt --add-cues`")
    _waiting(data["overridden"], "with guards that agents usually override; run `basecoat review`")
    _waiting(data["disputed"], "disputed; `basecoat show ID` says why")
    _waiting([problem["path"] for problem in data["skipped"]], "not served; `basecoat check` says why")


def _waiting(names: list[str], what: str) -> None:
    if names:
        output.line("\n", (f"{len(names):,} {what}", "yellow"))
        for name in names[:5]:
            output.line(f"  {name}")
        if len(names) > 5:
            output.line(f"  and {len(names) - 5:,} more")
