"""The manual is true: its generated pages are fresh, its links lead somewhere, and its examples run as shown."""

import inspect
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from basecoat import Workspace
from basecoat.cli.commands import build
from tests.support import Project, path_with_basecoat

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BASECOAT = typer.main.get_command(build())

# A line of an example that holds one of these is not run. What it asks of basecoat must still parse.
NOT_RUN = {
    "pip install": "installs packages",
    "index --semantic": "downloads a model",
    "-m benchmarks.": "takes minutes",
    "basecoat-hosts": "installs and drives the real agent clients",
}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def tokens(page, kind):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ())) if token.type == kind]


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


def commands(group=BASECOAT, prefix=""):
    for name, command in getattr(group, "commands", {}).items():
        if not command.hidden:
            yield prefix + name, command
            yield from commands(command, f"{prefix}{name} ")


COMMANDS = dict(commands())


def named(words):
    """The name of the command that these words begin with, if any."""
    return next((name for name in (" ".join(words[:2]), *words[:1]) if name in COMMANDS), None)


def examples(page):
    """(language, code, the lines that it is shown to print) for each block of commands."""
    for block in tokens(page, "fence"):
        lines = block.content.splitlines()
        if typed := [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]:
            yield "sh", "\n".join(typed), [line for line in lines if not line.startswith("$ ") and "…" not in line]
        elif block.info in ("sh", "console", "python"):
            yield block.info, block.content, []


def test_the_generated_pages_are_fresh():
    for page, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert page.read_text("utf-8") == text, "run `python docs/generate.py`"


@each(PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    links = [token.attrs["href"] for token in tokens(page, "link_open")]
    links += [token.attrs["src"] for token in tokens(page, "image")]
    for link in map(urlsplit, links):
        if not link.scheme:
            target = page.parent / link.path if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_readme_leads_to_every_page():
    linked = {ROOT / urlsplit(token.attrs["href"]).path for token in tokens(PAGES[0], "link_open")}
    assert set(PAGES[1:]) <= linked


def test_every_command_has_help_and_a_place_in_a_guide():
    guides = [page for page in PAGES if page.name != "cli.md"]
    quoted = [token.content.removeprefix("basecoat ") for page in guides for token in tokens(page, "code_inline")]
    typed = [line for page in guides for _, code, _ in examples(page) for line in re.findall(r"basecoat (.*)", code)]
    mentioned = {named(text.split()) for text in quoted + typed}
    for name, command in COMMANDS.items():
        assert command.help and all(parameter.help or parameter.hidden for parameter in command.params), name
        assert name in mentioned or hasattr(command, "commands"), f"no guide mentions `{name}`"


@each(PAGES)
def test_options_named_in_passing_exist(page):
    for token in tokens(page, "code_inline"):
        words = token.content.removeprefix("basecoat ").split()
        if name := named(words):
            known = {
                option for parameter in COMMANDS[name].params for option in parameter.opts + parameter.secondary_opts
            }
            assert {word for word in words if word.startswith("--")} <= known, token.content


def test_the_methods_of_the_python_api_exist():
    section = (ROOT / "docs/api.md").read_text("utf-8").partition("## Python")[2].partition("\n## ")[0]
    table = "".join(re.findall(r"(?m)^\|.*", section))
    methods = re.findall(r"`(\w+)`", table)
    assert methods and [name for name in methods if not inspect.getdoc(getattr(Workspace, name))] == []


def rule(glob, text="Be brief."):
    return f'---\napplyTo: "{glob}"\n---\n{text}\n'


# The files that a page's examples speak of. Every other page starts from an empty repository.
FILES = {
    "adopting.md": dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "## Testing\n\nRun `pytest -x` from the root.\n"),
    "file-formats.md": {
        "instructions/api.instructions.md": rule("src/api/**"),
        "instructions/python.instructions.md": rule("**/*.py"),
        "AGENTS.md": "Write tests.\n",
    },
    "teams.md": {".basecoat/memories/db/retry.md": "Retry a deadlock with backoff.\n\nEvidence: seen twice.\n"},
}


def org_repository(project):
    org = Project.create(project.root.parent / "org")
    org.write("hot-index.md", "# Org memory\n")
    org.commit()
    return str(org.root)


def past_session(project):
    turns = [{"role": "user", "text": "Fix the flaky test"}, {"role": "tool", "tool": "edit", "files": ["db/a.py"]}]
    events = [json.dumps({"session": "720970f8", "id": str(number), **turn}) for number, turn in enumerate(turns)]
    project.ws.session_import([str(project.write("../session.jsonl", "\n".join(events) + "\n"))])
    return project.ws.session_sql("SELECT id, session FROM units")[0]


def server_on_a_free_port(_):
    return (
        "basecoat serve --port 0 --json > ../served & trap 'kill $!' EXIT\n"
        "until [ -s ../served ]; do kill -0 $!; sleep 0.1; done\n"
        "URL=$(grep -o 'http://[0-9.:]*' ../served)"
    )


# What takes the place of a name that an example makes up, or of something that would reach outside the test.
STAND_INS = {
    "/tmp/": lambda project: f"{project.root.parent}/",
    "acme/acme-memory": org_repository,
    "720970f8": lambda project: past_session(project)["session"],
    "unit/3ae6a8d89d5c": lambda project: past_session(project)["id"],
    "basecoat serve &": server_on_a_free_port,
    "http://127.0.0.1:7457": lambda _: "$URL",
    "curl ": lambda _: "curl --fail --noproxy '*' ",
}


@pytest.fixture
def reader(page, project, home, monkeypatch):
    """A repository with a local remote, and a shell in which git can reach no other."""
    with (home / ".gitconfig").open("a") as config:
        config.write('[protocol]\nallow = never\n[protocol "file"]\nallow = always\n')
    for path, text in FILES.get(page.name, {}).items():
        project.write(path, text)
    project.commit()
    project.git("clone", "--bare", ".", "../origin")
    project.git("remote", "add", "--fetch", "origin", project.root.parent / "origin")
    monkeypatch.setenv("PATH", path_with_basecoat())
    if page.name in ("README.md", "getting-started.md"):  # These start the installed program anew for each line.
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BASECOAT_SESSION", "reading")
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(home / "summary.md"))
    return project


def runs_here(line):
    if not any(words in line for words in NOT_RUN):
        return True
    for call in re.findall(r"(?:^|bin/)basecoat (.*)", line):
        words = shlex.split(call, comments=True)
        name = named(words)
        COMMANDS[name].make_context(name, words[len(name.split()) :])
    return False


@pytest.mark.skipif(os.name == "nt" or not shutil.which("curl"), reason="the examples need sh and curl")
@each([page for page in PAGES if re.search(r"(?m)^```(sh|console|python)$", page.read_text("utf-8"))])
def test_examples_run_and_print_what_is_shown(page, reader):
    for language, code, shown in examples(page):
        code = "\n".join(filter(runs_here, code.splitlines()))
        for name, stand_in in STAND_INS.items():
            if name in code:
                code = code.replace(name, stand_in(reader))
        command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
        done = subprocess.run(command, cwd=reader.root, input="y\n", capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"
        assert [line for line in shown if line not in done.stdout.splitlines()] == [], done.stdout
