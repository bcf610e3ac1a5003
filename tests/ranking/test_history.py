from datetime import UTC, datetime, timedelta

from basecoat.sessions import turn_index


def talk(project, session, *turns, time="2024-03-10T12:00:00Z"):
    """A turn is its text, or a dict of an event's keys."""
    ws = project.ws
    events = [{"text": turn} if isinstance(turn, str) else turn for turn in turns]
    ws.record(
        {"session": session, "id": f"{session}{place}", "time": time, "role": ("user", "assistant")[place % 2], **event}
        for place, event in enumerate(events)
    )
    ws.drain(wait=True)


def events(project, query, **options):
    return [hit["event"] for hit in project.ws.lookup(query, kinds=["turn"], **options)["hits"]]


def test_the_answer_is_found_by_the_words_of_its_question(project):
    talk(project, "a", "Hello.", "Hi.", "Why does the walrus job hang?", "It waits for a lock that cron holds. " * 9)
    hits = project.ws.lookup("walrus hang", kinds=["turn"])["hits"]
    assert [(hit["event"], hit["confident"]) for hit in hits[:2]] == [("a2", True), ("a3", False)]


def test_an_exact_match_beats_a_session_of_partial_ones(project):
    talk(project, "a", *[f"The migration step {number} is done." for number in range(40)])
    talk(project, "b", "Hello.", "The flaky migration needed a lock.")
    assert events(project, "flaky migration")[0] == "b1"


def test_a_date_in_the_query_picks_the_session(project):
    last_week = (datetime.now(UTC) - timedelta(7)).isoformat()
    for session, time in (("march", "2024-03-10T12:00:00Z"), ("july", "2024-07-10T12:00:00Z"), ("recent", last_week)):
        talk(project, session, "The walrus deploy failed.", time=time)
    assert events(project, "walrus deploy in March 2024")[0] == "march0"
    assert events(project, "walrus deploy on 10 July")[0] == "july0"
    assert events(project, "what did we do last week?") == ["recent0"]
    assert events(project, "walrus", since="2024-08-01") == ["recent0"]


def test_a_date_that_no_session_has_is_searched_as_text(project):
    talk(project, "a", "The API version is 2011-12-05.")
    assert project.ws.lookup("2011-12-05")["hits"][0]["confident"]


def test_a_named_speaker_comes_before_those_who_address_them(project):
    talk(project, "a", {"text": "Ada, I like pottery.", "speaker": "Bob"})
    talk(project, "b", {"text": "I like pottery and tea.", "speaker": "Ada"})
    assert events(project, "What pottery does Ada like?")[0] == "b0"


def test_what_was_written_down_ranks_above_talk_that_repeats_it(project):
    for session in "abc":
        talk(project, session, *["How do we install packages with pnpm?", "Install packages with pnpm."] * 4)
    project.ws.remember("Use pnpm for packages, because the lockfile of the monorepo is in its format.", subject="a:b")
    hits = project.ws.lookup("How do we install packages with pnpm?")["hits"]
    assert [hit["tier"] for hit in hits[:2]] == ["L4", "L3"]


def test_talk_that_answers_ranks_above_a_page_that_does_not(project):
    project.write("docs/db.md", "Run each migration in a transaction.")
    talk(project, "a", "The flaky migration was fixed with an advisory lock.")
    assert project.ws.lookup("how did we fix the flaky migration?")["hits"][0]["tier"] == "L3"


def test_a_file_brings_in_the_sessions_that_touched_it(project):
    for session in "ab":
        edit = {"role": "tool", "tool": "Edit", "ok": True, "files": [f"{session}.py"], "text": ""}
        talk(project, session, "Please fix the walrus bug.", edit, {"role": "assistant", "text": "Fixed it."})
    assert [hit["session"] for hit in project.ws.lookup(files=["b.py"])["hits"]] == ["b"]
    for session in "ab":
        assert project.ws.lookup("walrus", files=[f"{session}.py"])["hits"][0]["session"] == session


def test_sessions_are_skipped_and_named_when_time_is_up(project):
    talk(project, "a", "A walrus.")
    project.write("docs/a.md", "A walrus.")
    result = project.ws.lookup("walrus", time_ms=0.001)
    assert [hit["tier"] for hit in result["hits"]] == ["L4"]
    assert result["degraded"] == ["L3: skipped to keep the time limit"]


def test_a_damaged_index_of_sessions_is_rebuilt_unless_there_is_a_hurry(project):
    talk(project, "a", "A walrus.")
    (turn_index.folder(project.ws.repo) / "meta.json").write_text("garbage")
    assert project.ws.lookup("walrus", time_ms=60_000)["degraded"][0].startswith("L3: skipped")
    assert events(project, "walrus") == ["a0"]


def test_the_task_that_was_asked_for_beats_a_tool_that_printed_the_words(project):
    listing = {"role": "tool", "tool": "Bash", "ok": True, "text": "walrus.retry = 3\nwalrus.timeout = 60"}
    talk(project, "a", "Hello.", "Hi.", "List the settings.", listing, {"role": "assistant", "text": "Here they are."})
    talk(project, "b", "Hello.", "Hi.", "Add a retry to the walrus job.", "The walrus job will retry after a timeout.")
    assert project.ws.lookup("walrus retry timeout")["hits"][0]["session"] == "b"


def test_what_only_a_tool_printed_is_found_first(project):
    error = {"role": "tool", "tool": "Bash", "ok": False, "text": "fatal: ECONNRESET from the registry"}
    talk(project, "a", "Install the packages.", error, {"role": "assistant", "text": "That failed on try 2."})
    talk(project, "b", "Which registry do we use?", "Our own registry, on port 4873.")
    hit = project.ws.lookup("ECONNRESET registry")["hits"][0]
    assert (hit["event"], hit["confident"]) == ("a1", True)


def test_a_task_that_ended_on_the_subject_beats_one_that_passed_it(project):
    said, aside = ({"role": "assistant", "text": text} for text in ("The walrus cache is stale.", "The tests pass."))
    talk(project, "a", "Look around.", aside, said)
    talk(project, "b", "Look around.", said, aside)
    assert events(project, "walrus cache")[0] == "a2"


def test_the_words_of_the_query_in_their_order_come_first_whatever_the_limit(project):
    talk(project, "a", "Go.", {"role": "tool", "text": "error: lock file not found in cache"})
    talk(project, "b", "Go.", {"role": "tool", "text": "cache error: file found, not in lock"})
    for limit in (1, 5):
        assert events(project, "error: lock file not found", limit=limit)[0] == "a1"
