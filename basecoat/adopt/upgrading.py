"""Giving cues to the memories that basecoat 0.1.0 adopted, which had none."""

import re
from typing import TypedDict

from basecoat.adopt import cutting, placing, planning, rewriting
from basecoat.adopt.cutting import Heading, Passage
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import Evidence
from basecoat.library import blocks, following, memory, store
from basecoat.model import Memory
from basecoat.repo import Repo

_HEADINGS = re.compile(r"([^\n]{1,200}?):(?: |\n\n)(?=\S|\s+\S)")


class Cued(TypedDict):
    """What a memory was given. It `follows` its file if its rule never left that."""

    id: str
    cues: dict[str, list[str]]
    follows: str
    why: str


def still_in_file(repo: Repo, adopted: Memory) -> str:
    """Return a memory's text as its file still has it, under its headings, or nothing if it has left."""
    origin = following.origin(adopted)
    source = origin and following.source_text(repo.root, origin, is_personal=False)
    if not source:
        return ""
    if following.holds(source, adopted.text):
        return adopted.text
    document = cutting.cut(blocks.strip(source))
    said = {_plain(adopted.text), _plain(_as_passage(adopted.text).text)}
    passages = [passage for passage in document.passages if _plain(passage.text) in said]
    return rewriting.as_text(rewriting.memory_lines(document, passages[:1]))


def is_old_copy(repo: Repo, adopted: Memory) -> bool:
    """Return whether 0.1.0 made a memory of a rule that is still in its file."""
    return not adopted.follows and still_in_file(repo, adopted) not in ("", adopted.text)


def add_cues(repo: Repo, adopted: Memory, evidence: Evidence, *, dry_run: bool) -> Cued:
    """Give a memory its cues. One that should never have left the prompt arrives at the start of each session."""
    placement = placing.place(_as_passage(adopted.text), evidence)
    cues = Cues(apply_to=adopted.apply_to) if adopted.apply_to else planning.simplest(placement.cues)
    text = still_in_file(repo, adopted)
    if not any(cues) and not text:
        cues = Cues(when=("start",))
    follows = following.origin(adopted) if text else ""
    if not dry_run:
        changes = cues.header() | {"applyTo": ",".join(cues.apply_to) or None, "follows": follows or None}
        store.update(repo, adopted, changes, text or None)
    return {"id": adopted.id, "cues": cues.header(), "follows": follows, "why": placement.why}


def _as_passage(text: str) -> Passage:
    """Return a rule that 0.1.0 wrote as "Heading › Subheading: text"."""
    found = _HEADINGS.match(text)
    if not found:
        return Passage(text, range(1))
    titles = enumerate(found[1].split(" › "), start=2)
    return Passage(text[found.end() :], range(1), tuple(Heading(level, title, range(0)) for level, title in titles))


def _plain(text: str) -> str:
    return memory.essence(re.sub(r"^\s*[-*+] +", "", text))
