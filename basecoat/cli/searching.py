"""`lookup` and `index`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from basecoat.cli import direct, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.errors import BasecoatError, UsageError
from basecoat.ranking.disclosure import LookupResult

app = typer.Typer()

Many = list[str] | None


@app.command()
def lookup(
    words: Annotated[
        Many, typer.Argument(metavar="[QUERY]", help="A question or keywords.", show_default=False)
    ] = None,
    file: Annotated[Many, typer.Option("--file", "-f", metavar="PATH", help="A file you are working on.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="The agent that is asking.")] = None,
    tier: Annotated[Many, typer.Option(help="L0, L1, L2, L2s, L3, L3s or L4.")] = None,
    kind: Annotated[Many, typer.Option(help="memory, rule, agent, skill, doc, turn or unit.")] = None,
    scope: Annotated[Many, typer.Option(help="project, org or personal.")] = None,
    category: Annotated[Many, typer.Option(help="Such as decision, convention or failure.")] = None,
    ref: Annotated[Many, typer.Option(help="A commit, issue or pull request: a hash, #12, pr:12 or a URL.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="Such as 2026-03-01, 7d or 'last month'.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="The most hits.")] = 5,
    budget: Annotated[int, typer.Option(help="The most tokens to print; 0 for no limit.")] = 2000,
    time_ms: Annotated[float | None, typer.Option(metavar="MS", help="Skip the slower tiers after this long.")] = None,
    mode: Annotated[str | None, typer.Option(help="keyword, semantic or hybrid; see `basecoat index`.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="The session to count uses in.")] = None,
    no_count: Annotated[bool, typer.Option("--no-count", help="Count no hit as a use.")] = False,
    batch: Annotated[bool, typer.Option("--batch", help="Read a query a line; print a JSON object a line.")] = False,
    as_json: Json = False,
) -> None:
    """Search memories, rules, agents, docs and past sessions.

    With --file and no query, list what applies to that file. Filters can be repeated.
    """
    if batch and words:
        raise UsageError("--batch reads its queries from standard input; leave out the query")
    search = partial(
        workspace(max_age=1 if batch else 0).lookup,
        files=file or (),
        agent=agent,
        tiers=tier or (),
        kinds=kind or (),
        scopes=scope or (),
        categories=category or (),
        refs=ref or (),
        since=since,
        limit=limit,
        budget=budget,
        time_ms=time_ms,
        mode=mode,
        session=session,
        count=not no_count,
        plain=not (as_json or batch),
    )
    if batch:
        # A wrong option ends the command, while a wrong line does not.
        search("the", count=False)
        _answer_lines(search)
    elif as_json:
        direct.print_json(search(" ".join(words or ())))
    else:
        direct.print_hits(search(" ".join(words or ())))


@app.command()
def index(
    semantic: Annotated[
        bool | None, typer.Option(help="Turn search by meaning on or off for this clone.", show_default=False)
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME|FOLDER", help="The model to embed with.")] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the indexes afresh.")] = False,
    as_json: Json = False,
) -> None:
    """Bring the search indexes up to date. They keep themselves fresh, so this is mostly for --semantic."""
    result = workspace().index(semantic=semantic, model=model, rebuild=rebuild)
    if as_json:
        output.data(result)
        return
    output.line(f"{result['files']:,} files and {result['sessions']:,} turns and units can be searched.")
    if result["semantic"]:
        output.line(f"Search by meaning is on, with {result['model']}; {result['embedded']:,} new texts were embedded.")
    else:
        output.line(("Search is by keywords; `basecoat index --semantic` adds meaning.", "dim"))


def _answer_lines(search: Callable[[str], LookupResult]) -> None:
    """Line N of the output always answers line N of the input."""
    for line in sys.stdin.buffer:
        try:
            direct.print_json(search(line.decode("utf-8-sig", errors="replace")))
        except BasecoatError as error:
            direct.print_json({"hits": [], "tokens": 0, "degraded": [], "error": str(error)})
