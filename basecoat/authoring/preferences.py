"""The questions of `init --interview`, and the preference that each answer becomes."""

from basecoat.errors import UsageError

_QUESTIONS = {
    "replies": ("How should an agent talk to you? (briefly, with no recap)", "How to reply"),
    "tools": ("Which tools do you prefer, where a project leaves it open? (pnpm, uv)", "Preferred tools"),
    "checks": ("What should it do before it calls work done? (run the tests)", "Before work is done"),
    "commits": ("How do you like commits? (small, with an imperative subject)", "Commits"),
    "ask-first": ("What must it never do without asking? (push, add a dependency)", "Never without asking"),
}


def questions() -> dict[str, str]:
    return {key: question for key, (question, _) in _QUESTIONS.items()}


def preference(key: str, answer: str) -> str:
    """Return the memory's text, or nothing for a question that was skipped."""
    if key not in _QUESTIONS:
        raise UsageError(f"{key!r} is not a question; use one of {', '.join(_QUESTIONS)}")
    said = " ".join(answer.split())
    skipped = said.lower().strip(".-") in ("", "no", "none", "nothing", "skip", "n/a")
    return "" if skipped else f"{_QUESTIONS[key][1]}: {said}"
