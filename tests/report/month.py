"""A made-up shop and a simulated month of work on it. `python -m tests.report.month DIR` builds it in a new folder."""

import random
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from basecoat import Workspace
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
    "python": "Type every handler, and raise ApiError from handlers. Integration tests use a real database.",
    "accessibility": "Label each control, keep contrast high, and make dialogs work with a screen reader.",
    "kubernetes": "Give pods resource quotas and liveness probes, and pin each Helm chart.",
    "legacy-soap": "Wrap WSDL bindings in an adapter, and validate envelopes against their XSD.",
}
UNANSWERED = ["who approves refunds over the limit", "where are staging webhooks configured"]
FAILURES = [
    ("pytest tests/integration", "psycopg.OperationalError: connection refused on port 5432"),
    ("npm run build", "TypeError: client.orders.cancel is not a function"),
]
CHANGES = [["shop/orders.py", "tests/test_orders.py"], ["shop/schema.py", "web/client.ts"], ["shop/tax.py"]]
CITED = {"tax:rounding": ["shop/tax.py:1-2"], "orders:states": ["shop/orders.py:1-2"]}
FORGOTTEN = "db:migrations"


def shop(project):
    for name, rule in RULES.items():
        project.write(f"instructions/{name}.instructions.md", f"---\napplyTo: '**'\n---\n{f'- {rule}{chr(10)}' * 30}")


def month(project, days=30):
    """Add the shop's code and memories to a repository, and use them every working day up to today."""
    for path in {path for change in CHANGES for path in change}:
        project.write(path, f"# {path}\nversion = 1\n")
    ws = Workspace(project.root, max_age=60)
    for subject, text, _ in MEMORIES:
        ws.remember(text, subject=subject, cite=CITED.get(subject, ()))
    project.commit()
    rng, events = random.Random(4), []
    for ago in reversed(range(days)):
        now = time.time() - ago * 86400 - 60
        with mock.patch("basecoat.ladder.usage_log.time", SimpleNamespace(time=lambda now=now: now)):
            for number in range(0 if ago % 7 in (3, 4) else rng.randint(2, 4)):
                events += _session(ws, rng, f"s{ago}-{number}", now - 3600 * number, is_late=ago < 4)
            if ago % 4 == 2:
                ws.promote()
    ws.record(events)
    project.write("shop/tax.py", "# Rounded once for the invoice.\nversion = 2\n")
    ws.feedback("deploy:freeze", wrong=True, reason="The sale moved to Thursdays.")
    project.commit()


def _session(ws, rng, session, now, is_late):
    known = [memory for memory in MEMORIES if not (is_late and memory[0] == FORGOTTEN)]
    asked = [question for *_, question in rng.choices(known, [1 / n for n in range(2, len(known) + 2)], k=3)]
    for question in asked + [rng.choice(UNANSWERED)] * (rng.random() < 0.2):
        ws.lookup(question, session=session)
    host, (command, error) = rng.choice(["claude", "claude", "copilot", "codex"]), rng.choice(FAILURES)
    steps = [
        {"role": "user", "text": f"Fix the bug with {asked[0]} ({session})"},
        {"role": "tool", "tool": "Read", "ok": True, "files": ["shop/orders.py"]},
        {"role": "tool", "tool": "Edit", "ok": rng.random() < 0.95, "files": rng.choice(CHANGES)},
        *[{"role": "tool", "tool": "Bash", "ok": False, "command": command, "text": error}] * (rng.random() < 0.35),
        *[{"role": "tool", "tool": "Bash", "ok": True, "command": command, "text": "ok"}] * (rng.random() < 0.65),
        {"role": "assistant", "text": "The cause was a missing check, which is in place now."},
    ]
    return [
        step
        | {"session": session, "id": str(at), "host": host, "time": datetime.fromtimestamp(now + at, UTC).isoformat()}
        for at, step in enumerate(steps)
    ]


if __name__ == "__main__":
    shop(sample := Project.create(Path(sys.argv[1])))
    month(sample)
