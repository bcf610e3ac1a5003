"""Match a phrase such as "npm install" against commands, however they spell it."""

import posixpath
from functools import lru_cache

from basecoat.shell.command import Arguments, Command, program_name, split_arguments
from basecoat.shell.parse import commands

JS_MANAGERS = ("bun", "npm", "pnpm", "yarn")

_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`;&|()<>{}=", " "))
_JS = "--cwd --dir --filter --loglevel --prefix --registry --reporter -C -F"

# Programs whose first operand is a subcommand, each with its options that take a value.
_SUBCOMMANDS = {
    "apt": "-o -t",
    "apt-get": "-o -t",
    "brew": "",
    "bun": _JS,
    "bundle": "",
    "cargo": "-C -Z -j -p --color --config --features --manifest-path --package",
    "composer": "-d --working-dir",
    "conda": "-c -n",
    "deno": "",
    "docker": "-H --context --env-file --file --host --profile --project-name",
    "dotnet": "",
    "gh": "-R -b -t --body --repo --title",
    "git": "-C -F -c -m --author --file --git-dir --grep --message --work-tree",
    "go": "-C",
    "helm": "-n --kube-context --kubeconfig --namespace",
    "kubectl": "-n -s --as --cluster --context --kubeconfig --namespace --server --user",
    "npm": f"{_JS} --cache --userconfig --workspace -w",
    "pip": "-r --cache-dir --log --proxy --python --retries --timeout",
    "pnpm": _JS,
    "poetry": "-C -P --directory --project",
    "swift": "",
    "terraform": "",
    "uv": "--cache-dir --color --config-file --directory --project",
    "yarn": _JS,
}
_VALUED = _SUBCOMMANDS | {
    "gradle": "-p -x --exclude-task --project-dir --tests",
    "just": "-d -f --justfile --working-directory",
    "make": "-C -f --directory --file",
    "mvn": "-f -pl",
    "pytest": "-k -m",
    "task": "-d -t --dir --taskfile",
}
_JS_SHORT = {
    "i": "install",
    "rm": "remove",
    "run-script": "run",
    "t": "test",
    "un": "remove",
    "uninstall": "remove",
    "up": "update",
}
_SHORT_SUBCOMMANDS = {
    "bun": _JS_SHORT | {"a": "add"},
    "bundle": {"i": "install"},
    "cargo": {"b": "build", "c": "check", "d": "doc", "r": "run", "rm": "remove", "t": "test"},
    "composer": {"i": "install", "run-script": "run", "u": "update", "upgrade": "update"},
    "npm": _JS_SHORT | {"add": "install", "clean-install": "ci", "in": "install", "r": "remove", "upgrade": "update"},
    "pnpm": _JS_SHORT | {"upgrade": "update"},
    "rails": {"c": "console", "g": "generate", "s": "server", "t": "test"},
}
_RESPELLED = {word for table in _SHORT_SUBCOMMANDS.values() for pair in table.items() for word in pair}
_SHORT_OPTIONS = {
    "bun add": {"-d": "--dev", "-g": "--global"},
    "docker compose": {"-d": "--detach", "-v": "--volumes"},
    "git add": {"-A": "--all", "-f": "--force", "-u": "--update"},
    "git branch": {"-d": "--delete", "-f": "--force"},
    "git checkout": {"-f": "--force"},
    "git clean": {"-f": "--force"},
    "git commit": {"-a": "--all", "-n": "--no-verify", "-s": "--signoff"},
    "git push": {"-d": "--delete", "-f": "--force"},
    "git rebase": {"-i": "--interactive"},
    "npm install": {"-D": "--save-dev", "-g": "--global"},
    "pip install": {"-U": "--upgrade", "-e": "--editable"},
    "pnpm add": {"-D": "--save-dev", "-g": "--global", "-w": "--workspace-root"},
    "rm": {"-R": "--recursive", "-f": "--force", "-r": "--recursive"},
    "yarn add": {"-D": "--dev"},
}


def may_hold(phrase: str, line: str) -> bool:
    """Return whether a line has the words that a match needs. If not, there is no need to load the parser."""
    first, *rest = words_in(phrase) or [""]
    if "=" in phrase.partition(" ")[0]:
        return first in line
    program = program_name(first)
    words = words_in(line)
    if not any(program_name(word) == program for word in words):
        return False
    if program in _SUBCOMMANDS and program not in (*_SHORT_SUBCOMMANDS, "yarn") and rest and rest[0].isalpha():
        return rest[0] in words
    return True


def fixed_words(phrase: str) -> list[str]:
    """Return the words, besides its program, that every match of a phrase has in this very spelling."""
    words = [word for word in phrase.split() if "=" not in word][1:]
    return [
        word
        for word in words
        if word[0].isalnum() and word[-1].isalnum() and "\\" not in word and word not in _RESPELLED
    ]


def words_in(line: str) -> list[str]:
    """Return a line's words, split at blanks and at the shell's punctuation, without parsing it."""
    return line.translate(_PUNCTUATION).split()


def matches(phrase: str, command: Command) -> bool:
    """Return whether a command is the phrase's program, with its words in order and its options anywhere."""
    wanted = phrase_command(phrase)
    if wanted is None:
        return False
    if wanted.words[1:] and command.program in ("bun", "pnpm", "yarn") and command.words[1:2] == wanted.words[:1]:
        command = command._replace(words=command.words[1:])  # These run a dependency's program by its name.
    if not _same_program(wanted, command):
        return False
    if not set(wanted.before) <= set(command.before):
        return False
    needs, given = arguments_of(wanted), arguments_of(command)
    if given.has("--help") and not needs.has("--help"):
        return False
    if command.program in ("bundle", "yarn") and not given.operands and not given.has("--version", "-v"):
        given.operands.append("install")
    if needs.operands and command.program in _SUBCOMMANDS and needs.operands[:1] != given.operands[:1]:
        return False
    for name, value in needs.options:
        if not given.has(name) or (value and value not in given.values(name) + given.operands):
            return False
    # An option that no table knows may have its value behind `=` in one spelling and behind a space in the other.
    values = given.values(*(name for name, value in needs.options if value is None))
    remaining = map(_plain, given.operands)
    return all(word in values or _plain(word) in remaining for word in needs.operands)


def has_word(command: Command, wanted: str) -> bool:
    """Return whether a command, with what stands in front of it, has every word of `wanted`.

    A part of `NAME=value` or of `a,b` counts, as do a program's name and an option's other spelling.
    """
    words = {*command.before, *command.words}
    words |= {part for word in words if " " not in word for part in word.replace("=", ",").split(",")}
    words |= {word.rpartition("/")[2] for word in (*command.before, command.words[0])}
    arguments = arguments_of(command)
    words |= {*arguments.operands, *(name for name, _ in arguments.options)}
    words |= {short for short, long in _short_options(command.program, arguments.operands).items() if long in words}
    return words.issuperset(wanted.split())


@lru_cache(maxsize=1024)
def phrase_command(phrase: str) -> Command | None:
    """Return the command that a phrase stands for, or None if it is empty or is several, as in `a && b`."""
    found = commands(phrase)
    if not found or any(len(command.before) <= len(found[0].before) for command in found[1:]):
        return None
    return found[0]


def arguments_of(command: Command) -> Arguments:
    """Return a command's arguments in one spelling: `npm i -D` as `npm install --save-dev`."""
    program = command.program
    operands, options = split_arguments(command.words[1:], _VALUED.get(program, ""))
    if program == "cargo" and operands and operands[0].startswith("+"):
        del operands[0]
    if program == "yarn" and operands[:1] == ["workspace"] and len(operands) > 2:
        del operands[:2]
    if operands:
        operands[0] = _SHORT_SUBCOMMANDS.get(program, {}).get(operands[0], operands[0])
    if program == "npm" and operands[:1] in (["start"], ["test"]):
        operands.insert(0, "run")
    if program in ("pnpm", "yarn") and operands[:1] == ["run"] and len(operands) > 1:
        del operands[0]
    short = _short_options(program, operands)
    return Arguments(operands, [(short.get(name, name), value) for name, value in options])


def _short_options(program: str, operands: list[str]) -> dict[str, str]:
    return _SHORT_OPTIONS.get(" ".join([program, *operands[:1]])) or _SHORT_OPTIONS.get(program, {})


def _same_program(wanted: Command, command: Command) -> bool:
    """Return whether the programs are the same. `pip` stands for `pip3` too, but `pip3` only for itself."""
    if wanted.program != command.program:
        return False
    # The usual rule is to use the wrapper and not the installed program.
    if any((name in wanted.words[0]) != (name in command.words[0]) for name in ("gradlew", "mvnw")):
        return False
    folder, _, name = posixpath.normpath(wanted.words[0]).rpartition("/")
    if folder and not folder.endswith("bin"):
        # `script/test` is neither `test` nor `other/test`.
        path = posixpath.normpath(posixpath.join(command.cwd, command.words[0]))
        return f"/{path}".endswith(posixpath.join("/", folder, name))
    return not name[-1:].isdigit() or name in command.words[0]


def _plain(word: str) -> str:
    """Return an operand without what does not change the path that it may be."""
    return word.removeprefix("./").rstrip("/") or word[:1]
