"""Writing ejected memories that came from no file into the files that the team's hosts read."""

import glob
import os
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from basecoat import files, hosts
from basecoat.library import citations, frontmatter, globs
from basecoat.model import Memory, line_end, tokens
from basecoat.repo import Repo

_COPILOTS = ("copilot", "vscode")
_OTHERS = [hosts.get(name) for name in hosts.NAMES if name not in _COPILOTS]
_OCCASIONS = {
    "code": "writing code",
    "tests": "writing tests",
    "docs": "writing docs",
    "deps": "changing dependencies",
    "ci": "changing CI",
    "verify": "testing, linting or building",
    "commit": "committing",
    "pr": "opening a pull request",
}


class Homes:
    """Plans the files. `texts` are those to write, and `tokens` is what they add to every request of one host."""

    def __init__(self, repo: Repo, installed: Collection[str], texts: dict[str, str], base: str) -> None:
        self.repo, self.texts, self.base = repo, texts, base
        self.tokens = 0
        self._numbers: Counter[str] = Counter()
        self.others = [host for host in _OTHERS if host.name in installed or _is_present(repo, host)]
        self.has_copilot = (
            any(name in installed for name in _COPILOTS)
            or (repo.root / ".github/copilot-instructions.md").is_file()
            or (repo.root / ".github/instructions").is_dir()
            or not base
            or not self.others
        )

    def add(self, memories: Sequence[Memory]) -> None:
        """Give each memory to every host, as a scoped rule where the host has those."""
        groups: dict[tuple[str, str], list[str]] = {}
        for one in memories:
            scope = globs.portable(one.apply_to) if one.apply_to else "**"
            groups.setdefault((one.subject.partition(":")[0], scope), []).append(bullet(one) + "\n")
        on_disk, root_files = cache(self._on_disk), cache(self._root_files)
        for (domain, scope), bullets in sorted(groups.items()):
            title = domain.replace("-", " ").capitalize()
            if scope == "**":
                self.tokens += tokens("".join(bullets))
            roots = root_files(is_scoped=scope != "**")
            for pattern, header in self._rule_files(domain, scope, roots):
                if new := _missing(bullets, on_disk(pattern.format("*"))):
                    self._create(pattern, f"{header}# {title}\n\n{new}")
            heading = title if scope == "**" else f"{title} (only for `{scope}`)"
            for path in roots:
                if new := _missing(bullets, on_disk(glob.escape(path))):
                    self.append(path, f"## {heading}\n\n{new}")

    def append(self, path: str, section: str) -> None:
        """Add a section to a file, unless a run that was interrupted has."""
        file = self.repo.root / path
        text = self.texts[path] if path in self.texts else files.read_or_empty(file)
        newline = line_end(text)
        section = section.replace("\n", newline)
        if section in text:
            return
        if text:
            text += newline if text.endswith("\n") else newline * 2
        self.texts[path] = text + section

    def _on_disk(self, pattern: str) -> str:
        """Return the text of all the files that match a glob."""
        found = (file for file in self.repo.root.glob(pattern) if file.is_file())
        return "\n".join(file.read_text("utf-8", errors="replace") for file in found)

    def _root_files(self, *, is_scoped: bool) -> list[str]:
        """Return the files at the root, each once. Claude Code's and Gemini's often only lead to AGENTS.md."""
        names = {_root_file(host) for host in self.others if not (is_scoped and _has_rule_files(host))}
        found = {"AGENTS.md" if self._imports_agents(name) else name for name in names}
        root = self.repo.root
        return sorted({files.inside(root, name).resolve().relative_to(root).as_posix() for name in found})

    def _imports_agents(self, name: str) -> bool:
        file = self.repo.root / name
        return file.is_file() and any(word in ("@AGENTS.md", "@./AGENTS.md") for word in files.read_text(file).split())

    def _rule_files(self, domain: str, scope: str, roots: list[str]) -> Iterator[tuple[str, str]]:
        """Yield each host's own file, with `{}` for a number, and its header. Copilot also reads AGENTS.md."""
        name = f"team-{domain}{{}}"
        for host in self.others:
            if scope != "**" and _has_rule_files(host):
                header = "\n".join(["---", *host.rule_header(scope, ""), "---", ""])
                yield f"{host.rules}{name}{host.rule_suffix}", header
        if self.has_copilot and "AGENTS.md" not in roots:
            keys = {"applyTo": scope}
            if any(host.name == "claude" for host in self.others):
                keys["excludeAgent"] = "cloud-agent"  # Only its code review does not read Claude Code's files.
            yield f"{self.base}instructions/{name}.instructions.md", frontmatter.render(keys, "")

    def _create(self, pattern: str, text: str) -> None:
        """Plan a new file, under the first name that is free."""
        while True:
            self._numbers[pattern] += 1
            number = self._numbers[pattern]
            path = pattern.format(f"-{number}" if number > 1 else "")
            if path not in self.texts and not os.path.lexists(files.inside(self.repo.root, path)):
                self.texts[path] = text
                return


def _missing(bullets: list[str], written: str) -> str:
    """Return the bullets that a text lacks. A run that was interrupted may have written some."""
    return "".join(one for one in bullets if f"\n{one}" not in written)


def _root_file(host: hosts.Host) -> str:
    return host.root_files[0] if host.root_files else "AGENTS.md"


def _has_rule_files(host: hosts.Host) -> bool:
    return host.rules.endswith("/")


def _is_present(repo: Repo, host: hosts.Host) -> bool:
    """Return whether the repository has a host's own file. Many read AGENTS.md, so those are told by their rules."""
    own = host.rules if _root_file(host) == "AGENTS.md" else _root_file(host)
    return (repo.root / own).is_dir() if own.endswith("/") else (repo.root / own).is_file()


def bullet(memory: Memory) -> str:
    """Return a memory as an item of a list, after the occasion that its cues name."""
    occasions = [_OCCASIONS[moment] for moment in memory.when if moment in _OCCASIONS]
    occasions += [f"running `{command}`" for command in memory.commands]
    places = list(map(citations.place_of, memory.citations))
    text = memory.text
    gap = "\n\n" if "\n" in text else " "
    if occasions and "start" not in memory.when:
        text = f"When {', or '.join(occasions)}:{gap}{text}"
    if places:
        text += f"{gap}(See {', '.join(places)}.)"
    return "- " + textwrap.indent(text, "  ").removeprefix("  ")
