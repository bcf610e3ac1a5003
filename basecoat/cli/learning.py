"""`learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import caller
from basecoat.cli import output
from basecoat.cli.common import is_interactive, text_or_input, workspace
from basecoat.cli.options import Json
from basecoat.errors import UsageError
from basecoat.lessons import passages, proposals
from basecoat.model import counted

if TYPE_CHECKING:
    from basecoat.lessons.passages import Shortlist
    from basecoat.lessons.proposals import Taken

app = typer.Typer()


@app.command()
def learn(
    reviews: Annotated[bool, typer.Option("--reviews", help="From comments on merged pull requests, by `gh`.")] = False,
    history: Annotated[bool, typer.Option("--history", help="From reverts, and files that change together.")] = False,
    budget: Annotated[int, typer.Option(min=0, help="The most tokens in a batch; 0 for all.")] = 6000,
    again: Annotated[bool, typer.Option("--again", help="Start over with the passages that were judged.")] = False,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE.jsonl", help="Take proposals; - for standard input.")
    ] = None,
    claude: Annotated[
        bool | None,
        typer.Option("--claude/--no-claude", help="Judge by Claude's API. With `claude.enabled`, a terminal asks."),
    ] = None,
    skill: Annotated[bool, typer.Option("--skill", help="Add the skill with which an agent judges passages.")] = False,
    as_json: Json = False,
) -> None:
    """Shortlist what people said for an agent to judge, and take the lessons that it proposes."""
    if (skill and (file or reviews or history)) or ((skill or file) and (again or claude)):
        raise UsageError("--skill and --from print no batch; give each by itself")
    ws = workspace("Reading sessions")
    if skill:
        path = ws.add_learn_skill()
        output.answer({"path": path}, f"Wrote {path}. Ask your agent to use it.", as_json=as_json)
        return
    if file:
        taken = ws.learn_from(text_or_input("-") if str(file) == "-" else file)
        _report(taken, as_json)
        raise typer.Exit(1 if taken["refused"] else 0)
    if claude is None and ws.repo.settings["claude.enabled"] and not as_json:
        claude = _agrees_to_send()
    if claude:
        _report(ws.learn_with_claude(reviews=reviews, history=history, budget=budget, again=again), as_json)
        return
    shortlist = ws.learn(reviews=reviews, history=history, budget=budget, again=again)
    if as_json:
        output.data(shortlist)
    else:
        _show(shortlist)


def _agrees_to_send() -> bool:
    if caller.is_agent() or not is_interactive():
        return False
    return typer.confirm("Send the redacted passages to Claude's API to be judged?", err=True)


def _show(shortlist: "Shortlist") -> None:
    for trouble in shortlist["degraded"]:
        output.note(trouble)
    if not shortlist["passages"]:
        output.note("Nothing to judge. Passages come from sessions, `--reviews` and `--history`.", "dim")
        return
    output.line(passages.render(shortlist["passages"]))
    output.note(
        f"{counted(len(shortlist['passages']), 'passage')}, and {shortlist['remaining']:,} more after them. "
        "An agent judges them with the skill of `basecoat learn --skill`, and answers with `basecoat learn --from`.",
        "dim",
    )


def _report(taken: "Taken", as_json: bool) -> None:
    if as_json:
        output.data(taken)
        return
    for trouble in taken["degraded"]:
        output.note(trouble)
    for refusal in taken["refused"]:
        output.note(f"Line {refusal['line']} was refused: {refusal['reason']}", "red")
    output.line(proposals.summary(taken))
