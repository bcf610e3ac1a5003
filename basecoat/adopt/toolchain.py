"""Propose guards from the commands that a rule shows: the project's way, against the ecosystem's usual one."""

import re
from collections.abc import Iterator, Sequence

from basecoat.adopt.command_rules import HARMLESS, start_of, stops
from basecoat.model import Guard
from basecoat.shell.command import Command
from basecoat.shell.kinds import CHECKS, kinds_of
from basecoat.shell.phrases import has_word, matches

MIN_SHOWINGS = 3

_NPM = ("npm install", "npm ci", "npm run")
# Each package manager, with its lock files and the commands of others that would go past it.
_MANAGERS = {
    "pnpm": (("pnpm-lock.yaml",), (*_NPM, "yarn")),
    "yarn": (("yarn.lock",), (*_NPM, "pnpm")),
    "bun": (("bun.lock", "bun.lockb"), (*_NPM, "yarn", "pnpm")),
    "uv": (("uv.lock",), ("pip install",)),
    "poetry": (("poetry.lock",), ("pip install",)),
    "pdm": (("pdm.lock",), ("pip install",)),
}
_JS_LOCKS = ("bun.lock", "bun.lockb", "package-lock.json", "pnpm-lock.yaml", "yarn.lock")
# Tools that take the place of a better-known one, which would rewrite or misjudge the project's files.
_REPLACED = {
    "biome": ("eslint", "prettier"),
    "dprint": ("prettier",),
    "oxfmt": ("prettier",),
    "oxlint": ("eslint",),
    "pint": ("php-cs-fixer",),
    "pyright": ("mypy",),
    "ruff": ("black", "flake8"),
    "vitest": ("jest",),
}
_ENVIRONMENTS = ("bundle", "pdm", "pipenv", "pixi", "poetry", "uv")
# Options that only choose what to run or how much to print.
_CHOICES = re.compile(
    r"--(?:all|bin|body|check|config|file|filter|fix|lib|package|project|run|test|title|verbose|workspace|write)"
)


def implied_guards(
    text: str, *, own: Sequence[Command], advised: Sequence[Command], paths: Sequence[str], instructions: str
) -> list[Guard]:
    """Return guards against other ways to do what a text shows. None stops a command that its file shows anywhere."""
    guards = [
        *_other_managers(text, own, paths),
        *_bare_tools(own),
        *_replaced_tools(text, instructions, paths),
        *_standing_options(text, own, advised),
    ]
    return [guard for guard in guards if not any(stops(guard, command) for command in (*own, *advised))]


def _other_managers(text: str, own: Sequence[Command], paths: Sequence[str]) -> Iterator[Guard]:
    """Yield guards where a text names or uses the package manager that the lock files bear out."""
    words = re.sub(r"[`*]", "", text)
    for manager, (locks, others) in _MANAGERS.items():
        chosen = rf"(?i)(?:\b(?:use[sd]?|using|only) |package manager\W{{1,4}}(?:is )?|用 ?){manager}\b"
        if not re.search(chosen, words) and not any(command.program == manager for command in own):
            continue
        if not any(lock in paths for lock in locks):
            continue
        if locks[0] in _JS_LOCKS and any(lock in paths for lock in _JS_LOCKS if lock not in locks):
            continue
        for phrase in others:
            yield Guard("forbid-command", phrase, (manager,) if phrase == "pip install" else HARMLESS.get(phrase, ()))


def _bare_tools(own: Sequence[Command]) -> Iterator[Guard]:
    """Yield guards against a bare `pytest` where a text runs it as `uv run pytest`: it would miss the environment."""
    for command in own:
        is_tool = kinds_of(Command((command.program,))) & CHECKS or command.program in ("mkdocs", "pre-commit", "prek")
        if command.runner in _ENVIRONMENTS and is_tool:
            yield Guard("forbid-command", command.program)


def _replaced_tools(text: str, instructions: str, paths: Sequence[str]) -> Iterator[Guard]:
    """Yield guards against `black` where a text names `ruff`, and neither its file nor any settings name `black`."""
    settings = " ".join(path for path in paths if "/" not in path)
    for tool, others in _REPLACED.items():
        if re.search(rf"(?i)\b{tool}\b", text) and re.search(r"(?i)test|lint|format|check", text):
            named = f"{text} {instructions} {settings}".lower()
            yield from (Guard("forbid-command", other) for other in others if other not in named)


def _standing_options(text: str, own: Sequence[Command], advised: Sequence[Command]) -> Iterator[Guard]:
    """Yield guards against a command without the option or variable that it is always shown with."""
    for command in own:
        if not kinds_of(command) & {*CHECKS, "commit", "pr"}:
            continue
        start = start_of(command)
        showings = [
            other for other in advised if matches(start, other) and other.before + other.words != tuple(start.split())
        ]
        quoted = re.escape(" ".join(command.words))
        insists = re.search(rf"(?i)\b(?:always|must)\b[^.`\n]{{0,40}}(?:\.\** Use )?`{quoted}`", text)
        if len(showings) < MIN_SHOWINGS and not insists:
            continue
        words = [word.partition("=")[0] for word in command.before if re.match(r"[A-Z_]+=", word)]
        words += [word.partition("=")[0] for word in command.words if word.startswith("--") or word == "-s"]
        standing = [w for w in words if w != "--" and not _CHOICES.match(w) and all(has_word(c, w) for c in showings)]
        if standing:
            yield Guard("forbid-command", start, (standing[0],))
