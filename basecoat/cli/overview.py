"""Commands that set a repository up and say how it stands."""

from collections.abc import Callable
from typing import Annotated

import typer

from basecoat import git
from basecoat.cli import display, holding, hosts, org, output, sessions
from basecoat.cli.common import Json, is_interactive, workspace
from basecoat.errors import BasecoatError
from basecoat.jobs.initialising import Written
from basecoat.search import tags
from basecoat.workspace import Workspace

app = typer.Typer()


@app.command()
def status(as_json: Json = False) -> None:
    """Tokens by tier, the files that cost most on every request, and what waits for you."""
    data = workspace().status()
    return output.data(data) if as_json else display.status(data)


@app.command()
def init(
    agents: Annotated[bool, typer.Option("--agents", help="Add the curator, debugger and reviewer agents.")] = False,
    interview: Annotated[bool, typer.Option("--interview", help="Answer a few questions on how you work.")] = False,
    ask: Annotated[bool, typer.Option(help="On a terminal, offer hosts, the git hook, import and the org.")] = True,
    as_json: Json = False,
) -> None:
    """Set this repository up. It overwrites nothing, so it is safe to repeat."""
    ws = workspace()
    result = ws.init(agents=agents)
    if interview:
        _interview(ws)
    if as_json:
        return output.data(result)
    _print_files(result)
    if ask and is_interactive() and holding.can_ask():
        _offer(ws)
    else:
        output.line("`basecoat install` connects your agents, and `basecoat install git` adds the git hooks.")
    return _print_next_steps(ws)


def _print_next_steps(ws: Workspace) -> None:
    output.line(("\nNext:", "bold"))
    if git.run(ws.repo.root, "status", "--porcelain", "--", ".basecoat"):
        output.line("  Commit the new files, so that your teammates get the same set-up.")
    if git.run(ws.repo.root, "remote") and not ws.org_status()["usage_age"]:
        output.line("  Run `basecoat sync` once, to get the org's memories and share anonymous usage with your team.")
    if git.run(ws.repo.root, "remote") and ws.repo.settings["promote.writer"] == "local":
        output.line("  In a team, run `basecoat install github-actions` or `gitlab`: moves then get their own review.")
        output.line("  With any other CI, set `promote.writer: ci` and schedule `basecoat promote`.")
    output.line('  Try `basecoat remember "…"` and `basecoat lookup "…"`.')


def _print_files(result: Written) -> None:
    for path in result["created"]:
        output.line(("created ", "green"), path)
    for path in result["kept"]:
        output.line(("kept    ", "dim"), path)


def _interview(ws: Workspace) -> None:
    holding.require_person("answer the interview")
    output.note("Your answers become personal memories. Press Enter to skip one.", "dim")
    questions = ws.interview_questions()
    answers = {key: typer.prompt(text, default="", show_default=False, err=True) for key, text in questions.items()}
    for memory in ws.interview(answers):
        output.note(f"Remembered {memory['id']}", "green")


def _offer(ws: Workspace) -> None:
    def install(*names: str) -> None:
        hosts.print_outcomes(ws.install(names), "installed", "already installed")

    installed = ws.hosts_installed()
    if missing := [name for name in ws.hosts_found() if name not in installed]:
        _step(typer.confirm(f"Connect {', '.join(missing)}?", True), lambda: install(*missing))
    if "git" not in installed:
        _step(typer.confirm("Add git hooks that keep the prompt in step as you commit?", True), lambda: install("git"))
    if not any("memory-curator" in agent.agents for agent in ws.catalog().items(kind="agent", mark=tags.HEAD)):
        wanted = typer.confirm("Add three agents: a memory curator, a debugger and a reviewer?", False)
        _step(wanted, lambda: _print_files(ws.add_agents()))
    _step(typer.confirm("Import this repository's past sessions? They stay on this machine.", True), sessions.import_)
    if not ws.repo.settings["org.url"]:
        url = typer.prompt("Your org's memory repository (Enter for none)", default="", show_default=False)
        _step(bool(url), lambda: org.connect(url))


def _step(wanted: bool, work: Callable[[], object]) -> None:
    """Run one step of the set-up. If it fails, say so and go on."""
    try:
        if wanted:
            work()
    except BasecoatError as error:
        output.note(f"error: {error}", "red")
