"""Propose guards against the usual way to do a job, where a rule shows the project's own way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat.adopt.command_rules import HARMLESS, Rule, start_of, stops
from basecoat.model import Guard
from basecoat.project.file_kinds import kinds_of as file_kinds
from basecoat.shell.command import Command
from basecoat.shell.phrases import has_word, matches
from basecoat.shell.purposes import CHECKS, kinds_of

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
_PYTHON_TOOLS = ("mkdocs", "mypy", "pre-commit", "pytest", "ruff")
_WRAPPERS = ("gradlew", "mvnw")
# Options that only choose what to run or how much to print.
_CHOICES = re.compile(
    r"--(?:all|bin|body|check|config|file|filter|fix|lib|package|project|run|test|title|verbose|workspace|write)"
)


class _Ecosystem(NamedTuple):
    """The endings of its code, the programs that run its scripts, and its usual commands for two jobs."""

    suffixes: str
    programs: str
    test: tuple[str, ...]
    types: tuple[str, ...] = ()


_ECOSYSTEMS = (
    _Ecosystem("go", "go gotestsum", ("go test",)),
    _Ecosystem("rs", "cargo", ("cargo test",)),
    _Ecosystem("py", "hatch nox pdm poe poetry python tox uv", ("pytest",), ("mypy",)),
    _Ecosystem("js ts tsx", "bun npm nx pnpm turbo yarn", ("jest",), ("tsc",)),
    _Ecosystem("php", "composer php", ("pest", "phpunit")),
    _Ecosystem("rb", "bundle rails rake", ("rspec",)),
    _Ecosystem("swift", "swift xcodebuild", ("swift test",)),
    _Ecosystem("cs", "dotnet", ("dotnet test",)),
    _Ecosystem("c cc cpp", "cmake", ("ctest",)),
    _Ecosystem("ex exs", "mix", ("mix test",)),
)
_ANY_ECOSYSTEM = ("just", "make", "mise", "task")


def implied_guards(rule: Rule) -> list[Guard]:
    """Return guards against other ways to do what a rule shows. None stops a command that its file shows anywhere."""
    guards = [*_other_managers(rule), *_bare_tools(rule), *_replaced_tools(rule), *_usual_commands(rule)]
    unshown = [guard for guard in guards if not any(stops(guard, command) for command in (*rule.own, *rule.advised))]
    return [*_standing_options(rule), *unshown]


def _other_managers(rule: Rule) -> Iterator[Guard]:
    """Yield guards where a text names or uses the package manager that the lock files bear out.

    The text becomes the guard's reason, so one that only uses the manager leaves that to one that chooses it.
    """
    for manager, (locks, others) in _MANAGERS.items():
        is_used = any(command.program == manager for command in rule.own)
        is_chosen = _chooses(manager, rule.text, rule.own)
        if not (is_used or is_chosen) or not any(lock in rule.paths for lock in locks):
            continue
        if not is_chosen and _chooses(manager, rule.instructions, rule.advised):
            continue
        if locks[0] in _JS_LOCKS and any(lock in rule.paths for lock in _JS_LOCKS if lock not in locks):
            continue
        for phrase in others:
            yield Guard("forbid-command", phrase, (manager,) if phrase == "pip install" else HARMLESS.get(phrase, ()))


def _chooses(manager: str, text: str, shown: Sequence[Command]) -> bool:
    """Return whether a text says to use a package manager, or shows how to install with it."""
    if any(command.program == manager and "deps" in kinds_of(command) for command in shown):
        return True
    chosen = rf"(?i)(?:\b(?:use[sd]?|using|only) |package manager\W{{1,4}}(?:is )?|用 ?){manager}\b"
    return bool(re.search(chosen, text.replace("`", "").replace("*", "")))


def _bare_tools(rule: Rule) -> Iterator[Guard]:
    """Yield guards against a bare `pytest` where a text runs it as `uv run pytest`: it would miss the environment."""
    for command in rule.own:
        is_tool = kinds_of(Command((command.program,))) & CHECKS or command.program in ("mkdocs", "pre-commit", "prek")
        if command.runner in _ENVIRONMENTS and is_tool:
            yield Guard("forbid-command", command.program)
        elif command.runner in _ENVIRONMENTS and command.program == "python":
            yield Guard("forbid-command", "python", ("-c", "--version"))
        elif command.words[0].rpartition("/")[2] in _WRAPPERS:
            yield Guard("forbid-command", command.program)
    if re.search(r"(?:pdm|pipenv|poetry|uv) run (?:--[\w-]+ )*(?:<(?:tool|command|cmd)>|\.\.\.|…)", rule.text):
        yield from (Guard("forbid-command", tool) for tool in _PYTHON_TOOLS)


def _usual_commands(rule: Rule) -> Iterator[Guard]:
    """Yield guards against `go test` where a text says `make test`, and its file never runs the tests bare."""
    for command in rule.own:
        way = " ".join(command.words[:3])
        runs_tests = len(command.words) > 1 and "test" in kinds_of(command)
        checks_types = re.search(r"\b(?:type-?check|check[:-]types)\b", way) is not None
        ecosystem = _ecosystem(command, rule.paths) if runs_tests or checks_types else None
        if ecosystem is None:
            continue
        usual = ecosystem.types if checks_types else ecosystem.test
        for phrase in usual:
            if not any(_runs(phrase, other) for other in rule.advised):
                yield Guard("forbid-command", phrase)


def _runs(phrase: str, command: Command) -> bool:
    """Return whether a command runs a tool, also as `pnpm jest` does. The tool's name alone is only a mention."""
    return len(command.words) > 1 and (matches(phrase, command) or phrase == command.words[1])


def _ecosystem(command: Command, paths: Sequence[str]) -> _Ecosystem | None:
    """Return a command's ecosystem. That of `make` or of the repository's own script is the one with most files."""
    for ecosystem in _ECOSYSTEMS:
        if command.program in ecosystem.programs.split():
            return ecosystem
    if command.program not in _ANY_ECOSYSTEM and command.words[0].removeprefix("./") not in paths:
        return None
    counts = Counter(path.rpartition(".")[2] for path in paths if "code" in file_kinds(path))
    main = max(counts, key=counts.__getitem__, default="")
    return next((ecosystem for ecosystem in _ECOSYSTEMS if main in ecosystem.suffixes.split()), None)


def _replaced_tools(rule: Rule) -> Iterator[Guard]:
    """Yield guards against `black` where a text names `ruff`, and neither its file nor any settings name `black`."""
    for tool, others in _REPLACED.items():
        if re.search(rf"(?i)\b{tool}\b", rule.text) and re.search(r"(?i)test|lint|format|check", rule.text):
            settings = " ".join(path for path in rule.paths if "/" not in path)
            named = f"{rule.text} {rule.instructions} {settings}".lower()
            yield from (Guard("forbid-command", other) for other in others if other not in named)


def _standing_options(rule: Rule) -> Iterator[Guard]:
    """Yield guards against a command without the option or variable that it is always shown with."""
    for command in rule.own:
        if not kinds_of(command) & {*CHECKS, "commit", "pr"}:
            continue
        start = start_of(command)
        bare = tuple(start.split())
        showings = [other for other in rule.advised if matches(start, other) and other.before + other.words != bare]
        quoted = re.escape(" ".join(command.words))
        insists = re.search(rf"(?i)\b(?:always|must)\b[^.`\n]{{0,40}}(?:\.\** Use )?`{quoted}`", rule.text)
        if len(showings) < MIN_SHOWINGS and not insists:
            continue
        words = [word.partition("=")[0] for word in command.before if re.match(r"[A-Z_]+=", word)]
        words += [word.partition("=")[0] for word in command.words if re.match(r"--|-(?:s|race|tags)\b", word)]
        words = [word for word in words if word != "--" and not _CHOICES.match(word)]
        standing = [word for word in words if all(has_word(other, word) for other in showings)]
        # In a sentence, the command's bare name is only a mention. As a line of its own, it is advice.
        shown_bare = rf"(?m)^\s*(?:\$ )?{re.escape(start)}\s*(?:#|$)"
        if standing and not re.search(shown_bare, rule.instructions):
            yield Guard("forbid-command", start, (standing[0],))
