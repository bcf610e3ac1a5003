"""Collect commands from the syntax tree that tree-sitter's Bash grammar makes of a line."""

import posixpath
import re
import time
from functools import lru_cache
from importlib.machinery import PathFinder
from typing import Any

from tree_sitter import Language, Node, Parser

from basecoat.shell.chains import REDIRECTS, links
from basecoat.shell.command import Command, Redirect, printed, split_arguments, unescaped
from basecoat.shell.wrappers import inner_command, inner_script

MAX_LENGTH = 200_000
MAX_DEPTH = 40
MAX_PIPES = 5_000  # The grammar cannot be interrupted while it mends a broken pipeline.
MAX_SECONDS = 1  # Of processor time. The grammar is quadratic on some broken input.

_CHUNK = 4_096
_MAX_PATH = 1_000
_SEQUENCES = ("program", "subshell", "compound_statement")
_SUBSHELLS = ("command_substitution", "process_substitution", "subshell")
_HERE_DOCUMENT = r"""(?<!<)<<-? ?['"\\]?([A-Za-z_][\w-]*)['"]?"""
_OPERATORS = {"<": "<", ">": ">", ">|": ">", "&>": ">", ">>": ">>", "&>>": ">>"}


def _parser() -> Parser:
    """Return a new parser, since threads cannot share one."""
    return Parser(Language(_grammar()))


@lru_cache(maxsize=1)
def _grammar() -> object:
    """Return the Bash grammar from its compiled module. Importing the package around it would add 7 ms to a hook."""
    package = PathFinder.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders or [])
    if spec is None or spec.loader is None:
        raise ImportError("tree-sitter-bash is not installed")
    binding: Any = spec.loader.create_module(spec)
    spec.loader.exec_module(binding)
    return binding.language()


def _tree(line: str, deadline: float) -> Node | None:
    """Return the root of the syntax tree, or None if parsing goes on past a deadline in processor time."""
    source = line.encode(errors="replace")
    try:
        tree = _parser().parse(
            lambda offset, _: source[offset : offset + _CHUNK],
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:
        return None
    return tree.root_node


def _without_here_documents(script: str) -> str:
    """Return shell text without its here-documents. One that is never closed takes the rest, as it does in a shell."""
    kept = []
    lines = iter(script.split("\n"))
    for line in lines:
        kept.append(re.sub(_HERE_DOCUMENT, "", line))
        for end in re.findall(_HERE_DOCUMENT, line):
            for text in lines:
                if text.lstrip("\t") == end:
                    break
    return "\n".join(kept)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _follows_dash(redirect: Node) -> bool:
    """Return whether a here-document follows a lone `-`, as in `git commit -F - <<EOF`. The grammar loses that word."""
    statement = redirect.parent or redirect
    before = (statement.text or b"")[: redirect.start_byte - statement.start_byte]
    return before.rstrip().endswith(b" -")


class Walker:
    """Collects commands from a syntax tree, and follows what earlier ones change for later ones."""

    def __init__(self) -> None:
        self.found: list[Command] = []
        self.cwd = ""
        self.variables: dict[str, str] = {}
        self.options: frozenset[str] = frozenset()  # Those of `set`: "-e" and "pipefail".
        self.piped: str | None = None
        self.depth = 0
        self.deadline = time.thread_time() + MAX_SECONDS
        self.budget = MAX_LENGTH  # Characters that may still be parsed or substituted.

    def read(self, line: str, *, hidden: bool) -> None:
        """Collect the commands of shell text that has a shell of its own."""
        self.budget -= len(line)
        if self.budget < 0 or line.count("|") > MAX_PIPES:
            return
        # A shell drops NULs too, and the grammar cannot be interrupted among them.
        line = line.replace("\r\n", "\n").replace("\0", "")
        root = _tree(line, self.deadline)
        if root and root.has_error and "<<" in line:
            # The grammar cannot read every here-document, and would take its text for commands.
            root = _tree(_without_here_documents(line), self.deadline)
        if root:
            self.visit(root, hidden=hidden)

    def visit(self, node: Node, *, hidden: bool, redirects: tuple[Node, ...] = ()) -> None:
        """Collect the commands under a node. `redirects` belong to its last command."""
        if self.depth > MAX_DEPTH or time.thread_time() > self.deadline:
            return
        self.depth += 1
        outside = self.cwd, self.options
        if node.type in _SEQUENCES:
            self._chain(node.children, hidden=hidden, redirects=redirects)
        elif node.type in ("list", "pipeline") or (
            node.type == "redirected_statement" and node.child_by_field_name("body")
        ):
            self._chain([node], hidden=hidden, redirects=redirects)
        elif node.type in ("command", "redirected_statement"):
            self._command([*node.named_children, *redirects], hidden=hidden)
        elif node.type == "variable_assignment":
            name, _, value = self._word(node).partition("=")
            self.variables[name] = value
        else:
            for child in node.named_children:
                self.visit(child, hidden=True)
            if redirects:
                self._command(list(redirects), hidden=True)
        if node.type in ("program", "function_definition", *_SUBSHELLS):
            self.cwd, self.options = outside
        self.depth -= 1

    def _chain(self, statements: list[Node], *, hidden: bool, redirects: tuple[Node, ...]) -> None:
        for link in links(statements, redirects):
            count = len(self.found)
            self.visit(link.node, hidden=hidden or link.is_hidden(self.options), redirects=link.redirects)
            self.piped = printed(self.found[-1]) if link.operator == "|" and len(self.found) > count else None

    def _command(self, parts: list[Node], *, hidden: bool) -> None:
        """Record the command that these words, assignments and redirections make up. Without words it is `:`."""
        stdin, self.piped = self.piped, None
        words: list[str] = []
        assignments = []
        files = []
        for part in parts:
            if part.type == "variable_assignment":
                assignments.append(self._word(part))
            elif part.type == "heredoc_redirect":
                stdin = self._here_document(part)
                if words[-1:] != ["-"] and _follows_dash(part):
                    words.append("-")
                parts += [child for child in part.named_children if child.type in REDIRECTS]
                parts += part.children_by_field_name("argument")
            elif part.type == "herestring_redirect":
                stdin = self._word(part.children[-1])
            elif part.type == "file_redirect":
                targets = [self._word(child) for child in part.children_by_field_name("destination")]
                operator = _OPERATORS.get(next((child.type for child in part.children if not child.is_named), ""))
                if operator and targets:
                    files.append(Redirect(operator, targets[0]))
                # The grammar takes the words after `> file` for more destinations.
                words += targets[1:]
            elif part.type in ("command_name", "simple_expansion", "expansion") and _text(part).startswith("$"):
                words += self._word(part).split()
            elif part.type != "comment":
                words.append(self._word(part))
        command = Command(
            words=tuple(words) or (":",),
            before=tuple(assignments),
            cwd=self.cwd,
            redirects=tuple(files),
            stdin=stdin,
            hidden=hidden,
        )
        self._add(command)

    def _add(self, command: Command) -> None:
        """Record a command and those that it runs."""
        for _ in range(MAX_DEPTH):
            self.found.append(command)
            inner = inner_command(command)
            if inner is None:
                break
            command = inner
        script = inner_script(command)
        if script:
            self.read(script, hidden=command.hidden)
        elif command.program in ("cd", "pushd", "popd"):
            folder = next(iter(split_arguments(command.words[1:]).operands), "-")
            self.cwd = posixpath.normpath(posixpath.join(self.cwd, folder))
            if folder == "-" or folder.startswith("~") or len(self.cwd) > _MAX_PATH:
                self.cwd = "$PWD"
        elif command.program == "set":
            arguments = split_arguments(command.words[1:], "-o")
            self.options |= {name for name, _ in arguments.options} | set(arguments.values("-o"))
            if any(word.startswith("+") for word in arguments.operands):
                self.options = frozenset()

    def _here_document(self, node: Node) -> str:
        body = next((child for child in node.children if child.type == "heredoc_body"), None)
        if body is None:
            return ""
        for child in body.named_children:
            # Only `$(...)`: the grammar's reading of backquotes here is not to be trusted.
            if _text(child).startswith("$("):
                self.visit(child, hidden=True)
        return _text(body)

    def _word(self, node: Node) -> str:
        """Return a word's value without its quotes, and collect the commands substituted into it."""
        text = _text(node)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return unescaped(text[2:-1])
        if node.type in _SUBSHELLS:
            return self._substituted(node)
        if node.type in ("simple_expansion", "expansion"):
            self.visit(node, hidden=True)
            value = self.variables.get(text.strip("${}"), text)
            self.budget -= len(value)
            return value if self.budget >= 0 else text
        if node.type == "word":
            return re.sub(r"(?s)\\(\W|^\w)|^\\(?=\w)", r"\1", text) if "\\" in text else text
        if not node.named_child_count or self.depth > MAX_DEPTH:
            return text.strip('"')
        return self._joined(node)

    def _joined(self, node: Node) -> str:
        """Return the value of a word made of parts, with the text that lies between them."""
        source = node.text or b""
        pieces = []
        position = 0
        self.depth += 1
        for child in node.named_children:
            if child.type != "string_content":
                pieces += [_between(source[position : child.start_byte - node.start_byte]), self._word(child)]
                position = child.end_byte - node.start_byte
        self.depth -= 1
        return "".join(pieces) + _between(source[position:])

    def _substituted(self, node: Node) -> str:
        """Return what `$(...)` stands for, if it is one command that prints text shown in the line."""
        count = len(self.found)
        self.visit(node, hidden=True)
        text = printed(self.found[-1]) if len(self.found) == count + 1 else None
        if text is None or node.type != "command_substitution":
            return "$(...)"
        return text.rstrip("\n")


def _between(source: bytes) -> str:
    """Return double-quoted text without its quotes and escapes."""
    text = source.decode(errors="replace")
    if "\\" not in text:
        return text.replace('"', "")
    return re.sub(r'\\([$`"\\])|\\\n|"', r"\1", text)
