"""A tantivy index of items. It is always derived: whoever owns one rebuilds it when it raises DamagedError.

Items are selected with the keywords of `tags.Where`, such as `kind="rule"` and `tier=["L0", "L1"]`.
"""

import marshal
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, Unpack

import tantivy
from tantivy import DocAddress, FieldType, Occur, Query

from basecoat.errors import BasecoatError
from basecoat.model import Item, Memory
from basecoat.search import languages, shape, tags, text
from basecoat.search.tags import Where

_UNWRITABLE = (
    "PermissionDenied", "ReadOnlyFilesystem", "StorageFull", "os error 13)", "os error 28)", "os error 30)",
    "Worker thread failed",  # That thread only writes new segments, and tantivy drops the cause.
)  # fmt: skip


class DamagedError(BasecoatError):
    """The index is missing or cannot be read."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="words", index_option="freq")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("time", fast=True)
    builder.add_integer_field("order", fast=True, indexed=True)
    builder.add_integer_field("task", fast=True)
    builder.add_integer_field("shape", fast=True)
    builder.add_integer_field("digest", fast=True, indexed=True)
    builder.add_bytes_field("item", stored=True)
    return builder.build()


SCHEMA = _schema()


@contextmanager
def guarded() -> Iterator[None]:
    """Turn tantivy's failures, which are all ValueErrors or Rust panics, into OSError or DamagedError."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, (ValueError, EOFError)) and type(error).__name__ != "PanicException":
            raise
        if any(cause in str(error) for cause in _UNWRITABLE):
            raise OSError(f"the search index cannot be written: {error}") from None
        raise DamagedError(f"the search index is damaged ({error}); run `basecoat doctor`") from None


class Index:
    """An index in a folder, or with None, in memory. Only one process at a time may write: callers hold a lock."""

    def __init__(self, folder: Path | None, *, create: bool = False) -> None:
        with guarded():
            if folder and create:
                import shutil

                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True, exist_ok=True)
            self._folder = folder
            self.version = self._version()
            if folder and not create:
                self._index = tantivy.Index.open(str(folder))
            else:
                self._index = tantivy.Index(SCHEMA, str(folder) if folder else None, reuse=False)
            self._index.config_reader("manual")
            self._index.register_tokenizer("words", text.analyzer())
            self.searcher = self._index.searcher()

    @classmethod
    def read(cls, folder: Path) -> "Index":
        """Open an index for searching, even in a folder that we may not write to."""
        try:
            return cls(folder)
        except OSError:
            from basecoat.search import shadow

            return cls(shadow.of(folder))

    def reload(self) -> None:
        """See what other processes have written."""
        with guarded():
            self.version = self._version()
            self._index.reload()
            self.searcher = self._index.searcher()

    def _version(self) -> int:
        """Return a number that changes with every commit. It is read first, so it is never newer than the index."""
        with suppress(OSError):
            if self._folder:
                return zlib.crc32((self._folder / "meta.json").read_bytes())
        return -time.time_ns()

    def write(self, add: Iterable[Item], *outdated: Query, **drop: Unpack[Where]) -> None:
        """In one commit, remove the `outdated` items and those that meet a condition in `drop`, then add others."""
        with guarded():
            writer = self._index.writer(128_000_000, 1)
            try:
                dropped = tags.spelled(**drop)
                if dropped:
                    writer.delete_documents_by_query(Query.term_set_query(SCHEMA, "tags", dropped))
                for query in outdated:
                    writer.delete_documents_by_query(query)
                for item in add:
                    writer.add_document(_document(item))
                writer.commit()
            finally:
                writer.wait_merging_threads()
        self.reload()

    def item(self, address: DocAddress) -> Item:
        stored: Any = self.searcher.doc(address).get_first("item")
        *fields, memory = marshal.loads(stored)
        fields.append(memory and Memory.unpacked(memory))
        return tuple.__new__(Item, fields)  # `_make` would be a tenth of the time that reading an item takes.

    def search(self, query: Query, limit: int, *, newest: bool = False) -> list[tuple[float, DocAddress]]:
        # tantivy reserves memory for `limit` hits, and refuses 0.
        limit = max(1, min(limit, self.searcher.num_docs))
        return self.searcher.search(query, limit, count=False, order_by_field="time" if newest else None).hits

    def count(self, query: Query) -> int:
        found: Any = self.searcher.search(query, 1)
        return int(found.count)

    def numbers(self, field: str, hits: Sequence[tuple[float, DocAddress]]) -> list[int]:
        """Return a numeric field of each hit, far quicker than reading the items."""
        values: Any = self.searcher.fast_field_values(field, [address for _, address in hits])
        return values  # type: ignore[no-any-return]

    def items(self, *queries: Query, **conditions: Unpack[Where]) -> list[Item]:
        """Return the items that meet all the queries and conditions, in file order."""
        with guarded():
            most = min(map(self._carrying, tags.groups(**conditions)), default=self.searcher.num_docs)
            hits = self.search(both(where(**conditions), *queries), most) if most else []
            items = [self.item(address) for _, address in hits]
        return sorted(items, key=attrgetter("path", "line", "order"))

    def _carrying(self, group: Sequence[str]) -> int:
        """Return how many items have one of these tags, at most."""
        return sum(self.searcher.doc_freq("tags", tag) for tag in group)

    def values(self, name: str) -> list[str]:
        """Return the distinct values of one kind of tag. Some may belong to items that were just removed."""
        with guarded():
            return [tag[len(name) + 1 :] for tag, _ in self.searcher.terms_with_prefix("tags", f"{name}:")]

    def live_values(self, name: str, prefix: str = "") -> list[str]:
        """Return the distinct values of one kind of tag that begin with `prefix` and that an item still has."""
        with guarded():
            found = self.searcher.terms_with_prefix("tags", f"{name}:{prefix}", Query.all_query())
        return [tag[len(name) + 1 :] for tag, _ in found]

    def frequency(self, **condition: Unpack[Where]) -> int:
        """Return how many items meet one condition, without a search. Some may just have been removed."""
        return self._carrying(tags.spelled(**condition))


def either(*queries: Query) -> Query:
    """Return a filter for the items that pass any of these filters."""
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def where(**conditions: Unpack[Where]) -> Query:
    """Return a filter for the items that meet all the conditions. It adds nothing to a score."""
    clauses = [(Occur.Must, one_of("tags", group)) for group in tags.groups(**conditions)]
    return Query.const_score_query(Query.boolean_query(clauses) if clauses else Query.all_query(), 0)


def one_of(field: str, values: Sequence[str] | Sequence[int]) -> Query:
    """Return a query for any of these values of a field."""
    # A set query starts by building an automaton, which takes longer than a whole search for a few terms.
    if len(values) > 500:
        return Query.term_set_query(SCHEMA, field, values)
    return Query.boolean_query([(Occur.Should, Query.term_query(SCHEMA, field, value, "basic")) for value in values])


def between(start: int, end: int = 2**62) -> Query:
    """Return a filter on the time of an item, in seconds."""
    return Query.const_score_query(Query.range_query(SCHEMA, "time", FieldType.Integer, start, end), 0)


def both(query: Query, *filters: Query | None, without: Query | None = None) -> Query:
    """Return the query, kept to the items that pass all the filters and do not pass `without`."""
    clauses = [(Occur.Must, part) for part in filters if part] + ([(Occur.MustNot, without)] if without else [])
    return Query.boolean_query([(Occur.Must, query), *clauses]) if clauses else query


def wording(item: Item) -> str:
    """Return all that is searched of an item."""
    return "\n".join([item.title, *item.triggers, item.text])


def is_talk(item: Item) -> bool:
    """Return whether an item is a turn in which somebody speaks, as opposed to a tool's output."""
    return item.kind == "turn" and shape.TOOL_TAG not in item.tags


def languages_of(item: Item) -> list[str]:
    """Return the languages besides English in which an item is stemmed. A tool's output, seldom prose, has none."""
    if item.kind == "turn" and not is_talk(item):
        return []
    # Each language of an index costs every lookup time, and among many texts a sign or two is often chance.
    return languages.detect(item.text, least=1 if item.kind == "memory" else 2)


def heading(item: Item) -> str:
    """Return what an item is called."""
    return f"{item.title}\n{_opening(item)}"


def digest(item: Item) -> int:
    """Return a stable hash of what an item's vector is made from. For talk that is also where it stands."""
    place = f"{item.id}\n" if is_talk(item) else ""
    data = (place + wording(item)).encode(errors="replace")
    return zlib.crc32(data) << 31 ^ zlib.crc32(data[::-1])


def _opening(item: Item) -> str:
    """Return the first line of a page without a heading. It stands in for one, so it counts twice as a heading does."""
    if item.kind != "doc":
        return ""
    line, more, _ = item.text.lstrip().partition("\n")
    return line if more and len(line) < 200 and not line.startswith("#") else ""


def _day_of(memory: Memory) -> int:
    """Return the last second of the day on which a memory was written or last checked; 0 if it does not say."""
    with suppress(ValueError, OverflowError, OSError):
        return int(datetime.fromisoformat(max(memory.created, memory.last_validated)[:10]).timestamp()) + 86399
    return 0


def _document(item: Item) -> tantivy.Document:
    document = tantivy.Document()
    for tag in tags.of(item):
        document.add_text("tags", tag)
    if item.text.strip() or (item.summary and item.kind in ("agent", "skill")):
        document.add_text("words", text.expand(f"{wording(item)}\n{_opening(item)}"))
        for language in languages_of(item):
            document.add_text("words", languages.stemmed(wording(item), language))
            document.add_text("tags", *tags.spelled(language=language))
        document.add_text("tags", tags.WORDED)
        document.add_integer("digest", digest(item))
    document.add_integer("time", _day_of(item.memory) if item.memory else item.time)
    document.add_integer("order", item.order)
    document.add_integer("task", item.task)
    document.add_integer("shape", shape.of(item))
    if item.memory:
        # Its other tags only serve to find it, and would be a quarter of what is decoded for each memory.
        item = item._replace(tags=tuple(tag for tag in item.tags if ":" not in tag))
    document.add_bytes("item", marshal.dumps((*item[:-1], item.memory and item.memory.packed())))
    return document
