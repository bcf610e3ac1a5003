"""The step that installs basecoat before Copilot's cloud agent starts."""

import yaml

from basecoat.errors import FormatError
from basecoat.installers import source, yaml_passage
from basecoat.repo import Repo
from basecoat.templating import render

WORKFLOW = ".github/workflows/copilot-setup-steps.yml"
_JOB = "copilot-setup-steps"
_SKELETON = f"""\
name: Copilot setup steps

on: workflow_dispatch

jobs:
  {_JOB}:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
"""


def install(repo: Repo, given: str = "") -> list[str]:
    """Make ours the first step: it then runs before anything is checked out, and whichever later step fails."""
    passage = yaml_passage.Passage(repo, _file(repo), _SKELETON)
    found = passage.find("jobs", _JOB, "steps")
    if not found:
        raise FormatError(f"{passage.name} has no job `{_JOB}` with steps; add one, and install again")
    key, steps = found
    margin = steps.start_mark.column if isinstance(steps, yaml.SequenceNode) else key.start_mark.column + 2
    step = render("ci/copilot-step.yml.j2", source=source.choose(given, passage.body))
    return passage.write(step, after=key.start_mark.index, margin=margin)


def uninstall(repo: Repo) -> list[str]:
    return yaml_passage.Passage(repo, _file(repo), _SKELETON).remove()


def installed(repo: Repo) -> bool:
    return yaml_passage.holds_one(repo, _file(repo))


def notes(repo: Repo) -> list[str]:
    return [
        "This takes effect once it is on the default branch.",
        "For the MCP tools, add the server to the repository's settings for Copilot; see docs/hosts.md.",
    ]


def _file(repo: Repo) -> str:
    """Return the team's workflow under either spelling, since a second one would compete with it."""
    spellings = (WORKFLOW, WORKFLOW.replace(".yml", ".yaml"))
    return next((name for name in spellings if (repo.root / name).exists()), WORKFLOW)
