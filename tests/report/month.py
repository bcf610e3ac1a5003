"""A made-up shop and a simulated month of work on it. `python -m tests.report.month DIR` builds it in a new folder."""

import json
import os
import random
import sys
import time
from pathlib import Path
from unittest import mock

from basecoat import Workspace
from tests.hooks.hosts import Session, memory
from tests.support import Project

# Subject, text and the question that it answers, the most often asked first.
MEMORIES = [
    ("money:cents", "Prices are integers in cents. Never use floats for money.", "prices cents floats"),
    ("tests:database", "Integration tests need the database: run `make db` first.", "integration tests database"),
    ("payments:retries", "Retry a payment only with its original idempotency key.", "retry payment idempotency"),
    ("api:errors", "Handlers raise ApiError; middleware turns it into a problem response.", "handlers raise ApiError"),
    ("db:migrations", "A shipped migration is never edited. Add a new migration instead.", "edit shipped migration"),
    ("web:client", "Regenerate the typed client with `make client` after a schema change.", "regenerate typed client"),
    ("orders:states", "An order changes state only through the transition table.", "order state transition"),
    ("flags:cleanup", "Remove a feature flag within two releases of its full rollout.", "feature flag rollout"),
    ("stock:locking", "Reserve stock with a row lock, sorted by SKU to avoid deadlocks.", "reserve stock deadlocks"),
    ("tax:rounding", "Tax is rounded for each invoice line, half to even.", "tax rounded invoice"),
    ("email:previews", "Preview e-mail templates at /dev/mail before sending.", "preview templates sending"),
    ("search:reindex", "Reindex the catalogue after changing synonyms.", "reindex catalogue synonyms"),
    ("deploy:freeze", "No deploys during the Friday sale window.", "deploys Friday sale"),
    ("cache:keys", "Cache keys include the tenant and the locale.", "cache keys tenant"),
]
RULES = {
    "js:pnpm": ("Use pnpm, never npm.", {"guards": [{"forbid-command": "npm install"}]}),
    "web:generated": (
        "The typed client is generated, so leave it alone.",
        {"guards": [{"forbid-edit": "web/client.ts"}]},
    ),
    "db:backup": ("Take a backup before an upgrade:\n\n```sh\nmake backup\n```", {"commands": "alembic upgrade"}),
    "git:subjects": ("A commit's subject names its ticket.", {"when": "commit"}),
    "web:labels": ("Every control needs:\n\n- a label\n- a visible focus ring", {"apply_to": "web/**"}),
    "style:typing": ("Annotate each public function.", {"when": "code"}),
}
SECTIONS = {
    "Testing": "Test {} through its public functions, with a real database and a fixed clock.",
    "Documentation": "Document {} in the handbook, with one example that a reader can run.",
    "Pull requests": "A pull request that touches {} names the people who are on call for it.",
}
AREAS = [f"{part} of {thing}" for part in ("creation", "export", "audit") for thing in ("carts", "orders", "refunds")]
SERVICES = ["billing", "mailer", "warehouse"]
CORRECTION = "No, prices are integers in cents. Never use floats."
UNANSWERED = ["who approves refunds over the limit", "where are staging webhooks configured"]
FAILURES = [
    ("pytest tests/integration", "psycopg.OperationalError: connection refused on port 5432"),
    ("npm run build", "TypeError: client.orders.cancel is not a function"),
]
CHANGES = [["shop/orders.py", "tests/test_orders.py"], ["shop/schema.py", "web/client.ts"], ["shop/tax.py"]]
CITED = {"tax:rounding": ["shop/tax.py:1-2"], "orders:states": ["shop/orders.py:1-2"]}


def guide(path):
    """An instruction file whose sections are each for some of the work."""
    areas = [f"{area} in {region}" for area in AREAS for region in ("Europe", "Asia", "Africa")]
    parts = [
        f"## {title}\n\n" + "".join(f"- {rule.format(area)}\n" for area in areas) for title, rule in SECTIONS.items()
    ]
    return "\n".join([f"# Working on {path}\n\nThe old importer is `shop/importer.py`.\n", *parts])


def month(project, days=30, sessions=3):
    """Add the shop to a repository, and work on it through the hooks up to today. Returns what the agents were told."""
    for path in {"shop/importer.py", *(path for change in CHANGES for path in change)}:
        project.write(path, f"# {path}\nversion = 1\n")
    project.write("AGENTS.md", guide("the shop"))
    ws = Workspace(project.root, max_age=60)
    records = [{"subject": subject, "text": text, "cite": CITED.get(subject, [])} for subject, text, _ in MEMORIES]
    for record in records + [{"subject": subject, "text": text, **cues} for subject, (text, cues) in RULES.items()]:
        ws.remember(**record)
    for service in SERVICES:
        memory(project, f"runbook:{service}", f"To deploy {service}, drain its queue first. " * 150, commands=["helm"])
    project.commit()
    for version in range(4):
        project.write("shop/schema.py", f"version = 1\nfields = {version}\n")
        project.commit()
    rng, told, today = random.Random(4), [], time.time()
    for ago in reversed(range(days)):
        for number in range(0 if ago % 7 in (3, 4) else sessions):
            ticks = iter(range(10**6))
            start = today - ago * 86400 - 3600 * (sessions - number)
            with mock.patch("time.time", lambda start=start, ticks=ticks: start + next(ticks) / 100):
                told.append(_session(Agent(project, f"s{ago}-{number}"), ws, rng))
        if ago % 10 == 2:
            ws.promote()
    project.write("shop/tax.py", "# Rounded once for the invoice.\nversion = 2\n")
    project.git("mv", "shop/importer.py", "shop/loader.py")
    ws.remember("Use npm, never pnpm.", subject="js:npm")
    ws.feedback("deploy:freeze", wrong=True, reason="The sale moved to Thursdays.")
    project.commit("Rename the importer")
    return told


class Agent(Session):
    """Claude Code, with an account of its own: the `denied` calls, and what hooks had `added` before each request."""

    def __init__(self, project, id):
        super().__init__(project, "claude", id)
        self.denied, self.insisted, self.corrected, self.added = 0, 0, 0, []

    def send(self, event, **fields):
        text = super().send(event, **fields)
        if event not in ("PreToolUse", "stop"):
            self.added.append(text)
        return text

    def attempt(self, name, arguments, insists=False):
        self.send("PreToolUse", tool_name=name, tool_input=arguments)
        if '"deny"' in json.dumps(self.reply):
            self.denied += 1
            if not insists:
                return
            self.insisted += 1
            self.send("PreToolUse", tool_name=name, tool_input=arguments)
        self.tool(name, arguments, "ok")


def _session(agent, ws, rng):
    weights = [1 / rank for rank in range(2, len(MEMORIES) + 2)]
    question = rng.choices(MEMORIES, weights)[0][2]
    agent.start()
    agent.prompt(f"Fix the bug with {question}")
    if rng.random() < 0.4:
        ws.lookup(rng.choice(UNANSWERED), session=agent.id)
    for path in rng.choice(CHANGES):
        agent.read(path)
        edit = {"file_path": str(agent.project.root / path), "old_string": "version = 1", "new_string": "version = 3"}
        agent.attempt("Edit", edit, insists=rng.random() < 0.15)
    for chance, command in ((0.5, "npm install zod"), (0.2, "alembic upgrade head")):
        if rng.random() < chance:
            agent.attempt("Bash", {"command": command}, insists=rng.random() < 0.1)
    command, error = rng.choice(FAILURES)
    if rng.random() < 0.4:
        agent.fail(command, error)
    agent.tool("Bash", {"command": command}, "ok")
    agent.send("stop", last_assistant_message="The cause was a missing check, which is in place now.")
    if rng.random() < 0.15:
        agent.corrected += 1
        agent.prompt(CORRECTION)
    return agent


if __name__ == "__main__":
    os.environ["BASECOAT_BACKGROUND"] = "false"
    sample = Project.create(Path(sys.argv[1]))
    sample.ws.install("claude")
    month(sample)
    sample.ws.install("git")
