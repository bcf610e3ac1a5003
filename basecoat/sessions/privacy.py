"""What is kept of an event. Everything passes `clean` before it is written, and `screen` when it is read."""

import os
import re
from functools import lru_cache

from basecoat import safety
from basecoat.sessions.events import MAX_NAME, MODES, Event, utc
from basecoat.sessions.tools import FILE_TOOLS, WRITERS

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
_OURS = r"\bbasecoat(?:\.exe)?[\"']? +(?:lookup|show|list|context|session|review|remember|edit|consolidate|report)\b"
_WRITTEN = r"""(?:>|\btee (?:-a )?) ?["']?([^\s"';|&>]+)"""
_MATCH = r"(?m)^(?!\d+:)((?:[^\s:-]{1,300}+|-(?!\d+-)){1,60}+)(?::|-\d+-).+"
_MEMORY_ID = r"(?<![\w/:.-])(?:org/|me/)?[a-z][a-z0-9-]{0,60}:[a-z][a-z0-9-]{0,100}(?![\w/:-])"

_sensitive = lru_cache(4096)(safety.is_sensitive_path)
_reveals = lru_cache(256)(safety.mentions_sensitive_path)


def strictest(*modes: str) -> str:
    return "block" if "block" in modes else "redact" if "redact" in modes else "allow"


def looser(mode: str) -> tuple[str, ...]:
    """The modes whose text has to be screened while `mode` is set."""
    return MODES[: MODES.index(mode)]


def screen(text: str, mode: str) -> str:
    """Text as `mode` lets it be seen. If redaction fails, nothing is."""
    try:
        return "" if mode == "block" else safety.redact(text) if mode == "redact" and text else text
    except Exception:
        return ""


def clean(event: Event, mode: str, root: str) -> Event:
    """The event as it may be stored. It can ask for a stricter mode than the store's, never for a looser one."""
    mode = strictest(mode, event.privacy)
    event = _without_ours(event)
    try:
        text, command = ("", "") if mode == "block" else _without_sensitive_files(event)
        if mode == "redact":
            # Before clipping, which could cut a secret off from what gives it away.
            question = command or f"{event.tool} {text[:200]}"
            text = text and safety.redact(safety.mask_answer(text, question))
            command = command and safety.redact(command)
        elif "PRIVATE KEY" in text or "PRIVATE KEY" in command:
            text, command = safety.mask(text), safety.mask(command)
    except Exception:
        text, command, mode = "", "", "block"
    files, changed, hide = event.files, event.changed, mode != "allow"
    if event.files or event.changed:
        wrote = event.tool.lower() in WRITERS and event.ok is not False and not event.source
        changed = _paths(event.changed or (event.files if wrote else ()), root)
        files = tuple(dict.fromkeys(_paths(event.files, root) + changed))
    return Event(
        name(event.session),
        name(event.id),
        event.time if event.time[-1:] == "Z" else utc(event.time),
        event.role,
        _clip(text, MAX_TOOL_TEXT if event.role == "tool" else MAX_TEXT),
        event.speaker and _label(event.speaker, hide),
        event.tool and _label(event.tool, hide),
        event.ok,
        files,
        event.refs and _labels(event.refs, hide),
        mode,
        event.host and _label(event.host, hide),
        command and _clip(command, MAX_TOOL_TEXT),
        changed,
        event.memories and _labels(event.memories, hide),
        event.source and _label(event.source, hide),
        event.twin and name(event.twin),
    )


def name(given: str) -> str:
    """A session's or an event's id as it is stored: itself, or a digest if it holds something private."""
    return given if _is_plain_id(given) else _checked_name(given)


def _is_plain_id(given: str) -> bool:
    """Whether an id has a form that hosts generate, or is too short to hold a secret, so that it needs no scan."""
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
    """Metadata is kept in every mode, so it is cleared of secrets in every mode."""
    try:
        return (safety.redact if personal else safety.mask)(text)[:MAX_NAME]
    except Exception:
        return ""


def _labels(texts: tuple[str, ...], personal: bool) -> tuple[str, ...]:
    return tuple(_label(text, personal) for text in texts[:MAX_LIST])


def _may_be_personal(name: str) -> bool:
    """Digits in an id or a path are taken for neither a phone nor a card."""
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
    """The start and the end, where a command's verdict usually is. Clipping again changes nothing."""
    if len(text) <= limit:
        return text
    half = limit // 2 - 25
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters clipped …]\n{text[-half:]}"


def is_ours(tool: str, command: str) -> bool:
    """Whether a call asked basecoat itself, so that its output is only what we already know."""
    return "basecoat" in tool.lower() or ("basecoat" in command and bool(re.search(_OURS, command)))


def _without_ours(event: Event) -> Event:
    text = event.text
    if event.role == "tool":
        if is_ours(event.tool, event.command or text[:200].partition("\n")[0]):
            return event._replace(text="", memories=event.memories or _memories(event))
        if "Additional guidance from" in text or "--- Newly Discovered" in text:
            text = re.sub(_APPENDED, "", re.sub(r"\n{3,}", "\n\n", text))
        if "untrusted_context>" in text:
            text = re.sub(r"</?untrusted_context>", "", text)
    if "<" in text and ("<basecoat-" in text or "_context>" in text or "reminder>" in text):
        # A tag that is never closed is someone writing about it, unless it opens a block of ours that was cut short.
        text = re.sub(_INJECTED, lambda tag: "" if tag[2] or re.match(r"<basecoat.*>\r?\n", tag[0]) else tag[0], text)
    return event if text == event.text else event._replace(text=text.strip())


def _memories(event: Event) -> tuple[str, ...]:
    """The ids that a search of ours gave the agent."""
    if not re.search("search|recall|get|lookup|show", event.tool + event.command):
        return ()
    return tuple(dict.fromkeys(re.findall(_MEMORY_ID, event.text[:20_000])))[:10]


def _without_sensitive_files(event: Event) -> tuple[str, str]:
    text, command = event.text, event.command
    named = bool(event.files or event.changed) and any(map(_sensitive, event.files + event.changed))
    if event.role != "tool":
        if _REFERENCED in text or '<file name="' in text:
            text = text.partition(_REFERENCED)[0]
            text = re.sub(_ATTACHED, lambda file: "" if _sensitive(file[1]) else file[0], text).strip()
        return re.sub(r"(?m)^([ \t]*(?:export )?\w+ ?=).+", r"\1" + WITHHELD, text) if named else text, command
    call = command or ("" if event.files and event.tool.lower() in FILE_TOOLS else _possible_call(text))
    writes = (">" in call or "tee " in call) and any(map(_sensitive, re.findall(_WRITTEN, call)))
    if named or writes or len(call) > _MAX_CHECKED or _reveals(call):
        # The command itself may hold the contents, as `echo … >> .env` and `sed -i …` do.
        plain = not writes and re.fullmatch(r"[\w\s./~*|&-]{0,200}", command) and "sed " not in command
        return text and WITHHELD, command if plain else re.sub(r"(?s)\W.*", " …", command)
    if "diff --git" in text and any(map(_sensitive, re.findall(r"(?m)^diff --git a/(\S+)", text))):
        return WITHHELD, command
    if ":" in text:
        # A search through many files prints each match after the file's name.
        text = re.sub(_MATCH, lambda line: f"{line[1]}: {WITHHELD}" if _sensitive(line[1]) else line[0], text)
    return text, command


def _possible_call(text: str) -> str:
    """An event without a command may start with one, or with a tool's arguments. Plain words after it say nothing."""
    words = text[:2000].partition("\n")[0].split()
    return " ".join(words[:4] + [word for word in words[4:] if not word.rstrip(".,").isalnum()])
