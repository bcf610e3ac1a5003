"""The moments at which a text is needed. In doubt it gets the earlier one, and more than one."""

from basecoat.delivery.topics import SENTENCE, Reading
from basecoat.model import tokens
from basecoat.shell.purposes import CHECKS


def by_heading(reading: Reading) -> set[str]:
    """Return the moments that a text's heading names, with those that its own words then add."""
    moments = _of_topics(reading)
    return moments | _added_by_words(reading, moments) if moments else moments


def by_commands(reading: Reading) -> set[str]:
    """Return the moments of a text that mostly shows how to run the checks."""
    named = reading.named
    is_bare = tokens(named.prose) < SENTENCE and bool(reading.command_kinds & CHECKS)
    is_note = reading.is_about_checks and reading.is_brief and not named.shows_code
    if not is_bare and not is_note:
        return set()
    if "order" in reading.says and reading.tokens <= SENTENCE and (named.globs or not reading.topics):
        # "Keep the code `gofmt` clean" bears on the edit too.
        return {"code", "verify"}
    return {"verify", "tests"} if "tests" in reading.says and named.prose.strip() else {"verify"}


def by_words(reading: Reading) -> set[str]:
    """Return the moments that a rule's own words name. A vague rule that mentions commits may be about anything."""
    says = reading.says
    if not reading.is_concrete and (reading.tokens > SENTENCE or not reading.is_rule):
        return says & {"code"}
    moments = says & {"code", "tests", "commit", "pr", "docs", "deps", "ci"}
    if reading.is_brief:
        # In "Go is for probes only. A PR that adds more is closed", the PR comes too late.
        moments -= {"commit", "pr"} - reading.opens_with("commit", "pr")
    moments |= reading.command_kinds & {"commit", "pr"}
    if reading.named.shows_code or "with-change" in says:
        moments.add("code")
    if reading.is_about_checks or says & {"changelog", "tests", "docs"}:
        moments.add("verify")
    if "changelog" in says:
        moments.add("docs")
    return moments


def _of_topics(reading: Reading) -> set[str]:
    topics, named = reading.topics, reading.named
    moments = topics & {"commit", "pr", "ci"}
    if not _is_explanation(reading):
        moments |= topics & {"code", "docs", "deps"}
    if "tests" in topics and (named.shows_code or not reading.is_about_checks):
        # A new test is written without one being read first.
        moments |= {"tests", "verify"} if reading.is_brief else {"tests"}
    if "changelog" in topics:
        moments |= {"docs", "verify"}
    if "task" in topics and reading.is_brief and "toolchain" in reading.says:
        moments.add("verify")
    if "verify" in topics and not named.commands:
        moments.add("code" if named.shows_code else "verify")
        if reading.is_brief and "order" in reading.says and not reading.says & {"checks", "commit"}:
            # "Implement graceful shutdown" under "Build" bears on the edit.
            moments.add("code")
    if topics & {"tests", "verify"} and reading.is_about_checks:
        moments.add("verify")
    return moments


def _is_explanation(reading: Reading) -> bool:
    """Return whether a text only describes, although some heading above it names a kind of file."""
    if reading.is_listing:
        return True
    if reading.is_rule or not reading.named.prose.strip():
        return False
    is_inherited = reading.headings[-1:] != (reading.title,)
    return "reference" in reading.topics or (is_inherited and not reading.is_brief)


def _added_by_words(reading: Reading, moments: set[str]) -> set[str]:
    topics, says, named = reading.topics, reading.says, reading.named
    added = set()
    is_off_topic = not topics & {"tests", "verify", *says} and not named.commands
    if is_off_topic and reading.is_brief and (named.shows_code or "code" in says):
        added.add("code")
    if "changelog" in says:
        added |= {"docs", "verify"}
    if not reading.is_brief:
        return added
    if "code" in topics and "commit" in says:
        added.add("commit")
    if "with-change" in says:
        added.add("code")
    # "Update the docs" is needed by a change that has touched none yet.
    if reading.is_about_checks or ("order" in says and moments in ({"docs"}, {"deps"})):
        added.add("verify")
    return added
