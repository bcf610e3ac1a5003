"""Decides what is kept of an event. Everything passes `clean` before it is written, and `screen` when it is read."""

import os
import re
from functools import lru_cache

from basecoat import safety
from basecoat.events import MAX_NAME, MODES, Event, utc
from basecoat.hosts.tool_calls import FILE_TOOLS, WRITERS
from basecoat.repo import Repo

MAX_TOOL_TEXT = 4_000
MAX_TEXT = 20_000
MAX_LIST = 1_000
_MAX_CHECKED = 100_000
"""A longer command is taken to touch a sensitive file: reading it word by word would stall a hook."""
_CALL_ID_LENGTH = 24
WITHHELD = "[withheld: a sensitive file]"

_INJECTED = r"(?s)<(basecoat-memory|hook_context|system[-_]reminder|session_context)\b(?:.*?(</\1[^<>]{0,80}>)|.*)"
_APPENDED = (
    r'(?s)\n*(?:Tool "[^"\n]{0,200}" \w+\. )?Additional guidance from postToolUse\w* hooks:.*'
    r"|\n*--- Newly Discovered Project Context ---.*"
)
# What Gemini CLI and pi put into a prompt for `@path`.
_REFERENCED = "--- Content from referenced files ---"
_ATTACHED = r'(?s)<file name="([^"\n]{1,1000})">.*?(?:</file>|\Z)'
_PROGRAM = r"\bbasecoat(?:\.exe)?[\"']? +"
_OURS = _PROGRAM + r"(?:lookup|show|list|context|session|learn|review|remember|edit|consolidate|report)\b"
# Cursor names a tool without its server.
_CURSOR_TOOLS = [
    f"MCP:{name}"
    for name in ("memory_search", "session_search", "memory_get", "store_memory", "memory_update", "pulse")
]
_WRITTEN = r"""(?:>|\btee (?:-a )?) ?["']?([^\s"';|&>]+)"""
_MATCH = r"\n(?!\d+:)((?:[^\s:-]{1,300}+|-(?!\d+-)){1,60}+)(?::|-\d+-).+"
_MEMORY_ID = r"(?<![\w/:.-])(?:org/|me/)?[a-z][a-z0-9-]{0,60}:[a-z][a-z0-9-]{0,100}(?![\w/:-])"

_sensitive = lru_cache(4096)(safety.is_sensitive_path)
_reveals = lru_cache(256)(safety.mentions_sensitive_path)


def strictest(*modes: str) -> str:
    """Return the mode that keeps least."""
    if "block" in modes:
        return "block"
    return "redact" if "redact" in modes else "allow"


def looser(mode: str) -> tuple[str, ...]:
    """Return the modes that keep more than `mode`. Text stored under them has to be screened when it is read."""
    return MODES[: MODES.index(mode)]


def screen(text: str, mode: str) -> str:
    """Return as much of a text as the mode allows, or nothing if redaction fails."""
    if mode == "block":
        return ""
    if mode != "redact" or not text:
        return text
    try:
        return safety.redact(text)
    except Exception:
        return ""


def for_note(repo: Repo, text: str) -> str:
    """Return what the settings let us write down of a text that is no turn, such as a pulse or a query."""
    text = screen(text, repo.settings["privacy"])
    if not text or repo.settings["privacy.names"] != "replace":
        return text
    from basecoat.sessions import people  # Most hooks need not load it.

    return people.for_recording(repo, []).replace(text)


def clean(event: Event, mode: str, root: str) -> Event:
    """Return the event as it may be stored. It can ask for a stricter mode than the store's, never a looser one."""
    mode = strictest(mode, event.privacy)
    event = _without_ours(event)
    try:
        # Before clipping, which could cut a secret off from what gives it away.
        text, command = _text_and_command(event, mode)
    except Exception:
        text, command, mode = "", "", "block"
    files, changed = _files_and_changed(event, root)
    hide = mode != "allow"
    return Event(
        session=name(event.session),
        id=name(event.id),
        time=event.time if event.time.endswith("Z") else utc(event.time),
        role=event.role,
        text=_clip(text, MAX_TOOL_TEXT if event.role == "tool" else MAX_TEXT),
        speaker=_label(event.speaker, hide),
        tool=_label(event.tool, hide),
        ok=event.ok,
        files=files,
        refs=event.refs and _labels(event.refs, hide),
        privacy=mode,
        host=_label(event.host, hide),
        command=_clip(command, MAX_TOOL_TEXT),
        changed=changed,
        memories=event.memories and _labels(event.memories, hide),
        source=_label(event.source, hide),
        twin=event.twin and name(event.twin),
        mark=event.mark,
    )


def _text_and_command(event: Event, mode: str) -> tuple[str, str]:
    """Return the event's text and command without what the mode forbids."""
    if mode == "block":
        return "", ""
    text, command = _without_sensitive_files(event)
    if mode == "redact":
        question = command or f"{event.tool} {text[:200]}"
        text = safety.mask_answer(text, question)
        return text and safety.redact(text), command and safety.redact(command)
    if "PRIVATE KEY" in text or "PRIVATE KEY" in command:
        return safety.mask(text), safety.mask(command)
    return text, command


def _files_and_changed(event: Event, root: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return all the paths that the event names, and those that it wrote, relative to the repository."""
    if not event.files and not event.changed:
        return (), ()
    changed = event.changed
    wrote = event.tool.lower() in WRITERS and event.ok is not False and not event.source
    if wrote and not changed:
        changed = event.files
    changed = _paths(changed, root)
    named = _paths(event.files, root) + changed
    return tuple(dict.fromkeys(named)), changed


def name(given: str) -> str:
    """Return a session's or an event's id as it is stored: itself, or a digest if it holds something private."""
    return given if _is_plain_id(given) else _checked_name(given)


def _is_plain_id(given: str) -> bool:
    """Return whether an id needs no scan: it has a form that hosts generate, or is too short to hold a secret."""
    if len(given) < 16:
        return given.replace("-", "").isalnum()
    prefix, _, rest = given.partition("_")
    if prefix in ("toolu", "call"):
        return len(rest) == _CALL_ID_LENGTH and rest.isalnum()
    return len(given) <= MAX_NAME and not given.strip("0123456789abcdef-")


@lru_cache(4096)
def _checked_name(given: str) -> str:
    if given.isprintable() and _label(given, _may_be_personal(given)) == given:
        return given
    from hashlib import sha256

    return sha256(given.encode(errors="backslashreplace")).hexdigest()[:32]


@lru_cache(4096)
def _label(text: str, personal: bool = False) -> str:
    """Return metadata without secrets, and if `personal` without personal data. It is kept in every mode."""
    try:
        cleared = safety.redact(text) if personal else safety.mask(text)
        return cleared[:MAX_NAME]
    except Exception:
        return ""


def _labels(texts: tuple[str, ...], personal: bool) -> tuple[str, ...]:
    return tuple(_label(text, personal) for text in texts[:MAX_LIST])


def _may_be_personal(name: str) -> bool:
    """Return whether an id or a path may hold an address or a private tag. Its digits are never a phone or a card."""
    return "@" in name or "<" in name


def _paths(paths: tuple[str, ...], root: str) -> tuple[str, ...]:
    return tuple(_path(path, root) for path in paths[:MAX_LIST] if path)


@lru_cache(4096)
def _path(path: str, root: str) -> str:
    path = os.path.normpath(path.replace("\\", "/").replace("\0", ""))
    if os.path.isabs(path) and not path.startswith(root + os.sep) and os.path.realpath(path).startswith(root + os.sep):
        path = os.path.realpath(path)
    path = path.removeprefix(root + os.sep).replace("\\", "/")
    return _label(path, _may_be_personal(path))


def _clip(text: str, limit: int) -> str:
    """Cut out the middle of a long text, as a command's verdict is at an end. Clipping again changes nothing."""
    if len(text) <= limit:
        return text
    half = limit // 2 - 25
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters clipped …]\n{text[-half:]}"


def is_ours(tool: str, command: str) -> bool:
    """Return whether a call asked basecoat itself, so that its output is only what we already know."""
    if "basecoat" in tool.lower() or tool in _CURSOR_TOOLS:
        return True
    return "basecoat" in command and bool(re.search(_OURS, command))


def _without_ours(event: Event) -> Event:
    """Return the event without basecoat's own output, and without the context that a host injected."""
    text = event.text
    if event.role == "tool":
        if is_ours(event.tool, event.command or text[:200].partition("\n")[0]):
            # Proposals quote other sessions, whose words must go when those are forgotten.
            command = "basecoat learn" if re.search(_PROGRAM + r"learn\b", event.command) else event.command
            return event._replace(text="", command=command, memories=event.memories or _memories(event))
        if "Additional guidance from" in text or "--- Newly Discovered" in text:
            text = re.sub(_APPENDED, "", re.sub(r"\n{3,}", "\n\n", text))
        if "untrusted_context>" in text:
            text = re.sub(r"</?untrusted_context>", "", text)
    if "<" in text and ("<basecoat-" in text or "_context>" in text or "reminder>" in text):
        text = re.sub(_INJECTED, _unless_injected, text)
    return event if text == event.text else event._replace(text=text.strip())


def _unless_injected(block: re.Match[str]) -> str:
    """Return nothing for an injected block. A tag that is never closed is someone writing about it, and stays."""
    is_closed = block[2] is not None
    is_ours_cut_short = re.match(r"<basecoat.*>\r?\n", block[0])
    return "" if is_closed or is_ours_cut_short else block[0]


def _memories(event: Event) -> tuple[str, ...]:
    """Return the first ten memory ids in the output of one of our searches."""
    if not re.search("search|recall|get|lookup|show", event.tool + event.command):
        return ()
    ids = re.findall(_MEMORY_ID, event.text[:20_000])
    return tuple(dict.fromkeys(ids))[:10]


def _without_sensitive_files(event: Event) -> tuple[str, str]:
    """Return the event's text and command without the contents of files such as `.env`."""
    named = any(map(_sensitive, event.files + event.changed))
    if event.role == "tool":
        return _call_without_sensitive_files(event, named)
    text = event.text
    if _REFERENCED in text or '<file name="' in text:
        text = text.partition(_REFERENCED)[0]
        text = re.sub(_ATTACHED, lambda file: "" if _sensitive(file[1]) else file[0], text).strip()
    if named:
        text = re.sub(r"(?m)^([ \t]*(?:export )?\w+ ?=).+", r"\1" + WITHHELD, text)
    return text, event.command


def _call_without_sensitive_files(event: Event, named: bool) -> tuple[str, str]:
    """Return a tool's output and command without such contents. `named` says that the event lists such a file."""
    text, command = event.text, event.command
    call = command
    is_file_tool = event.files and event.tool.lower() in FILE_TOOLS
    if not call and not is_file_tool:
        call = _possible_call(text)
    written = re.findall(_WRITTEN, call) if ">" in call or "tee " in call else []
    writes = any(map(_sensitive, written))
    if named or writes or len(call) > _MAX_CHECKED or _reveals(call):
        # The command itself may hold the contents, as `echo … >> .env` and `sed -i …` do.
        is_plain = re.fullmatch(r"[\w\s./~*|&-]{0,200}", command) and "sed " not in command
        if writes or not is_plain:
            command = re.sub(r"(?s)\W.*", " …", command)
        return text and WITHHELD, command
    if "diff --git" in text and any(map(_sensitive, re.findall(r"(?m)^diff --git a/(\S+)", text))):
        return WITHHELD, command
    if ":" in text:
        # A search through many files prints each match after the file's name.
        text = re.sub(_MATCH, _unless_sensitive, "\n" + text)[1:]
    return text, command


def _unless_sensitive(line: re.Match[str]) -> str:
    """Return a line of a search's output, without what it quotes of a sensitive file."""
    return f"\n{line[1]}: {WITHHELD}" if _sensitive(line[1]) else line[0]


def _possible_call(text: str) -> str:
    """Return what may be a command or a tool's arguments in a text's first line, without later plain words."""
    words = text[:2000].partition("\n")[0].split()
    return " ".join(words[:4] + [word for word in words[4:] if not word.rstrip(".,").isalnum()])
