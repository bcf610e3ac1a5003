"""`init`: show what is here, offer each step of the set-up, and say what to commit."""

import os
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import git
from basecoat.cli import holding, hosts, org, output, sessions
from basecoat.cli.common import is_interactive, workspace
from basecoat.cli.options import Json
from basecoat.errors import BasecoatError
from basecoat.jobs.initialising import Written
from basecoat.model import counted, one_line
from basecoat.search import tags
from basecoat.workspace import Workspace

if TYPE_CHECKING:
    from basecoat.adopt.results import Adopted
    from basecoat.jobs.surveying import Survey

app = typer.Typer()

SHOWN = 3
"""How many examples of each finding are printed."""


@app.command()
def init(
    agents: Annotated[bool, typer.Option("--agents", help="Add the curator, debugger and reviewer agents.")] = False,
    interview: Annotated[bool, typer.Option("--interview", help="Answer a few questions on how you work.")] = False,
    ask: Annotated[bool, typer.Option(help="On a terminal, offer each step of the set-up.")] = True,
    as_json: Json = False,
) -> None:
    """Show what is here, and set this repository up step by step. It is safe to repeat."""
    ws = workspace()
    before = _uncommitted(ws)
    result = ws.init(agents=agents)
    if interview:
        _interview(ws)
    if as_json:
        output.data(result)
        return
    _print_files(result)
    if is_interactive():
        output.note("Reading the instructions and the recent history…", "dim")
    found = ws.survey()
    _print_survey(found)
    if ask and is_interactive() and holding.can_ask():
        _offer(ws, found)
    else:
        _print_steps(ws, found)
    _print_next_steps(ws, before)


def _print_survey(found: "Survey") -> None:
    always = found.cost["always_tokens"]
    if always:
        _finding("Cost", f"Every request starts with about {always:,} tokens of instructions.")
    else:
        _finding("Cost", "No instructions load on every request.")
    _examples([f"{cost['tokens']:,}  {cost['path']}" for cost in found.cost["costliest"]])
    if found.adoption and found.adoption["worth_moving"]:
        before, after = found.adoption["task_before"], found.adoption["task_after"]
        _finding("", f"Sending rules only when they apply would save about {before - after:,} on an average one.")
    if found.outgrown:
        _finding("Drift", f"{counted(len(found.outgrown), 'instruction')} may be wrong; `basecoat check` lists them.")
        _examples([f"{one['path']}:{one['line']}: {one['message']}" for one in found.outgrown])
    elif always:
        _finding("Drift", "No instruction names what is gone, or contradicts another.")
    if found.errors:
        _finding("Errors", f"`basecoat check` finds {found.errors}.")
    rules = _checkable(found.adoption)
    if rules:
        _finding("Guards", f"{counted(len(rules), 'rule')} could be checked as agents work.")
        _examples(rules)
    if found.transcripts:
        _finding("Sessions", f"{counted(found.transcripts, 'transcript')} of past sessions could be searched.")
    output.line()


def _finding(name: str, sentence: str) -> None:
    output.line("\n" if name else "", (f"{name:<10}", "bold"), sentence)


def _examples(lines: list[str]) -> None:
    for line in lines[:SHOWN]:
        output.line((f"{'':<12}{one_line(line, 150)}", "dim"))


def _checkable(adoption: "Adopted | None") -> list[str]:
    """Return a line for each passage that would get guards: its place, and the first of them."""
    if not adoption:
        return []
    lines = []
    for file in adoption["files"]:
        for passage in file["passages"]:
            if passage.get("guards"):
                kind, pattern = next(iter(passage["guards"][0].items()))
                lines.append(f"{file['path']}:{passage['lines']}: {kind} {pattern}")
    return lines


def _print_steps(ws: Workspace, found: "Survey") -> None:
    root = os.path.relpath(ws.repo.root, ws.repo.cwd)
    installed = ws.hosts_installed()
    if "git" not in installed or not set(ws.hosts_found()).issubset(installed):
        output.line("`basecoat install` connects your agents, and `basecoat install git` adds the git hooks.")
    if found.transcripts:
        output.line("`basecoat session import` reads the past sessions.")
    if found.adoption and found.adoption["worth_moving"]:
        output.line(f"`basecoat adopt {root} --move` makes the guards, and sends each rule when it applies.")
    elif _checkable(found.adoption):
        output.line(f"`basecoat adopt {root} --guards-only` makes the guards, and leaves your files as they are.")


def _offer(ws: Workspace, found: "Survey") -> None:
    def install(*names: str) -> None:
        hosts.print_outcomes(ws.install(names), "installed", "already installed")

    installed = ws.hosts_installed()
    missing = [name for name in ws.hosts_found() if name not in installed]
    if missing:
        _step(typer.confirm(f"Connect {', '.join(missing)}?", True), lambda: install(*missing))
    elif not ws.hosts_found():
        output.line("Found no agent client here; `basecoat install HOST` connects one.")
    if "git" not in installed:
        _step(typer.confirm("Add git hooks that check commits and update the prompt?", True), lambda: install("git"))
    # Sessions come before adoption, which tries each guard on their commands.
    if found.transcripts:
        _step(typer.confirm("Import the past sessions? They stay on this machine.", True), sessions.import_)
    if found.adoption:
        _offer_adoption(ws, found.adoption)
    if not any("memory-curator" in agent.agents for agent in ws.catalog().items(kind="agent", mark=tags.HEAD)):
        wanted = typer.confirm("Add three agents: a memory curator, a debugger and a reviewer?", False)
        _step(wanted, lambda: _print_files(ws.add_agents()))
    if not ws.repo.settings["org.url"]:
        url = typer.prompt("Your org's memory repository (Enter for none)", default="", show_default=False)
        _step(bool(url), lambda: org.connect(url))


def _offer_adoption(ws: Workspace, preview: "Adopted") -> None:
    """Offer a move if that saves enough, and otherwise the guards alone."""

    def adopt(*, move: bool) -> None:
        paths = [str(ws.repo.root / file["path"]) for file in preview["files"]]
        result = ws.adopt(paths, move=move, guards_only=not move)
        made = counted(sum(len(file["ids"]) for file in result["files"]), "memory", "memories")
        output.line(f"Made {made}. `basecoat guard` lists the guards, and `basecoat eject` undoes all this.")

    if preview["worth_moving"]:
        output.line(("Teammates and cloud agents without basecoat would have to look most moved rules up.", "dim"))
        if typer.confirm("Move rules out of the instruction files, to arrive when they apply?", False):
            _step(True, lambda: adopt(move=True))
            return
    if _checkable(preview):
        wanted = typer.confirm("Make the guards? That copies their rules into memories, and leaves your files.", True)
        _step(wanted, lambda: adopt(move=False))


def _step(wanted: bool, work: Callable[[], object]) -> None:
    """Run one step of the set-up. If it fails, say so and go on."""
    try:
        if wanted:
            work()
    except BasecoatError as error:
        output.note(f"error: {error}", "red")
    except typer.Exit:  # The step has said what failed.
        pass


def _print_next_steps(ws: Workspace, before: set[str]) -> None:
    output.line(("\nNext:", "bold"))
    output.line('  Try `basecoat remember "…"` and `basecoat lookup "…"`.')
    if git.run(ws.repo.root, "remote") and not ws.org_status()["usage_age"]:
        output.line("  Run `basecoat sync` once, to get the org's memories and share anonymous usage with your team.")
    if git.run(ws.repo.root, "remote") and ws.repo.settings["promote.writer"] == "local":
        output.line("  In a team, run `basecoat install github-actions` or `gitlab`: moves then get their own review.")
        output.line("  With any other CI, set `promote.writer: ci` and schedule `basecoat promote`.")
    paths = _to_commit(ws, before)
    if paths:
        output.line("  Commit the new files, so that your teammates get the same set-up:")
        output.line((f"    git add {shlex.join(paths)}", "bold"))


def _uncommitted(ws: Workspace) -> set[str]:
    """Return the files that are new or changed, and not staged."""
    return set(git.ls_files(ws.repo.root, "--modified", "--others", "--exclude-standard"))


def _to_commit(ws: Workspace, before: set[str]) -> list[str]:
    """Return basecoat's folder and the files that changed since `before`, as paths from the current folder."""
    now = _uncommitted(ws)
    ours = {path for path in now if path.startswith(".basecoat/")}
    paths = sorted(now - before - ours)
    if ours:
        paths.insert(0, ".basecoat")
    return [os.path.relpath(ws.repo.root / path, ws.repo.cwd) for path in paths]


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
