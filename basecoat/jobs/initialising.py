"""Setting a repository up."""

import os
from typing import TypedDict

from basecoat import files, templating
from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.repo import CONFIG
from basecoat.search import tags
from basecoat.settings import SETTINGS


class Written(TypedDict):
    """The paths that were `created`, and those that existed already and were `kept`."""

    created: list[str]
    kept: list[str]


def init(ws: Checkout, *, agents: bool = False) -> Written:
    """Write the project's settings file, all commented out, and perhaps our agents. Nothing is overwritten."""
    with ws.repo.writing():
        file = files.inside(ws.repo.root, CONFIG)
        is_new = not os.path.lexists(file)
        if is_new:
            shared = {key: setting for key, setting in SETTINGS.items() if setting.owner != "user"}
            files.write_atomic(file, templating.render("config.yaml.j2", settings=shared))
    result: Written = add_agents(ws) if agents else {"created": [], "kept": []}
    result["created" if is_new else "kept"].insert(0, CONFIG)
    ws.files.refresh()
    return result


def add_agents(ws: Checkout) -> Written:
    """Write the bundled agents: a memory curator, a debugger and a reviewer. One of the same name is kept."""
    result: Written = {"created": [], "kept": []}
    with compiling.changing(ws) as (catalog, _):
        folder = "agents" if any(ws.repo.root.glob("agents/*.agent.md")) else ".github/agents"
        known = {item.agents[0].lower(): item.path for item in catalog.items(kind="agent", mark=tags.HEAD)}
        for template in sorted((templating.FOLDER / "agents").glob("*.agent.md")):
            path = known.get(template.name.removesuffix(".agent.md"), f"{folder}/{template.name}")
            is_new = not os.path.lexists(ws.repo.root / path)
            if is_new:
                files.write_atomic(files.inside(ws.repo.root, path), template.read_bytes())
            result["created" if is_new else "kept"].append(path)
        compiling.recompile(ws)
    return result
