"""A simple command, and how programs spell their arguments."""

from typing import NamedTuple


class Redirect(NamedTuple):
    """A file that the shell opens for a command."""

    operator: str  # "<", ">" or ">>"
    path: str


class Command(NamedTuple):
    """One program with its arguments. `sudo npm ci` is two: `sudo` with all the words, then `npm`."""

    words: tuple[str, ...]  # Without quotes. What only a running shell could expand keeps its `$`.
    before: tuple[str, ...] = ()  # The `VAR=x` words and the wrappers in front of it.
    runner: str = ""  # The tool that runs it in the project's environment, such as "uv" in `uv run pytest`.
    cwd: str = ""  # Where `cd` has led, from the folder in which the line starts. It may be absolute or hold a `$`.
    redirects: tuple[Redirect, ...] = ()
    stdin: str | None = None  # The text that it is fed, where the line shows it.
    hidden: bool = False  # The line can succeed without this having passed: a pipe, `;` or `|| true` follows.

    @property
    def program(self) -> str:
        """The program's usual name: "pip" for `/usr/bin/pip3`."""
        return program_name(self.words[0])


class Arguments(NamedTuple):
    """A command's arguments, sorted."""

    operands: list[str]
    options: list[tuple[str, str | None]]  # `-am x` is ("-a", None), ("-m", "x") if `-m` takes a value.

    def has(self, *names: str) -> bool:
        """Return whether any of these options is given."""
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        """Return the values given to any of these options."""
        return [value for name, value in self.options if name in names and value is not None]


SAME_PROGRAM = {
    "gmake": "make",
    "gradlew": "gradle",
    "gsed": "sed",
    "mvnw": "mvn",
    "nodejs": "node",
    "py": "python",
    "py.test": "pytest",
    "yarnpkg": "yarn",
}


def program_name(word: str) -> str:
    """Return a program's name without its folder, its Windows ending or its version."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    name = name.partition("@")[0] or name
    unversioned = name.rstrip("0123456789.")
    if unversioned in ("pip", "python"):
        return unversioned
    return SAME_PROGRAM.get(name, name)


def split_arguments(words: tuple[str, ...], valued: str = "", *, stop: bool = False) -> Arguments:
    """Sort arguments into operands and options. `valued` lists the options that take a value.

    With `stop`, everything from the first operand on is an operand, as it is for `sudo`.
    """
    takes_value = valued.split()
    arguments = Arguments([], [])
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments.operands.extend(rest)
        elif not word.startswith("-") or word.partition(" ")[0] == "-":
            arguments.operands.append(word)
            if stop:
                arguments.operands.extend(rest)
        elif word in takes_value:
            arguments.options.append((word, next(rest, "")))
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            arguments.options.append((name, value if equals else None))
        else:
            for position, letter in enumerate(word[1:], start=2):
                if f"-{letter}" in takes_value:
                    arguments.options.append((f"-{letter}", word[position:] or next(rest, "")))
                    break
                arguments.options.append((f"-{letter}", None))
    return arguments


def printed(command: Command) -> str | None:
    """Return the text that `echo`, `printf`, `cat` or `tee` prints, where the line shows it."""
    arguments = list(command.words[1:])
    if command.program == "echo":
        options = arguments.pop(0) if arguments and arguments[0] in ("-e", "-n", "-ne", "-en") else ""
        text = " ".join(arguments)
        return unescaped(text) if "e" in options else text
    if command.program == "printf" and arguments:
        template, *values = arguments
        if template in ("%s", "%s\\n"):
            return "\n".join(values)
        return unescaped(template)
    if command.program == "tee" or (command.program == "cat" and not arguments):
        return command.stdin
    return None


def unescaped(text: str) -> str:
    """Return the text with real line breaks and tabs for their escapes."""
    return text.replace("\\n", "\n").replace("\\t", "\t")
