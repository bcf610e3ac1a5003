"""Which file gets which generated lines. It depends on the repository's files alone, so every machine agrees."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from basecoat import safety
from basecoat.catalog import Catalog
from basecoat.delivery import copies
from basecoat.hosts.instructions import Tree
from basecoat.ladder import generated
from basecoat.ladder.audience import AGENTS_MD, EVIDENCE, PLACES, Audience
from basecoat.ladder.generated import FALLBACK_FOLDER, TOP_FOLDER, Content
from basecoat.library import absent, lines, sources
from basecoat.model import LOADED, Item, Memory, Problem, one_line
from basecoat.repo import CONFIG, MEMORIES, ORG_HOT_INDEX, Repo
from basecoat.search import tags

_REGISTRIES = {"": "agents/registry.md", ".github/": ".github/agent-registry.md"}
_OWN_AGENT = "agents/team.agent.md"
_AGENT_FILE = r"(?i)(\.github/)?agents/.*\.agent\.md"
_FOLDERS = (TOP_FOLDER, *(place for place in PLACES if place.endswith("/")))
_FILES = tuple(place for place in PLACES if not place.endswith("/"))

# The files and folders that compiling reads or writes, in a project and in an org repository.
INPUTS = (
    CONFIG, MEMORIES, "agents", ".github/agents", _REGISTRIES[".github/"], ORG_HOT_INDEX, "memories",
    *EVIDENCE, *(folder.rstrip("/") for folder in _FOLDERS),
)  # fmt: skip


class Layout:
    """Decides which files get generated text. `base` is the folder above the agents' files: ".github/" or the root."""

    def __init__(self, catalog: Catalog) -> None:
        self.repo = catalog.repo
        self.audience = Audience(self.repo)
        self.problems: list[Problem] = []
        self._agent_items = catalog.items(kind="agent", scope="project", mark=[tags.HEAD, tags.INVARIANT])
        known = {item.path for item in self._agent_items} | {path for path, _, _ in catalog.problems()}
        agents = [path for path in known if re.fullmatch(_AGENT_FILE, path)]
        self.agents = sorted(path for path in agents if not (self.repo.root / path).is_symlink())
        has_top_agents = any(path.startswith("agents/") for path in self.agents)
        uses_top = has_top_agents or any((self.repo.root / TOP_FOLDER).rglob("*.instructions.md"))
        self.base = "" if uses_top else ".github/"

    def places(self) -> list[str]:
        """Return every file in which generated text may be. One that links give several names is listed under one."""
        if self.repo.is_org:
            return [ORG_HOT_INDEX]
        root = self.repo.root
        in_use = self._placed([*self.audience.for_every_request, *self.audience.for_paths])
        by_target: dict[str, str] = {}
        for place in dict.fromkeys([*in_use, *_FILES, *_FOLDERS]):
            target = os.path.realpath(root / place)
            if not place.endswith("/"):
                by_target.setdefault(target, place)
                continue
            for file in root.glob(generated.rule_file(place, "*")):
                if not file.is_symlink():
                    by_target.setdefault(os.path.join(target, file.name), place + file.name)
        return sorted({*by_target.values(), *self.agents, *_REGISTRIES.values()})

    def contents(self, memories: Sequence[Memory], made_by_us: set[str]) -> dict[str, Content]:
        """Return what each file should be given of these memories, by path."""
        if not self.audience.awaits_upgrade:
            return self._contents(memories, made_by_us)
        contents = self._contents([generated.as_first_release(memory) for memory in memories], made_by_us)
        return {
            path: content._replace(block=generated.unprotected(content.block)) for path, content in contents.items()
        }

    def _contents(self, memories: Sequence[Memory], made_by_us: set[str]) -> dict[str, Content]:
        if self.repo.is_org:
            return {ORG_HOT_INDEX: Content(generated.block_of(rows=[lines.row(memory) for memory in memories]))}
        agents = {path: self._names(path) for path in self.agents if path not in made_by_us}
        compiled = [memory for memory in memories if not memory.follows]
        unscoped = [memory for memory in compiled if lines.is_for_every_request(memory)]
        invariants = [memory for memory in unscoped if memory.tier == "L0"]
        general = [memory for memory in invariants if not self._names_an_agent(memory, agents)]
        for_some_agents = set(invariants).difference(general)
        contents = dict(self._rule_files([memory for memory in compiled if memory not in for_some_agents]))
        if agents:
            contents[_REGISTRIES[self.base]] = generated.with_head(generated.REGISTRY_HEAD, self._registry(made_by_us))
        else:
            own_agent = self._agent("", general)
            content = generated.with_head(generated.AGENT_HEAD, own_agent.block)
            contents[self.base + _OWN_AGENT] = content._replace(invariants=own_agent.invariants)
        chosen = {name.lower() for name in self.repo.settings["compile.agents"]}
        for path, names in agents.items():
            own = [memory for memory in invariants if names & {name.lower() for name in memory.agents}]
            gets_general = not chosen or names & chosen
            contents[path] = self._agent(path, sorted(own + general) if gets_general else own)
        return contents

    def _rule_files(self, memories: Sequence[Memory]) -> Iterator[tuple[str, Content]]:
        """Yield the path and content of each file that a host loads by itself."""
        scoped = [memory for memory in memories if generated.is_scoped(memory)]
        always = [
            memory for memory in memories if lines.is_for_every_request(memory) and not generated.is_scoped(memory)
        ]
        # This setting asks for the promoted rules of every scope, each under the globs that it is for.
        promoted = [memory for memory in scoped if memory.tier in LOADED and self.repo.settings["compile.agents_md"]]
        for place in self._placed(self.audience.for_every_request):
            lacking = self._not_held(place, always + promoted if place == AGENTS_MD else always)
            yield from self._for_every_request(place, lacking)
        for folder in self._placed(self.audience.for_paths):
            lacking = self._not_held(folder, scoped)
            if promoted and self.audience.shares_a_reader(folder, AGENTS_MD):
                lacking = [memory for memory in lacking if memory not in promoted]
            yield from generated.scope_files(folder, lacking)
        if self.audience.leaves_out_review(self.audience.for_every_request):
            lacking = self._not_held(FALLBACK_FOLDER, always)
            yield from generated.for_review(self._for_every_request(FALLBACK_FOLDER, lacking))
        if self.audience.leaves_out_review(self.audience.for_paths):
            lacking = [memory for memory in self._not_held(FALLBACK_FOLDER, scoped) if memory not in promoted]
            yield from generated.for_review(generated.scope_files(FALLBACK_FOLDER, lacking))

    def _for_every_request(self, place: str, memories: Sequence[Memory]) -> Iterator[tuple[str, Content]]:
        scoped = [memory for memory in memories if memory.tier == "L1" or generated.is_scoped(memory)]
        others = [memory for memory in memories if memory not in scoped]
        invariants = [lines.bullet(memory) for memory in others if memory.tier == "L0"]
        rows = [lines.row(memory) for memory in others if memory.tier == "L2"]
        if not place.endswith("/"):
            block = generated.block_of(invariants, generated.by_scope(scoped), rows, name_scopes=True)
            yield place, generated.with_head(generated.INSTRUCTIONS_HEAD, block)
            return
        yield from generated.scope_files(place, scoped)
        block = generated.block_of(invariants, rows=rows)
        yield self._hot_index(place), generated.in_folder(place, "**", "The team's most used memories.", block)

    def _placed(self, places: Sequence[str]) -> list[str]:
        """Return the places, with `TOP_FOLDER` for the fallback host's if the repository keeps its files there."""
        if self.base:
            return list(places)
        tree = Tree(self.repo.root)
        others = [place for place in places if place != FALLBACK_FOLDER and tree.real(place) != TOP_FOLDER]
        is_loaded_twice = tree.real(FALLBACK_FOLDER) == TOP_FOLDER and FALLBACK_FOLDER not in places
        return others if is_loaded_twice else [TOP_FOLDER, *others]

    def _not_held(self, place: str, memories: Sequence[Memory]) -> list[Memory]:
        """Return the memories that the readers of a place do not get from an instruction file already."""
        if not memories or self.audience.awaits_upgrade:
            return list(memories)
        instructions = self.audience.hand_written(place)
        return [memory for memory in memories if not _is_held(memory, instructions)]

    def _names(self, path: str) -> set[str]:
        """Return the names that an agent goes by: its `name` and its file's."""
        stated = {name for item in self._agent_items if item.path == path for name in item.agents}
        return {name.lower() for name in (*stated, path.rpartition("/")[2][: -len(".agent.md")])}

    def _names_an_agent(self, memory: Memory, agents: dict[str, set[str]]) -> bool:
        """Return whether a memory is for an agent that has a file. If it names only others, note a warning."""
        named = {name.lower() for name in memory.agents}
        found = any(named & names for names in agents.values())
        if named and not found:
            message = f"names no agent that has an .agent.md file ({', '.join(memory.agents)}), so every agent gets it"
            self.problems.append((memory.path, "warning", message))
        return found

    def _agent(self, path: str, promoted: list[Memory]) -> Content:
        stated = [item for item in self._agent_items if item.path == path and tags.INVARIANT in item.tags]
        block = generated.block_of([*self._safe(stated, [item.text for item in stated]), *map(lines.bullet, promoted)])
        return Content(block, [lines.inline(lines.rule(memory)) for memory in promoted])

    def _registry(self, made_by_us: set[str]) -> list[str]:
        heads = [item for item in self._agent_items if tags.HEAD in item.tags and item.path not in made_by_us]
        cues = [one_line(", ".join(head.triggers) or head.summary, 160) for head in heads]
        entries = [f"{head.agents[0]}: {cue} (`{head.path}`)" for head, cue in zip(heads, cues, strict=True)]
        return self._safe(heads, entries)

    def _safe(self, items: list[Item], texts: list[str]) -> list[str]:
        """Return bullets for text from headers, leaving out what is unsafe. Hosts never show a model the original."""
        bullets = [f"- {lines.inline(text)}" for text in texts]
        findings = {finding.line - 1: finding.label for finding in safety.scan("\n".join(bullets))} if bullets else {}
        for at, label in findings.items():
            message = f"its header holds unsafe text ({label}), which is not compiled"
            self.problems.append((items[at].path, "warning", message))
        return [bullet for at, bullet in enumerate(bullets) if at not in findings]

    def _hot_index(self, folder: str) -> str:
        """Return the path of a folder's hot index. The fallback host's stays in whichever of its two folders it is."""
        twins = (TOP_FOLDER, FALLBACK_FOLDER)
        places = (folder, *twins) if folder in twins else (folder,)
        paths = [generated.rule_file(place, "index") for place in places]
        is_alone = FALLBACK_FOLDER in self.audience.for_every_request
        return next((path for path in paths if is_alone and (self.repo.root / path).is_file()), paths[0])


def left_out_of_checkout(repo: Repo) -> list[str]:
    """Return the files that compiling needs and a sparse checkout lacks."""

    def is_needed(path: str) -> bool:
        if repo.is_org:
            return bool(sources.org_form(path))
        is_ours = path in (CONFIG, *EVIDENCE, *_REGISTRIES.values()) or sources.form(path) == "memory"
        is_generated = any(fnmatchcase(path, generated.rule_file(folder, "*")) for folder in _FOLDERS)
        is_on_top = path.startswith(TOP_FOLDER) and path.endswith(".instructions.md")
        return is_ours or is_generated or is_on_top or bool(re.fullmatch(_AGENT_FILE, path))

    return [path for path in absent.left_out(repo) if is_needed(path)]


def _is_held(memory: Memory, instructions: str) -> bool:
    """Return whether instructions hold a memory's text, or the pointer to one that has not climbed."""
    folder, _, name = memory.path.rpartition("/")
    may_be_listed = memory.tier not in LOADED and f"`{folder}/`" in instructions
    # A formatter may have changed the bullet.
    is_pointed_to = may_be_listed and any(f"{bullet} {name}" in instructions for bullet in "-*+")
    return is_pointed_to or copies.holds(instructions, memory.text)
