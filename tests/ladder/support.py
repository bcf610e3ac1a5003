"""Usage made through the real counting code, in memory or in a repository."""

from basecoat.ladder.usage_counts import UsageCounts
from basecoat.model import Memory
from basecoat.settings import SETTINGS

DEFAULTS = {key: setting.default for key, setting in SETTINGS.items()}
HOT_INDEX = ".github/instructions/memory-index.instructions.md"
AGENT = '---\nname: reviewer  # keep\ndescription: "Reviews code"\n---\n\n# Reviewer\n'


def memory(id, text="Keep it simple", **fields):
    scope = "org" if id.startswith("org/") else "project"
    return Memory(id, scope, f"{id}.md", id, text, text, **{"tier": "L3s" if scope == "org" else "L4", **fields})


def ledger(name, sessions, day=20_000, epoch=0, settings=DEFAULTS):
    """Each session is the ids used in it."""
    tally = UsageCounts(settings, {})
    for number, ids in enumerate(sessions):
        for used in [[(id, epoch, "L4")] for id in ids] or [[]]:
            tally.add({"how": "lookup", "time": day * 86400, "session": f"s{number}", "used": used})
    return tally.record(name)


def store(project, id, text="Keep it simple", **header):
    fields = "".join(f"{key}: {value}\n" for key, value in header.items())
    return project.write(f".basecoat/memories/{id.replace(':', '/')}.md", f"---\nsubject: {id}\n{fields}---\n{text}\n")


def use(project, id, sessions, how="lookup"):
    ws = project.ws
    item = ws.catalog().get(id)
    for session in sessions:
        ws.count([item], session=session, how=how)


def idle(project, count, name="idle"):
    ws = project.ws
    for number in range(count):
        ws.count([], session=f"{name}-{number}")


def moves(result):
    return [(move["id"], move["from"], move["to"]) for move in result["moves"]]


def tree(project):
    found = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in found}
