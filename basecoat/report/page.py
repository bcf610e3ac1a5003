"""The report as one HTML file that loads nothing, as Markdown or as JSON. People's text stays text in each."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from functools import cache

from markdown_it import MarkdownIt

from basecoat import __version__, templating
from basecoat.errors import UsageError
from basecoat.model import counted, one_line
from basecoat.report.commands import command
from basecoat.report.memories import Row
from basecoat.report.requests import DAYS
from basecoat.report.summary import Report

_HOLDS = {
    "L0": "Invariants",
    "L1": "Scoped rules",
    "L2": "Hot index",
    "L2s": "Org hot index",
    "L3s": "Org memories",
    "L4": "Memories, skills, docs",
}
_STATES = ("stale", "disputed", "overridden", "falling", "earned", "pinned")
# Controls would reach a terminal, direction marks would reorder the page, and a surrogate cannot be written.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def render(report: Report, format: str) -> str:
    """Return the report as `html`, `markdown` or `json`."""
    if format == "json":
        return json.dumps(report, indent=2) + "\n"
    values = {
        **report,
        "guarded": sorted((row for row in report["memories"] if row["guards"]), key=lambda row: -row["stops"]["fired"]),
        "attention": [row for row in report["memories"] if _states(row) not in ([], ["pinned"])],
        "states": _states,
        "all_states": _STATES,
        "version": __version__,
        "days": DAYS,
        "holds": _HOLDS,
        "command": command,
        "counted": counted,
        "one_line": one_line,
        "percent": percent,
        "number": "{:,}".format,
    }
    if format == "markdown":
        text = templating.render("report/summary.md.j2", **values, text=_literal)
    elif format == "html":
        script = _asset("page.js")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        assets = {"script": script, "script_hash": digest, "style": _asset("page.css")}
        text = templating.render("report/page.html.j2", **values, **assets, formatted=_formatted)
    else:
        raise UsageError(f"{format!r} is not a format; use html, markdown or json")
    return re.sub(_UNPRINTABLE, "\ufffd", text)


def percent(part: float, whole: float) -> str:
    """Return a share as a percentage. Only all is 100%, and only none is 0%."""
    if not whole:
        return "–"
    rounded = round(100 * part / whole)
    if 0 < part < whole:
        rounded = min(max(rounded, 1), 99)
    return f"{rounded}%"


def _states(row: Row) -> list[str]:
    values: Mapping[str, object] = row
    return [state for state in _STATES if values[state]]


def _asset(name: str) -> str:
    return (templating.FOLDER / "report" / name).read_text("utf-8")


def _formatted(text: str) -> str:
    """Return a memory's text as HTML. Most are one plain line, which needs no parser."""
    if "\n" in text or "`" in text:
        # A memory's headings are no part of the page's outline.
        return re.sub(r"(</?)h\d>", r"\1h4>", _markdown().render(text))
    return f"<p>{html.escape(text)}</p>"


@cache
def _markdown() -> MarkdownIt:
    """Return a renderer of blocks and code. It makes no HTML, link or image, nor emphasis of a glob's stars."""
    return MarkdownIt("zero").enable(["heading", "list", "table", "fence", "code", "backticks"])


def _literal(text: str) -> str:
    """Return text that makes no markup, link or mention in Markdown, and breaks no table."""
    text = " ".join(text.split())
    if not text:
        return ""
    if re.fullmatch(r"[^`|<>\\]+", text):
        return f"`{text}`"
    escaped = re.sub(r"[!-,:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", text)
    return f"<code>{escaped}</code>"
