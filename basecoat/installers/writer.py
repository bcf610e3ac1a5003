"""The setting that says who moves memories."""

from basecoat import files, settings
from basecoat.repo import CONFIG, Repo


def choose(repo: Repo, writer: str) -> list[str]:
    """Set `promote.writer`, and return the files that changed. `local` removes our line, and a file left empty."""
    file = repo.root / CONFIG
    before = files.read_inside(repo.root, CONFIG)
    lines = before.splitlines(keepends=True)
    kept = "".join(line for line in lines if line.rstrip() != "promote.writer: ci")
    if writer == "local" and kept != before:
        if kept:
            files.write_atomic(file, kept)
        else:
            files.remove(file, up_to=repo.root)
    elif writer == "ci" or repo.settings["promote.writer"] == "ci":
        settings.change(file, "promote.writer", writer)
    repo.reload()
    after = files.read_or_empty(file)
    return [CONFIG] if after != before else []
