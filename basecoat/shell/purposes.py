"""What a command is for: a check (test, lint or build), a commit, a pull request, or a change of dependencies."""

import re
from collections.abc import Sequence

from basecoat.project.scripts import Script
from basecoat.shell.command import Command, split_arguments
from basecoat.shell.parse import commands
from basecoat.shell.phrases import JS_MANAGERS, arguments_of

CHECKS = frozenset({"test", "lint", "build"})
MAX_SCRIPTS = 50

# Programs, and programs with a subcommand, separated by commas.
_COMMANDS = {
    "test": """
        ava, bats, behave, busted, cargo insta test, cargo llvm-cov, cargo nextest, ctest, cypress run, gotestsum,
        jasmine, jest, karma, mocha, nosetests, nox, paratest, pest, phpunit, playwright test, prove, pytest, rspec,
        tox, unittest, vitest""",
    "lint": """
        actionlint, basedpyright, biome, black, cargo clippy, clang-format, clang-tidy, credo, detekt, dprint,
        eslint, flake8, go vet, gofmt, gofumpt, goimports, golangci-lint, hadolint, isort, ktlint, markdownlint,
        mypy, oxfmt, oxlint, php-cs-fixer, phpcs, phpstan, pint, pre-commit run, prek run, prettier, psalm, pylint,
        pyright, rubocop, ruff, rustfmt, shellcheck, staticcheck, stylelint, svelte-check, swiftformat, swiftlint,
        markdownlint-cli2, textlint, tflint, tsc, tsgo, ty check, vue-tsc, yamllint""",
    "build": "cmake, esbuild, msbuild, mvn install, mvn package, ninja, rollup, sphinx-build, tsup, webpack",
    "commit": "cz commit, git commit, hg commit, jj commit, jj describe, svn commit",
    "pr": "gh pr create, gh pr edit, gh pr ready, glab mr create, gt submit, hub pull-request",
    "deps": """
        bundle add, bundle install, bundle update, cargo add, cargo remove, cargo update, composer install,
        composer remove, composer require, composer update, conda install, dart pub, deno add, dotnet add,
        dotnet restore, flutter pub, gem install, go get, go mod, mix deps.get, npm ci, pdm add, pdm install,
        pdm lock, pip install, pip uninstall, pip-compile, pipenv install, pixi add, pod install, pod update,
        poetry add, poetry install, poetry lock, poetry remove, poetry update, swift package, uv add, uv lock,
        uv pip install, uv remove, uv sync""",
}
_KIND_OF_COMMAND = {name.strip(): kind for kind, names in _COMMANDS.items() for name in names.split(",")}

# The words by which scripts, targets and the subcommands of build tools say what they do.
_WORDS = {
    "test": "coverage e2e jest pytest rspec spec test tests vitest",
    "lint": """
        analyze check checks clippy detekt eslint fmt format lint mypy prettier ruff spotless tsc typecheck validate
        verify vet""",
    "build": "assemble build compile",
}
_KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_CHECK_WORDS = frozenset(
    [re.split("[ -]", name)[-1] for name, kind in _KIND_OF_COMMAND.items() if kind in CHECKS and " " not in name]
    + [*_KIND_OF_WORD, "make", "gmake", "cargo", "cypress", "mvn", "mvnw", "pre", "prek"]
)

_TOOLS = (
    "astro", "bazel", "bun", "cabal", "cargo", "composer", "dart", "deno", "dotnet", "flutter", "go", "lein", "mise",
    "mix", "mkdocs", "next", "ng", "nuxt", "nx", "rails", "stack", "swift", "terraform", "uv", "vite", "zig",
)  # fmt: skip
_TOOLS_WITH_GOALS = ("gradle", "mvn", "sbt", "turbo", "xcodebuild")
_INTERPRETERS = ("node", "php", "python", "ruby")
_JS_DEPS = ("add", "install", "remove", "update", "upgrade")
_JS_OWN = (
    *_JS_DEPS, "audit", "cache", "config", "create", "dedupe", "dlx", "exec", "info", "init", "link", "list", "ls",
    "outdated", "pack", "patch", "pm", "prune", "publish", "rebuild", "store", "version", "view", "why", "x",
)  # fmt: skip
_NAME_PART = r"[A-Z]?[a-z0-9]+|[A-Z]+"
_RUN_WORDS = {"composer": "run", "deno": "task", "hatch": "run", "mise": "run", "pdm": "run", "pixi": "run"}


def kinds_of(command: Command, scripts: Sequence[Script] = ()) -> set[str]:
    """Return a command's kinds: any of test, lint, build, commit, pr and deps.

    A script is judged by its name, and otherwise by what it runs, if it is among `scripts`.
    """
    kinds = _plain_kinds(command)
    if kinds or not script_calls(command):
        return kinds
    inside = {kind for inner in commands_run(command, scripts) for kind in _plain_kinds(inner)}
    return inside & CHECKS


def may_check(line: str) -> bool:
    """Return False, without parsing, for a line in which no word could make a command a check by its own name."""
    words = re.findall(_NAME_PART, line)
    return not _CHECK_WORDS.isdisjoint(map(str.lower, words))


def script_calls(command: Command) -> list[tuple[str, str]]:
    """Return the runner and name of each script or target that a command asks for, in the terms of `Script`."""
    program = command.program
    operands = arguments_of(command).operands
    if program in ("make", "rake", "task"):
        return [(program, name) for name in operands if "=" not in name and not name.isdigit()]
    if program in ("nox", "tox"):
        names = split_arguments(command.words[1:], "-e -s --session").values("-e", "-s", "--session")
        return [(program, name) for listed in names for name in listed.split(",")]
    if not operands:
        return []
    if program in ("just", "poe"):
        return [(program, operands[0])]
    if program in JS_MANAGERS:
        if operands[0] == "run":
            return [("npm", name) for name in operands[1:2]]
        is_script = program in ("pnpm", "yarn") and operands[0] not in _JS_OWN
        return [("npm", operands[0])] if is_script else []
    if operands[0] == _RUN_WORDS.get(program):
        return [(program, name) for name in operands[1:2]]
    return []


def commands_run(command: Command, scripts: Sequence[Script]) -> list[Command]:
    """Return the commands that a command runs through the repository's scripts, and a call of each script they need."""
    found: list[Command] = []
    calls = script_calls(command)
    if command.program in ("cargo", "composer", "mise"):
        calls += [(command.program, name) for name in arguments_of(command).operands[:1]]
    for call in calls:
        for script in scripts:
            if (script.runner, script.name) != call:
                continue
            start = (script.runner, _RUN_WORDS[script.runner]) if script.runner in _RUN_WORDS else (script.runner,)
            inner = [Command((*start, name)) for name in script.needs] + list(commands(script.runs))
            found += inner
            for step in inner:
                calls += [new for new in script_calls(step) if new not in calls and len(calls) < MAX_SCRIPTS]
    return found


def is_commit(command: Command) -> bool:
    """Return whether a command is a `git commit` that would make one."""
    return command.program == "git" and "commit" in _plain_kinds(command)


def commit_subject(command: Command) -> str | None:
    """Return the first line of the message that `git commit` is given, or None where the line does not show it."""
    if not is_commit(command):
        return None
    arguments = arguments_of(command)
    messages = arguments.values("-m", "--message")
    if arguments.has("--fixup", "--squash"):
        return None
    if arguments.values("-F", "--file") in (["-"], ["/dev/stdin"]):
        messages.append(command.stdin or "")
    return _first_line(messages)


def pr_title(command: Command) -> str | None:
    """Return the title that a pull request is given, or None where the line does not show it."""
    if command.program not in ("gh", "glab") or "pr" not in _plain_kinds(command):
        return None
    return _first_line(split_arguments(command.words[1:], "-b -t --body --title").values("-t", "--title"))


def _first_line(texts: list[str]) -> str | None:
    """Return the first line of some texts, unless only a running shell could tell it."""
    line = "\n".join(texts).strip().partition("\n")[0].strip()
    if not line or re.search(r"\$[({A-Za-z_]", line):
        return None
    return line


def _plain_kinds(command: Command) -> set[str]:
    """Return the kinds that a command's own words show."""
    program = command.program
    arguments = arguments_of(command)
    operands = arguments.operands
    if arguments.has("--help", "--version", "--dry-run", "--collect-only"):
        return set()
    if program in ("nox", "tox") and script_calls(command):
        return _named([name for _, name in script_calls(command)]) or {"test"}
    for length in (2, 1, 0):
        name = " ".join([program, *operands[:length]])
        if name in _KIND_OF_COMMAND:
            return {_KIND_OF_COMMAND[name]}
    if program in JS_MANAGERS and operands and operands[0] in _JS_DEPS:
        return {"deps"}
    if program == "make" and not script_calls(command):
        return {"build"}
    if program == "node" and arguments.has("--test"):
        return {"test"}
    return _named(_telling_names(command, operands))


def _telling_names(command: Command, operands: list[str]) -> list[str]:
    """Return the words of a command that may say what it does: a script's name, a goal or a subcommand."""
    program = command.program
    calls = script_calls(command)
    if calls:
        return [name for _, name in calls]
    if program in _TOOLS_WITH_GOALS:
        return [word.rpartition(":")[2] for word in operands if "/" not in word and "=" not in word]
    if program in _TOOLS:
        return operands[:1]
    if program in _INTERPRETERS and operands and not split_arguments(command.words[1:], stop=True).options:
        script = operands[0].rpartition("/")[2]
        return operands[1:2] if script in ("artisan", "manage.py", "setup.py") else [script]
    is_own_script = program.endswith(".sh") or ("/" in command.words[0] and not command.words[0].startswith("/"))
    return [program] if is_own_script else []


def _named(names: list[str]) -> set[str]:
    """Return the kinds that names such as `test:unit`, `lint-fix` and `spotlessCheck` tell of."""
    words = [word.lower() for name in names for word in re.findall(_NAME_PART, name)]
    if not {"clean", "dev", "install", "serve", "setup", "watch"}.isdisjoint(words) and len(names) == 1:
        return set()
    return {_KIND_OF_WORD[word] for word in words if word in _KIND_OF_WORD}
