"""Claude Code: one line for each content block, linked by `uuid`, which a fork keeps."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from basecoat.events import Event
from basecoat.hosts.tool_calls import text_of
from basecoat.sessions.transcripts.base import Reader, Record, blocks, home

_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification>", "<ide_", "[Request interrupted")


class Claude(Reader):
    host = "claude"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "type" in record and ("sessionId" in record or "uuid" in record)

    @staticmethod
    def find() -> Iterable[Path]:
        return home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/**/*.jsonl")

    def feed(self, record: Record) -> Iterator[Event]:
        self.enter(record.get("cwd"))
        self.session = record.get("sessionId") or self.session
        role = record.get("type")
        if role not in ("user", "assistant") or any(
            map(record.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))
        ):
            return
        self.subagent = bool(record.get("isSidechain"))
        id, time, content = record["uuid"], record["timestamp"], record["message"]["content"]
        said = [block for block in blocks(content, "text") if not block["text"].lstrip().startswith(_NOT_TYPED)]
        if record["message"].get("model") != "<synthetic>":
            yield from self.message(id, time, role, text_of(said))
        for block in blocks(content, "tool_use"):
            self.called(block["id"], block["name"], block["input"])
        for at, block in enumerate(blocks(content, "tool_result"), len(said)):
            call, ok = block["tool_use_id"], not block.get("is_error")
            yield self.returned(f"{id}.{at}" if at else id, time, call, block.get("content"), ok, sure=True)
