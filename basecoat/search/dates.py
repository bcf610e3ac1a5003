"""Dates as people write them in a question or after `--since`. Days are those of the local time zone."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from basecoat.errors import UsageError

Period = tuple[int, int]
"""The first and the last second."""

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "a two three four five six seven eight nine ten".split()  # noqa: SIM905
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CUES = {*_MONTHS, *(name[:3] for name in _MONTHS), *_WEEKDAYS, *_DAYS, "sept", "ago", "today", "yesterday"}
_CUES |= {"days", "weeks", "months", "years", "morning", "night"}
_YEARS_BACK = 10

_MONTH = f"(?P<month>{'|'.join(_MONTHS)}|sept|{'|'.join(name[:3] for name in _MONTHS)})\\b\\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19[7-9]|20[0-9])[0-9])\b"
_COUNT = f"(?P<count>[0-9]{{1,3}}|one|few|couple of|{'|'.join(_COUNTS)})"
_UNIT = "(?P<unit>day|week|month|year)"
_IN = "(?:in|during|of|since|from|last|this|early|late|mid)"
_VERB_MAY = r"(?:[Tt]his|of|from|[0-9]+) may\.?|may [0-9]+"
_FORMS = (
    rf"{_YEAR}-(?P<month>[01][0-9])(?:-{_DAY})?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? {_YEAR}",
    rf"{_IN} {_MONTH}",
    rf"{_IN} {_YEAR}",
    rf"{_COUNT} {_UNIT}s? (?P<ago>ago)\b",
    rf"(?P<which>last|past|previous|this) (?:{_COUNT} )?{_UNIT}s?\b",
    rf"(?P<named>today|this morning|yesterday|last night|(?:on|last|since) (?:{'|'.join(_WEEKDAYS)}))\b",
)


def find(query: str, today: date | None = None) -> tuple[list[Period], str]:
    """Return the periods that a query's date could mean ("in March" is any March), and the words that say so."""
    words = re.findall(r"\w+", query.lower())
    if _CUES.isdisjoint(words) and not any(len(word) == 4 and word.isdecimal() for word in words):
        return [], ""
    today = today or date.today()
    for form in _FORMS:
        found = re.search(rf"\b{form}", query, re.IGNORECASE | re.ASCII)
        if found and not re.fullmatch(_VERB_MAY, found[0]):
            with suppress(ValueError, OverflowError, OSError):
                spans = _spans({name: text.lower() for name, text in found.groupdict().items() if text}, today)
                if "since" in query[max(0, found.start() - 6) : found.end()].lower():
                    spans = [(spans[0][0], today + timedelta(1))]
                periods = [(_second(first), _second(after) - 1) for first, after in spans]
                return periods, found[0]
    return [], ""


def since(text: str) -> int:
    """Return the second that `--since` means."""
    text = text.strip()
    found = re.fullmatch(r"([0-9]{1,5}) ?(h|d|w|mo|y|hour|day|week|month|year)s?(?: ago)?", text.lower())
    if found:
        hours = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}[found[2][0]]
        return int(datetime.now().timestamp()) - int(found[1]) * hours * 3600
    with suppress(ValueError, OverflowError, OSError):
        return int(datetime.fromisoformat(text).timestamp())
    periods, words = find(f"since {text}")
    if words not in (text, f"since {text}") or not periods:
        raise UsageError(f"cannot read {text!r} as a time; write it like 2026-03-01, 7d, 2w or 'last month'")
    return periods[0][0]


def _spans(parts: dict[str, str], today: date) -> list[tuple[date, date]]:
    """Return each span's first day and the day after its last, the latest span first."""
    named = parts.get("named")
    if named:
        back = int(named in ("yesterday", "last night"))
        weekday = named.split()[-1]
        if weekday in _WEEKDAYS:
            back = (today.weekday() - _WEEKDAYS.index(weekday)) % 7 or 7
        return [(today - timedelta(back), today - timedelta(back - 1))]
    if "unit" in parts:
        return [_relative(parts, today)]
    if "year" in parts:
        return [_absolute(int(parts["year"]), parts)]
    spans = []
    for year in range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):
            spans.append(_absolute(year, parts))
    if not spans:
        raise ValueError("no year has that day")
    return [span for span in spans if span[0] <= today]


def _absolute(year: int, parts: dict[str, str]) -> tuple[date, date]:
    name = parts.get("month")
    if not name:
        return date(year, 1, 1), date(year + 1, 1, 1)
    month = int(name) if name.isdecimal() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    if "day" in parts:
        day = date(year, month, int(parts["day"]))
        return day, day + timedelta(1)
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)


def _relative(parts: dict[str, str], today: date) -> tuple[date, date]:
    unit, word = parts["unit"], parts.get("count", "")
    days = _DAYS[unit]
    count = _count(word)
    if "ago" in parts:
        then = today - timedelta(count * days)
        slack = timedelta(days * 2 // 3 + (2 * days if word == "few" else 0))
        return then - slack, then + slack + timedelta(1)
    if word or parts["which"] == "past":
        return today - timedelta(count * days), today + timedelta(1)
    start = _start_of(unit, today)
    if parts["which"] == "this":
        return start, today + timedelta(1)
    # "Last week" is the calendar's to some people and the last seven days to others, so it is both, but for today.
    end = max(start, today - timedelta(1)) if unit == "week" else start
    return _start_of(unit, start - timedelta(1)), end


def _count(word: str) -> int:
    """Return the number that a word such as "3", "three" or "few" stands for; 1 for any other."""
    if word.isdecimal():
        return max(int(word), 1)
    if word in _COUNTS:
        return _COUNTS.index(word) + 1
    return {"few": 4, "couple of": 2}.get(word, 1)


def _start_of(unit: str, day: date) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    return starts.get(unit, day)


def _second(day: date) -> int:
    return int(datetime(day.year, day.month, day.day).timestamp())
