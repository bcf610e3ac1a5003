"""Which file gets which generated lines. It depends on the repository's files alone, so every machine agrees."""

import json
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from basecoat import safety
from basecoat.catalog import Catalog
from basecoat.library import absent, formatters, lines, sources
from basecoat.library.sources import HOT_INDEX
from basecoat.model import Item, Memory, Problem, one_line
from basecoat.repo import CONFIG, MEMORIES, ORG_HOT_INDEX, Repo
from basecoat.search import tags

AGENTS_MD = "AGENTS.md"
_REGISTRIES = {"": "agents/registry.md", ".github/": ".github/agent-registry.md"}
_OWN_AGENT = "agents/team.agent.md"
_RULE_FILE = r"(instructions/.*|\.github/instructions/memory-.*)\.instructions\.md"
_AGENT_FILE = r"(?i)(\.github/)?agents/.*\.agent\.md"

# The files and folders that compiling reads or writes, in a project and in an org repository.
INPUTS = (
    CONFIG, MEMORIES, AGENTS_MD, "agents", "instructions", ".github/agents", ".github/instructions",
    _REGISTRIES[".github/"], ORG_HOT_INDEX, "memories",
)  # fmt: skip


class Content(NamedTuple):
    """A file's block and promoted invariants, and how the file begins if we have to make it."""

    block: Sequence[str] = ()
    invariants: Sequence[str] = ()
    head: str = ""


class Layout:
    def __init__(self, catalog: Catalog) -> None:
        self.repo = catalog.repo
        self.problems: list[Problem] = []
        self._agent_items = catalog.items(kind="agent", scope="project", mark=[tags.HEAD, tags.INVARIANT])
        known = {item.path for item in self._agent_items} | {path for path, _, _ in catalog.problems()}
        self.agents = sorted(path for path in known if re.fullmatch(_AGENT_FILE, path) and not self._is_link(path))
        kept_on_top = any(path.startswith("agents/") for path in self.agents) or any(
            (self.repo.root / "instructions").rglob("*.instructions.md")
        )
        self.base = "" if kept_on_top else ".github/"

    def places(self) -> list[str]:
        """Every file in which generated text may be."""
        if self.repo.is_org:
            return [ORG_HOT_INDEX]
        root = self.repo.root
        ours = [
            path for base in _REGISTRIES for path in (root / base / "instructions").glob("memory-*.instructions.md")
        ]
        found = {path.relative_to(root).as_posix() for path in ours if not path.is_symlink()}
        return sorted(found.union(self.agents, _REGISTRIES.values(), [AGENTS_MD]))

    def contents(self, memories: Sequence[Memory], made_by_us: set[str]) -> dict[str, Content]:
        rows = [lines.row(memory) for memory in memories if memory.tier in ("L2", "L2s")]
        if self.repo.is_org:
            return {ORG_HOT_INDEX: Content(_block(rows=rows))}
        agents = {path: self._names(path) for path in self.agents if path not in made_by_us}
        invariants = [memory for memory in memories if memory.tier == "L0"]
        general = [memory for memory in invariants if not self._named_agents(memory, agents)]
        always = [lines.bullet(memory) for memory in general]
        scopes: dict[str, list[str]] = {}
        for scope, bullet in sorted((lines.scope(one), lines.bullet(one)) for one in memories if one.tier == "L1"):
            scopes.setdefault(scope, []).append(bullet)
        contents = {self._scope_file(scope): _scoped(scope, bullets) for scope, bullets in scopes.items()}
        contents[self._hot_index()] = _made("hot-index", _block(always, rows=rows))
        if self.repo.settings["compile.agents_md"]:
            contents[AGENTS_MD] = _made("agents-md", _block(always, scopes, rows, name_scopes=True))
        if agents:
            contents[_REGISTRIES[self.base]] = _made("registry", self._registry(made_by_us))
        else:
            contents[self.base + _OWN_AGENT] = self._agent("", general)._replace(head=_made("agent", always).head)
        chosen = {name.lower() for name in self.repo.settings["compile.agents"]}
        for path, names in agents.items():
            own = [memory for memory in invariants if names & {name.lower() for name in memory.agents}]
            contents[path] = self._agent(path, sorted(own + general) if names & chosen or not chosen else own)
        return contents

    def _names(self, path: str) -> set[str]:
        """An agent goes by its `name` and by its file's."""
        stated = {name for item in self._agent_items if item.path == path for name in item.agents}
        return {name.lower() for name in (*stated, path.rpartition("/")[2][: -len(".agent.md")])}

    def _named_agents(self, memory: Memory, agents: dict[str, set[str]]) -> bool:
        named = {name.lower() for name in memory.agents}
        found = any(named & names for names in agents.values())
        if named and not found:
            message = f"names no agent that has an .agent.md file ({', '.join(memory.agents)}), so every agent gets it"
            self.problems.append((memory.path, "warning", message))
        return found

    def _agent(self, path: str, promoted: list[Memory]) -> Content:
        stated = [item for item in self._agent_items if item.path == path and tags.INVARIANT in item.tags]
        block = _block([*self._safe(stated, [item.text for item in stated]), *map(lines.bullet, promoted)])
        return Content(block, [lines.inline(lines.rule(memory)) for memory in promoted])

    def _registry(self, made_by_us: set[str]) -> list[str]:
        heads = [item for item in self._agent_items if tags.HEAD in item.tags and item.path not in made_by_us]
        cues = [one_line(", ".join(head.triggers) or head.summary, 160) for head in heads]
        return self._safe(
            heads, [f"{head.agents[0]}: {cue} (`{head.path}`)" for head, cue in zip(heads, cues, strict=True)]
        )

    def _safe(self, items: list[Item], texts: list[str]) -> list[str]:
        """Bullets for text from headers. Hosts keep that from the model, so nothing unsafe may ride on our copy."""
        bullets = [f"- {lines.inline(text)}" for text in texts]
        findings = {finding.line - 1: finding.label for finding in safety.scan("\n".join(bullets))} if bullets else {}
        for at, label in findings.items():
            self.problems.append(
                (items[at].path, "warning", f"its header holds unsafe text ({label}), which is not compiled")
            )
        return [bullet for at, bullet in enumerate(bullets) if at not in findings]

    def _hot_index(self) -> str:
        paths = [f"{base}instructions/{HOT_INDEX}" for base in (self.base, *_REGISTRIES)]
        return next((path for path in paths if (self.repo.root / path).is_file()), paths[0])

    def _scope_file(self, scope: str) -> str:
        words = re.sub(r"[^a-z0-9]+", "-", scope.lower())[:40].strip("-")
        name = "everywhere" if scope == "**" else f"{words}-{zlib.crc32(scope.encode()):08x}".lstrip("-")
        return f"{self.base}instructions/memory-{name}.instructions.md"

    def _is_link(self, path: str) -> bool:
        return (self.repo.root / path).is_symlink()


def left_out_of_checkout(repo: Repo) -> list[str]:
    """The files that compiling needs and a sparse checkout lacks."""

    def is_needed(path: str) -> bool:
        if repo.is_org:
            return bool(sources.org_form(path))
        if path == AGENTS_MD:
            return bool(repo.settings["compile.agents_md"])
        is_ours = path in (CONFIG, *_REGISTRIES.values()) or sources.form(path) == "memory"
        return is_ours or bool(re.fullmatch(_AGENT_FILE, path) or re.fullmatch(_RULE_FILE, path))

    return [path for path in absent.left_out(repo) if is_needed(path)]


def _block(
    invariants: Sequence[str] = (),
    scopes: dict[str, list[str]] | None = None,
    rows: Sequence[str] = (),
    name_scopes: bool = False,
) -> list[str]:
    if not (invariants or scopes or rows):
        return []
    from basecoat.templating import render

    named = {lines.inline(scope): bullets for scope, bullets in (scopes or {}).items()}
    table = [*lines.TABLE, *rows] if rows else []
    text = render("ladder/block.md.j2", invariants=invariants, scopes=named, rows=table, name_scopes=name_scopes)
    block = text.strip().split("\n")
    if any(map(formatters.is_fragile, block)):
        return [formatters.KEEP_START, *block, "", formatters.KEEP_END]
    return block


def _made(kind: str, block: Sequence[str], **values: str) -> Content:
    if not block:
        return Content()
    from basecoat.templating import render

    return Content(block, head=render("ladder/head.md.j2", kind=kind, **values))


def _scoped(scope: str, bullets: list[str]) -> Content:
    return _made("scope", _block(scopes={scope: bullets}), scope=json.dumps(scope, ensure_ascii=False))
