"""Steps that solved a task, as a SKILL.md file."""

import os

from basecoat import files, safety, templating
from basecoat.errors import BasecoatError
from basecoat.library import frontmatter, memory
from basecoat.repo import Repo

_FOLDERS = ("skills", ".github/skills", ".claude/skills")


def draft(steps: list[str]) -> str:
    """Return the text of a skill that runs these commands."""
    names = [word for step in steps for word in step.split()[:3] if word.isalpha() and word.isascii()]
    name = memory.slug(" ".join(list(dict.fromkeys(names))[:6])) or "solved-path"
    description = f"Steps that end with `{steps[-1]}` passing. Use when a change needs `{steps[0]}`."
    return frontmatter.render({"name": name, "description": description}, templating.render("skill.md.j2", steps=steps))


def write(repo: Repo, text: str) -> str:
    """Save a skill where the repository keeps those, and return its path. An existing skill is never replaced."""
    safety.require_safe(text, "the skill", shared=True)
    header = frontmatter.parse(text).data
    name = memory.slug(str(header.get("name") or ""))
    if not memory.is_name(name) or not header.get("description"):
        raise BasecoatError("a skill needs a header with a `name` and a `description`; start from the draft")
    default = ".claude/skills" if (repo.root / ".claude").is_dir() else ".github/skills"
    folder = next((folder for folder in _FOLDERS if (repo.root / folder).is_dir()), default)
    path = f"{folder}/{name}/SKILL.md"
    file = files.inside(repo.root, path)
    if os.path.lexists(file):
        raise BasecoatError(f"{path} already exists; edit the draft and give it another `name`")
    files.write_atomic(file, text.rstrip() + "\n")
    return path
