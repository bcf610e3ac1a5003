"""Drift on real repositories: what is found today, and how much of a known drift is found.

    python -m benchmarks.drift findings CLONE...   every finding as a line of JSON, to be labelled
    python -m benchmarks.drift recall CLONE...     old instruction files against today's code
    python -m benchmarks.drift conflicts CLONE...  every contradiction, to be labelled

Give it scratch clones with full history: `recall` rewrites their instruction files for a moment. With
`--ctxlint PROGRAM`, that linter's path and command checks are measured instead.

The known drift is worked out here, without basecoat's code: a name in backticks or a link that was a path, a script or
a word of the code when the old file was written, and is not today.
"""

import argparse
import json
import posixpath
import re
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

from basecoat import Workspace

MAIN_FILES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
AGES = (0.0, 0.33, 0.66)
"""Which versions of a file are taken, from its first to its latest."""
MANIFESTS = {
    "npm run": ("*package.json", '"{}" *:'),
    "pnpm run": ("*package.json", '"{}" *:'),
    "bun run": ("*package.json", '"{}" *:'),
    "pnpm": ("*package.json", '"{}" *: *"[a-z]+ '),
    "make": ("*Makefile", "^{}:"),
    "just": ("*ustfile", "^{}( .*)?:"),
    "mise run": ("*mise.toml", r'^\[tasks\."?{}"?\]'),
}


def git(clone, *args):
    return subprocess.run(["git", *args], cwd=clone, capture_output=True, text=True, errors="replace").stdout


def ours(clone, kind="drift"):
    problems = Workspace(clone).check()["problems"]
    return [(one["path"], one["line"], one["message"]) for one in problems if one["kind"] == kind and one["line"]]


def ctxlint(program, clone):
    command = [program, "--checks", "paths,commands", "--format", "json"]
    report = json.loads(subprocess.run(command, cwd=clone, capture_output=True, text=True).stdout)
    return [(file["path"], issue["line"], issue["message"]) for file in report["files"] for issue in file["issues"]]


def paths_at(clone, commit):
    return set(git(clone, "ls-tree", "-rtz", "--name-only", commit).split("\0"))


def words_at(clone, commit, words):
    patterns = [part for word in words for part in ("-e", word)]
    not_code = [f":(exclude,icase){glob}" for glob in ("*.md", "*.mdc", "*.mdx", "*changelog*")]
    return set(git(clone, "grep", "-IohwF", *patterns, commit, "--", *not_code).split()) if words else set()


def known_drift(clone, commit, text):
    """Return the kind and the name of everything in an old text that held at its commit and does not today."""
    spans = re.findall(r"`([^`\n]+)`", text)
    named = {posixpath.normpath(name) for name in spans + re.findall(r"\]\(([^)#\s]+)", text)}
    gone = (named & paths_at(clone, commit)) - paths_at(clone, "HEAD")
    known = {("path", path) for path in gone}
    for runner, name in set(re.findall(rf"(?m)(?:^|`)({'|'.join(MANIFESTS)}) ([\w:-]+)", text)):
        glob, pattern = MANIFESTS[runner]
        then, now = (git(clone, "grep", "-lE", pattern.format(name), at, "--", glob) for at in (commit, "HEAD"))
        if then and not now:
            known.add(("script", name))
    symbols = {span.removesuffix("()") for span in spans if re.fullmatch(r"\w*([a-z][A-Z]|\w_\w)\w*(\(\))?", span)}
    missing = symbols - words_at(clone, "HEAD", symbols)
    return known | {("symbol", name) for name in words_at(clone, commit, missing)}


def recall(clone, check):
    """Return, for each known drift in the old versions of a clone's main file, whether it was found."""
    real = [path for path in MAIN_FILES if (clone / path).is_file() and not (clone / path).is_symlink()]
    found = {}
    for path in sorted(real, key=lambda path: -(clone / path).stat().st_size)[:1]:
        commits = git(clone, "log", "--reverse", "--format=%H", "--diff-filter=AM", "--", path).split()
        today = (clone / path).read_bytes()
        for commit in dict.fromkeys(commits[int(age * len(commits))] for age in AGES):
            text = git(clone, "show", f"{commit}:{path}")
            known = known_drift(clone, commit, text) - found.keys()
            if not known:
                continue
            try:
                (clone / path).write_text(text)
                said = " ".join(message for where, _, message in check(clone) if where == path)
            finally:
                (clone / path).write_bytes(today)
            found |= {(kind, name): name in said for kind, name in known}
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("findings", "recall", "conflicts"))
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--ctxlint", metavar="PROGRAM")
    parser.add_argument("--misses", action="store_true", help="list the known drift that was not found")
    options = parser.parse_args()
    check = (lambda clone: ctxlint(options.ctxlint, clone)) if options.ctxlint else ours
    if options.measure == "conflicts":
        check = partial(ours, kind="conflict")
    known, hits = Counter(), Counter()
    for clone in map(Path.resolve, options.clones):
        if options.measure != "recall":
            for path, line, message in check(clone):
                text = (clone / path).read_text().split("\n")[line - 1]
                print(json.dumps({"clone": clone.name, "path": path, "line": line, "message": message, "text": text}))
            continue
        for (kind, name), is_found in recall(clone, check).items():
            known[kind] += 1
            hits[kind] += is_found
            if options.misses and not is_found:
                print("missed", clone.name, kind, name)
    for kind, count in sorted(known.items()):
        print(f"{kind}: {hits[kind]} of {count} ({hits[kind] / count:.0%})")


if __name__ == "__main__":
    main()
