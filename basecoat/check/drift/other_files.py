"""Instructions that hosts read and basecoat does not serve: other tools' rules, commands, and `@` imports."""

import posixpath
import re
from collections.abc import Container, Mapping

from basecoat import markdown
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.present import Present
from basecoat.library import sources

COMMANDS = (".claude/commands/", ".cursor/commands/", ".github/prompts/")
_RULES = (*sources.OTHER_RULE_FILES, *sources.OTHER_RULE_FOLDERS)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")
_PLAIN_FILE = "100"  # The start of the mode of what is neither a link nor a submodule.


def read(git: Git, importers: Mapping[str, str], *, served: Container[str]) -> dict[str, str]:
    """Return the text of each such file that git tracks and that is not `served`, given the folder rules' texts."""
    imported = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        for path, text in importers.items()
        for name in _IMPORT.findall(markdown.without_code(text))
    }
    pages = sorted(
        path for path in imported if sources.form(path) in (None, "doc") and not path.startswith(("../", "/"))
    )
    listed = git.ask("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *COMMANDS, *_RULES, *pages)
    paths = [entry.partition("\t")[2] for entry in listed.split("\0") if entry.startswith(_PLAIN_FILE)]
    present = Present(git)
    return {path: present.text(path) for path in paths if path not in served and path.endswith((".md", "rules"))}
