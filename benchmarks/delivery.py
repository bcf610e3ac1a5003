"""Whether the rules that real commits need reach the agent after `adopt --move`, and at what cost.

    BASECOAT_TEST_DATA=FOLDER python -m benchmarks.delivery [--only NAME] [--plans FOLDER] [--misses]

Each repository of delivery/dev.tar.gz has its instruction file, its paths, and commits as tasks with the rules that
they need. `--plans` holds a NAME.yaml for `adopt --apply` for each repository that is to be played.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from basecoat.cli import output
from basecoat.library import frontmatter
from basecoat.model import tokens

Record = dict[str, Any]

# Other files for agents would be empty here, and would hide the real ones.
_LEFT_OUT = re.compile(
    r'^"|(^|/)(\.(claude|cursor|codex|gemini|mcp)\b|(AGENTS|CLAUDE|GEMINI|[\w.-]*instructions)\.md$)'
)
_SHARES = {
    "in time": ("in_time", "needs"),
    "by the end": ("by_the_end", "needs"),
    "always kept": ("always_kept", "always"),
    "tokens": ("tokens", "whole"),
    "breaks stopped": ("wrong_stopped", "wrong"),
    "promoted right": ("promoted_right", "promoted"),
}


class Project:
    """A scratch repository with the source's paths and instructions, whose hooks run as Claude Code runs them."""

    def __init__(self, source: Path, scratch: Path) -> None:
        self.root = scratch / "project"
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "BASECOAT_HOME": str(scratch / "basecoat"),
            "BASECOAT_BACKGROUND": "false",
            "CLAUDE_PROJECT_DIR": str(self.root),
        }
        self.file = "CLAUDE.md" if (source / "files/CLAUDE.md").exists() else "AGENTS.md"
        for path in (source / "tree.txt").read_text("utf-8").split("\n"):
            if path and not _LEFT_OUT.search(path):
                self.write(path, "")
        parts = sorted((file for file in (source / "files").rglob("*") if file.is_file()), reverse=True)
        self.write(self.file, "\n".join(file.read_text("utf-8") for file in parts))
        self.whole = tokens(self.always_on())
        self.run("git init -q -b main && git config user.name Dev && git config user.email dev@example.com")
        self.run("git add -A && git commit -qm Start")

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, "utf-8")

    def run(self, command: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.root, env=self.env, input=stdin.encode(), capture_output=True
        )
        if done.returncode:
            sys.exit(f"`{command}` failed: {done.stderr.decode()[-400:]}")
        return done.stdout.decode()

    def always_on(self) -> str:
        """What Claude Code loads by itself: the instruction files, their imports, and the rules without paths."""
        waiting = [self.root / "CLAUDE.md", self.root / "AGENTS.md"]
        texts: dict[Path, str] = {}
        while waiting:
            file = waiting.pop(0).resolve()
            if file not in texts and file.is_file():
                texts[file] = file.read_text("utf-8")
                waiting += [file.parent / name for name in re.findall(r"(?m)(?:^| )@([\w./-]+\.md)", texts[file])]
        return "\n".join([*texts.values(), *(body for globs, body in self._own_rules() if not globs)])

    def play(self, task: Record) -> tuple[list[str], set[int]]:
        """Return the instructions in context before each step and at the end, and the steps that were stopped."""
        hook = partial(self._hook, session=task["id"])
        context = self.always_on() + hook("SessionStart", source="startup")[0]
        context += hook("UserPromptSubmit", prompt=task["prompt"])[0]
        for step in task["steps"]:
            if step["tool"] == "Edit":
                self.write(step["path"], step.get("old", ""))
        seen, stops = [], set()
        for number, step in enumerate(task["steps"]):
            call = {"tool_name": step["tool"], "tool_input": self._input(step), "tool_use_id": f"{task['id']}-{number}"}
            before, is_stopped = hook("PreToolUse", **call)
            # Text from before a tool arrives with the tool's result, unless the tool is stopped.
            seen.append(context + before if is_stopped else context)
            if is_stopped:
                stops.add(number)
            if "new" in step:
                self.write(step["path"], step["new"])
            context += before + hook("PostToolUse", tool_response={"stdout": "", "stderr": ""}, **call)[0]
            if step["tool"] in ("Read", "Write"):
                context += self._rules_for(step["path"], context)
        context += hook("Stop", stop_hook_active=False, last_assistant_message="Done.")[0]
        hook("SessionEnd", reason="other")
        return [*seen, context], stops

    def _input(self, step: Record) -> Record:
        if step["tool"] == "Bash":
            return {"command": step["command"]}
        texts = {
            "Edit": {"old_string": step.get("old", ""), "new_string": step.get("new", "")},
            "Write": {"content": step.get("new", "")},
        }
        return {"file_path": str(self.root / step["path"]), **texts.get(step["tool"], {})}

    def _hook(self, event: str, session: str, **fields: Any) -> tuple[str, bool]:
        """Return the text that the registered hooks give the model, and whether they stopped the tool."""
        payload = {"session_id": session, "cwd": str(self.root), "hook_event_name": event, "transcript_path": ""}
        subject = fields.get("tool_name", fields.get("source", ""))
        groups = json.loads((self.root / ".claude/settings.json").read_text("utf-8"))["hooks"].get(event, [])
        texts, is_stopped = [], False
        for group in groups:
            if re.search(group.get("matcher", "").removeprefix("*"), subject):
                for hook in group["hooks"]:
                    answer = json.loads(self.run(hook["command"], json.dumps(payload | fields)).strip() or "{}")
                    inner = answer.get("hookSpecificOutput", {})
                    is_stopped |= inner.get("permissionDecision") == "deny"
                    texts += [
                        inner.get("additionalContext"),
                        inner.get("permissionDecisionReason"),
                        answer.get("reason"),
                    ]
        return "\n".join(filter(None, texts)), is_stopped

    def _own_rules(self) -> list[tuple[list[str], str]]:
        """Return the globs and text of each of Claude Code's own rule files."""
        headers = [frontmatter.parse(file.read_text("utf-8")) for file in self.root.glob(".claude/rules/**/*.md")]
        return [(header.data.get("paths") or [], header.body) for header in headers]

    def _rules_for(self, path: str, context: str) -> str:
        def applies(globs: list[str]) -> bool:
            return any(fnmatch(path, glob) or fnmatch(path, glob.replace("**/", "")) for glob in globs)

        return "".join(body for globs, body in self._own_rules() if applies(globs) and body not in context)


def score(source: Path, plans: Path | None) -> tuple[Counter[str], list[str]]:
    """One repository's counts, and the needed rules that never arrived."""
    rules = {rule["id"]: rule for rule in _records(source / "rules.jsonl")}
    tasks, count, missed = _records(source / "tasks.jsonl"), Counter[str](), []
    always = [name for name in rules if rules[name]["always"]]

    def has(text: str, name: str) -> bool:
        return any(_plain(rules[twin]["probe"]) in text for twin in (name, *rules[name].get("same", ())))

    with tempfile.TemporaryDirectory() as scratch:
        project = Project(source, Path(scratch).resolve())
        what = f"--apply {shlex.quote(str(plans / source.name))}.yaml" if plans else f"{project.file} --move"
        project.run(f"basecoat install claude && basecoat adopt {what} --yes")
        for task in tasks:
            contexts, stops = project.play(task)
            seen = list(map(_plain, contexts))
            wrong = {need["step"] for need in task["needs"] if need.get("breaks")}
            wrong.update(step for need in task["needs"] for step in need.get("breaks_at", ()))
            count.update(tasks=1, tokens=round(mean(map(tokens, contexts))), whole=project.whole)
            count.update(wrong=len(wrong), wrong_stopped=len(wrong & stops), other_stops=len(stops - wrong))
            count.update(always=len(always), always_kept=sum(has(seen[0], name) for name in always))
            for need in task["needs"]:
                has_arrived = has(seen[-1], need["rule"])
                count.update(needs=1, in_time=has(seen[need["step"]], need["rule"]), by_the_end=has_arrived)
                if not has_arrived:
                    missed.append(f"{source.name} {task['id']}: {rules[need['rule']]['probe']}")
            project.run("git add -A && git commit -qm Task --allow-empty && basecoat promote")
        useful = {*always, *(need["rule"] for task in tasks for need in task["needs"])}
        for memory in json.loads(project.run("basecoat list --json")):
            if memory["tier"] in ("L0", "L1", "L2"):
                is_needed = any(has(_plain(memory["text"]), name) for name in useful)
                count.update(promoted=1, promoted_right=is_needed)
                if not is_needed:
                    cues = memory["commands"] + memory["triggers"]
                    missed.append(f"{source.name} promoted {memory['id']} {cues}, which no task needed")
    return count, missed


def _records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _row(name: str, count: Counter[str]) -> list[str]:
    shares = [f"{count[part] / count[whole]:.1%}" if count[whole] else "" for part, whole in _SHARES.values()]
    return [name, f"{count['whole'] // count['tasks']:,}", *shares, f"{count['other_stops'] / count['tasks']:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="only the repositories whose names hold this")
    parser.add_argument("--plans", type=lambda path: Path(path).resolve(), help="a folder of edited plans")
    parser.add_argument(
        "--misses", action="store_true", help="list needed rules that never arrived, and idle promotions"
    )
    options = parser.parse_args()
    if "BASECOAT_TEST_DATA" not in os.environ:
        parser.error("set BASECOAT_TEST_DATA to the folder that holds delivery/dev.tar.gz")
    with tempfile.TemporaryDirectory() as unpacked, ThreadPoolExecutor(os.cpu_count()) as pool:
        with tarfile.open(Path(os.environ["BASECOAT_TEST_DATA"], "delivery/dev.tar.gz")) as archive:
            archive.extractall(unpacked, filter="data")
        sources = [source for source in sorted(Path(unpacked).iterdir()) if options.only in source.name]
        if options.plans:
            sources = [source for source in sources if (options.plans / f"{source.name}.yaml").exists()]
        if not sources:
            parser.error("no repository is left to play")
        scores = list(pool.map(partial(score, plans=options.plans), sources))
    rows = [_row(source.name, count) for source, (count, _) in zip(sources, scores, strict=True)]
    rows.append(_row("all", sum((count for count, _ in scores), Counter())))
    output.table(["repository", "file's tokens", *_SHARES, "other stops a task"], rows)
    for _, missed in scores if options.misses else ():
        print(*missed, sep="\n")


if __name__ == "__main__":
    main()
