import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import httpx
from hypothesis import given
from hypothesis import strategies as st

from basecoat import events, state
from basecoat.http.arrivals import Arrivals
from basecoat.model import tokens

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def event(id, text="The walrus service needs a warm cache", **more):
    return {"session": "s1", "id": str(id), "role": "user", "text": text, **more}


def stored_ids(project):
    return sorted(row["id"] for row in project.ws.session_sql("select id from turns"))


def test_events_are_stored_once_in_every_form_and_become_searchable(project, serve):
    server = serve()
    first = server.send(event(1, f"The walrus service logs in with {SECRET}"))
    assert (first.json()["id"], first.json()["stored"], first.json()["events"][0]["redacted"]) == ("1", True, True)
    assert [receipt["id"] for receipt in server.send([event(1), event(2, "Two")]).json()["events"]] == ["1", "2"]
    lines = "\ufeff" + "\r\n\r\n".join(json.dumps(event(id, "Cut \ud83d")) for id in (2, 3)) + "\r\n"
    assert server.owner.post("/api/v1/experience", content=lines).json()["stored"]
    server.settle()

    answer = server.context(query="walrus service")
    assert (answer["hits"][0]["event"], answer["hits"][0]["reason"]) == ("1", "matches walrus, service")
    assert "L3" in server.context(query="walrus logs", time_ms=0.001)["degraded"][0]
    assert SECRET not in json.dumps(answer)
    assert stored_ids(project) == ["1", "2", "3"]
    assert (server.metric("ingested_events_total"), server.metric("redactions_total")) == (5, 1)
    server.until(lambda: server.metric("unit_quality") > 0)
    assert min(server.metric(f"{name}_seconds_count") for name in ("ingest", "retrieval", "summary")) > 0

    project.ws.session_forget("s1")
    assert server.send(event(4)).json()["stored"] is False
    assert not server.context(query="walrus service")["hits"]


def test_a_query_waits_for_the_event_that_answers_it(serve):
    server = serve()
    for id, (animal, trouble) in enumerate([("walrus", "feeder jams"), ("narwhal", "tank leaks")]):
        server.send(event(id, f"The {animal} {trouble}"))
        hits = server.context(query=f"{trouble} {animal}", time_ms=200_000)["hits"]
        assert hits[0]["event"] == str(id)


def test_only_an_event_that_may_be_the_answer_is_waited_for():
    (arrivals := Arrivals()).add([events.parse(event(1, "The walrus feeder jams"))])
    assert arrivals.may_answer("walrus jamming", "s2")
    assert not arrivals.may_answer("walrus jamming", "s1")
    assert not any(arrivals.may_answer(query, None) for query in ("The walrus feeder jams", "tax rounding", ""))


def test_bad_requests_name_their_cause_and_store_nothing(project, serve):
    server = serve()
    for route, body, cause in [
        ("experience", json.dumps([event(1), event(2, role=SECRET)]), "event 2: `role` must be"),
        ("experience", json.dumps(event(1)) + "\n{", "line 2"),
        ("experience", json.dumps(event(1)).encode("utf-16"), "UTF-8"),
        ("experience", "[" * 100_000, "not JSON"),
        ("experience", "[]", "no event"),
        ("context", "{}", "query"),
        ("context", json.dumps({"query": "a", "privacy": SECRET}), "privacy"),
        ("context", '{"query": "a", "privcy": "block"}', "privcy"),
        ("context", '{"query": "a", "top_k": 0}', "top_k"),
        ("context", '{"query": "a", "time_ms": NaN}', "time_ms"),
        ("context", '{"files": ["../elsewhere"]}', "outside the repository"),
        ("context", '{"files": ["a\\u0000"]}', "files.0"),
    ]:
        response = server.owner.post(f"/api/v1/{route}", content=body)
        assert (response.status_code, cause in response.json()["error"]) == (422, True), response.text
        assert SECRET not in response.text
    assert server.send([event(n, "") for n in range(10_001)]).status_code == 413
    assert project.ws.session_list() == []

    project.write(".basecoat/config.yaml", "privacy: [")
    broken = server.send(event(1))
    assert (broken.status_code, "config.yaml" in broken.json()["error"]) == (503, True)


def test_odd_but_valid_input_blocks_neither_the_journal_nor_a_search(project, serve):
    server = serve()
    odd = [{"time": "0001-01-01T00:00:00Z"}, {"time": "9999-12-31T23:59:59.999999Z"}, {"text": "walrus \0\x1b[2J"}]
    odd += [{"files": ["/" + "x" * 5000, "\0", ".."]}, {"session": "\ud83d\n"}, {"role": "tool", "ok": False}]
    assert server.owner.post(
        "/api/v1/experience", content=json.dumps([event(n) | more for n, more in enumerate(odd)])
    ).json()["stored"]
    server.settle()
    assert {"0", "1", "2"} <= {hit["event"] for hit in server.context(query="walrus", top_k=20)["hits"]}
    for asked in ({"files": ["x" * 4000]}, {"query": "\0 AND ("}, {"query": "walrus " * 14_000}, {"agent": "a\nb"}):
        server.context(**asked)
    assert server.owner.get("/report?private=true").status_code == 200
    assert len(stored_ids(project)) == len(odd)


def test_context_keeps_its_budget_gives_reasons_and_counts_uses(project, serve):
    project.write("instructions/py.instructions.md", "---\napplyTo: 'src/**/*.py'\n---\nAnnotate functions.\n")
    for number in range(8):
        project.ws.remember(f"Invoice rule {number}. " + "Totals are rounded late. " * 30, subject=f"bill:r{number}")
    project.ws.remember("Retry payments with the same idempotency key.", subject="pay:retry")
    server = serve()

    assert "src/**/*.py" in server.context(files=["src/a.py"])["hits"][0]["reason"]
    server.context(query="retry payments", count=False, tokens_max=500.0)
    for session in ("a", "b"):
        assert server.context(query="retry payments", session=session)["hits"][0]["id"] == "pay:retry"
    shown = project.ws.show("pay:retry")
    assert (shown["uses"], shown["sessions"]) == (2, 2)

    @given(st.integers(60, 3000), st.integers(1, 9))
    def fits(budget, top_k):
        asked = {"query": "invoice totals rounded", "tokens_max": budget, "top_k": top_k, "count": False}
        response = server.owner.post("/api/v1/context", json=asked)
        hits, stats = response.json()["hits"], response.json()["stats"]
        assert tokens(response.text) <= stats["tokens"] <= budget
        assert len(hits) + stats["omitted"] == min(top_k, 8)
        assert all(hit["reason"] for hit in hits)

    fits()


def test_200_posts_at_once_all_succeed(project, serve):
    server, together = serve(), threading.Barrier(200)

    def post(id):
        together.wait()
        return server.send(event(id)).json()["stored"]

    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(post, range(200))) == [True] * 200
    assert stored_ids(project) == sorted(map(str, range(200)))


def test_a_killed_server_has_lost_no_acknowledged_event(project, serve):
    server, acknowledged = serve(), []

    def post(client):
        with suppress(httpx.TransportError):
            for number in range(100_000):
                acknowledged.append(server.send(event(f"{client}-{number}")).json()["id"])

    with ThreadPoolExecutor(4) as pool:
        posts = pool.map(post, range(4))
        server.until(lambda: len(acknowledged) > 100 and server.metric("summary_seconds_count"))
        server.process.kill()
        list(posts)
    again = serve()
    again.settle()
    assert again.token == server.token
    assert set(acknowledged) <= set(stored := stored_ids(project))
    assert len(stored) == len(set(stored))


def test_a_long_backlog_gets_429_until_it_has_drained(project, serve):
    project.ws.record([event(0)])
    project.ws.drain()
    with duckdb.connect(state.STORE.path(project.ws.repo)):
        server = serve("--max-backlog", "3")
        assert server.send([event(1), event(2), event(3)]).status_code == 200
        refused = server.send(event(4))
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
        assert server.metric("journal_backlog") == 3
        assert server.context(query="walrus")["hits"]
        assert "another program has it open" in server.reader.get("/report").text
    server.until(lambda: server.send(event(4)).status_code == 200)
    assert stored_ids(project) == ["0", "1", "2", "3", "4"]
