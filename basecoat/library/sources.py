"""Which files basecoat reads, and what each one is, judged by its path alone."""

from typing import Literal

from basecoat.repo import MEMORIES, ORG_FOLDER, ORG_HOT_INDEX

Form = Literal[
    "memory", "org-memory", "hot-index", "org-hot-index", "instructions", "folder-rule", "claude-rule", "cursor-rule",
    "agent", "skill", "doc",
]  # fmt: skip

HOT_INDEX = "memory-index.instructions.md"
OVERRIDE = "agents.override.md"
FOLDER_RULES = ("agents.md", OVERRIDE, "claude.md", "gemini.md")
"""The names, in lower case, of the files that speak for their own folder."""
RULE_FORMS = ("instructions", "folder-rule", "claude-rule", "cursor-rule")
"""The forms of the hand-written files that hosts load as instructions."""
OTHER_RULE_FILES = (".clinerules", ".cursorrules", ".windsurfrules")
OTHER_RULE_FOLDERS = (".clinerules/", ".kiro/steering/", ".windsurf/rules/")
"""Other tools' rules. They are not searched, but they can be adopted, and are checked for drift."""
_RULE_FOLDERS = (".claude/rules/", ".cursor/rules/", *OTHER_RULE_FOLDERS)
_FOLDERS = (
    "instructions/", "agents/", ".github/instructions/", ".github/agents/", ".claude/rules/", ".claude/agents/",
    ".cursor/rules/", f"{MEMORIES}/", f"{ORG_FOLDER}/",
)  # fmt: skip


def is_source_folder(folder: str) -> bool:
    """Whether a folder, written with its last `/`, is where we look for files: `docs/`, or one on the way to rules."""
    folder = folder.lower()
    return folder == "docs/" or folder.startswith(_FOLDERS) or any(known.startswith(folder) for known in _FOLDERS)


def org_form(path: str) -> Form | None:
    """Return the form of a file by its path inside an org repository."""
    path = path.lower()
    if path == ORG_HOT_INDEX:
        return "org-hot-index"
    return "org-memory" if path.startswith("memories/") and is_memory_file(path) else None


def is_memory_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.endswith(".md") and not name.startswith(".") and not path.endswith("README.md")


def form(path: str) -> Form | None:
    """Return the form of a file by its repository-relative path, or None if we do not read it."""
    if path.startswith(f"{MEMORIES}/"):
        return "memory" if is_memory_file(path) else None
    lower = path.lower()
    name = lower.rpartition("/")[2]
    if lower.startswith(".cursor/rules/") and name.endswith(".mdc"):
        return "cursor-rule"
    if not name.endswith(".md"):
        return None
    if path.startswith(f"{ORG_FOLDER}/"):
        return org_form(path.removeprefix(f"{ORG_FOLDER}/"))
    if name == "skill.md":
        return "skill"
    if lower.startswith(".claude/rules/"):
        return "claude-rule"
    if lower.startswith((".github/agents/", ".claude/agents/")):
        return None if name == "readme.md" else "agent"
    # A page about agents is often called docs/agents.md, so only the capitals that hosts look for make it a rule.
    is_page = lower.startswith("docs/") and not path[-len(name) : -3].isupper()
    if (name in FOLDER_RULES and not is_page) or lower == ".github/copilot-instructions.md":
        return "folder-rule"
    if lower.startswith(("instructions/", ".github/instructions/")):
        if name == HOT_INDEX:
            return "hot-index"
        return "instructions" if name.endswith(".instructions.md") else "doc"
    if lower.startswith("agents/"):
        return "agent" if name.endswith(".agent.md") else None
    return "doc" if lower.startswith("docs/") else None


def is_instruction_file(path: str) -> bool:
    """Return whether some host loads the file at a repository-relative path. A README is for people."""
    name = path.rpartition("/")[2]
    if name in FOLDER_RULES and name != OVERRIDE:
        return False  # Hosts look for capitals, and a page about an agent is often named so.
    name = name.lower()
    if name == OVERRIDE or name in OTHER_RULE_FILES:
        return True
    if not name.endswith((".md", ".mdc")):
        return False
    is_in_rule_folder = any(f"/{folder}" in f"/{path.lower()}" for folder in _RULE_FOLDERS)
    return form(path) in RULE_FORMS or (is_in_rule_folder and name != "readme.md")
