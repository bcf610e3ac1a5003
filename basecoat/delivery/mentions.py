"""What a piece of Markdown names: paths, commands and identifiers. None of this depends on its language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat import markdown
from basecoat.delivery.evidence import Evidence
from basecoat.shell import parse, purposes
from basecoat.shell.command import Command

_SPAN = re.compile(r"(?<!`)(`{1,2})([^`]{1,300})\1")
_COMMENT = re.compile(r"(?m)(?:^|\s)# (.*)")
_URL = re.compile(r"\w{2,10}://[^\s)>]+")
_PATH = re.compile(r"(?:[A-Za-z0-9_.*@/-]|<[\w-]{1,30}>|\{[\w,-]{1,60}\})+")
_EMPHASIS = re.compile(r"\*\*|\*(\w+)\*")
_IDENTIFIER = re.compile(r"(?a)\b(?:[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+|[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+)\b")
_CODE_SPAN = re.compile(r"\w\(|::|=>|->|^[@#.]\w|^\w+\.\w+|\w<\w|\w\[|[a-z][A-Z]|[a-z]_[a-z]|^[A-Z][a-z]+$| = |;$")
_SHELLS = ("bash", "cmd", "console", "fish", "powershell", "ps1", "pwsh", "sh", "shell", "terminal", "zsh")
_NOT_CODE = ("", "ascii", "diff", "markdown", "md", "mermaid", "plain", "plaintext", "text", "tree", "txt")
_SETTINGS = ("env", "ini", "json", "jsonc", "properties", "toml", "xml", "yaml", "yml")
_TOOLS = frozenset(
    """
    adb alembic ansible apt apt-get aws az bazel brew bun bundle bunx cargo composer conda dart deno docker
    docker-compose dotnet fastlane flutter gcloud gem gh git glab go gradle hatch helm jj just kubectl make mise mix mvn
    nix node npm npx pdm php pip pipx pixi pnpm pod podman poe poetry prisma psql python rails rake ruby rustup sbt ssh
    swift task terraform tmux turbo uv uvx xcodebuild xcrun yarn
    """.split()  # noqa: SIM905
)
_EVERYDAY = frozenset(
    """
    : awk bash cat cd chmod cp curl do done echo else env exit export fi find for grep head if jq ls mkdir move mv open
    printf pwd rg rm sed set sh sleep sort source sudo tail tee test then touch wc which xargs
    """.split()  # noqa: SIM905
)
_NEEDS_SCRIPT = ("bash", "node", "php", "python", "ruby", "sh")
_TWO_WORDS = ("artisan", "compose", "exec", "issue", "manage.py", "pr", "release", "run")
_MAX_COMMANDS = 200


class Mentions(NamedTuple):
    """`prose` is the text outside code blocks, and `comments` are those in blocks of shell.

    `commands` has each command's phrase with its kinds, such as test or commit.
    """

    prose: str
    comments: str
    globs: tuple[str, ...]
    commands: dict[str, set[str]]
    identifiers: tuple[str, ...]
    shows_code: bool


def find(text: str, evidence: Evidence) -> Mentions:
    """Return all that a text names. A path counts only if the repository has it."""
    fences = markdown.code_blocks(text)
    prose = _URL.sub("", markdown.without_blocks(text))
    spans = [" ".join(span.split()) for _, span in _SPAN.findall(prose)]
    commands: dict[str, set[str]] = {}
    names = []
    for line, is_shell in _lines(spans, fences)[:_MAX_COMMANDS]:
        found = dict(_commands(line, evidence, is_shell=is_shell))
        commands |= found
        if not found and not is_shell:
            names.append(line)
    drawings = [body for language, body in fences if language in _NOT_CODE]
    paths = dict(_paths([_SPAN.sub(" ", prose), *names, *drawings], evidence))
    code = [span for span in spans if span in names and span not in paths and "/" not in span]
    identifiers = dict.fromkeys(name for span in code for name in _IDENTIFIER.findall(span))
    has_listing = any(language not in (*_SHELLS, *_NOT_CODE, *_SETTINGS) for language, _ in fences)
    comments = [said for language, body in fences if language in _SHELLS for said in _COMMENT.findall(body)]
    return Mentions(
        prose=prose,
        comments="".join(f"\n{said}" for said in comments),
        globs=tuple(dict.fromkeys(paths.values())),
        commands=commands,
        identifiers=tuple(identifiers),
        shows_code=has_listing or any(map(_CODE_SPAN.search, code)),
    )


def _lines(spans: list[str], fences: list[tuple[str, str]]) -> list[tuple[str, bool]]:
    """Return what may be a command, each with whether it is marked as one."""
    lines = [(span, False) for span in spans]
    for language, body in fences:
        if language in ("", *_SHELLS):
            joined = body.replace("\\\n", " ").split("\n")
            lines += [(line.strip().removeprefix("$ "), bool(language)) for line in joined if line.strip()]
    return lines


def _commands(line: str, evidence: Evidence, *, is_shell: bool) -> Iterator[tuple[str, set[str]]]:
    """Return the phrase and kinds of each command in a line."""
    if not re.match(r"[\w./(-]", line) or re.match(r"[\w.]+\(", line):
        return
    found = parse.commands(re.sub(r"<([\w -]+)>", "$x", line))
    for at, command in enumerate(found):
        is_wrapper = at + 1 < len(found) and len(found[at + 1].before) > len(command.before)
        kinds = purposes.kinds_of(command, evidence.scripts)
        is_script = _is_script(command, evidence)
        is_tool = command.program in _TOOLS and len(command.words) > 1
        is_known = is_shell or is_tool or is_script or (bool(kinds) and "/" not in line.split()[0].lstrip("./"))
        if is_wrapper or not (is_known or (kinds and " " in line)):
            continue
        if phrase := _phrase(command):
            yield phrase, kinds


def _is_script(command: Command, evidence: Evidence) -> bool:
    """Return whether a command runs a file by its path. A bare `./utils` that names no file is an import."""
    path = command.words[0]
    if not path.startswith("./") or path.endswith("/"):
        return False
    return len(command.words) > 1 or evidence.glob_of(path) is not None


def _phrase(command: Command) -> str:
    """Return the words that tell a command from others of its program, such as `npm run dev`."""
    program = command.program
    if not re.fullmatch(r"[a-z][\w.+-]+", program) or program in _EVERYDAY:
        return ""
    words = [program]
    if program in _TOOLS or program in _NEEDS_SCRIPT:
        for operand in command.words[1:3]:
            if not re.fullmatch(r"[A-Za-z.][\w./:-]*", operand):
                break
            words.append(operand)
            if operand not in _TWO_WORDS:
                break
        if len(words) == 1 and program in (*_NEEDS_SCRIPT, "git"):
            return ""
    return " ".join(words)


def _paths(texts: list[str], evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Return each name that is written as a path, with its glob."""
    for text in texts:
        unmarked = _EMPHASIS.sub(r" \1 ", text) if " " in text else text
        for word in dict.fromkeys(_PATH.findall(unmarked)):
            name = word.rstrip(".") if " " in text else word
            is_file_name = bool(re.search(r"\w\.\w|^[.*]+\w|^(?:Docker|Make|Just|Gem|Rake)file$", name))
            # `/review` is a slash command or a route, even where a folder has that name.
            glob = evidence.glob_of(name) if "/" in name[1:] or is_file_name else None
            if glob:
                yield word, glob
